"""What the other pairs say about a pair: rivals for either listing, twins in common, and the crowd of look-alikes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from prodsim_core.search.index import place_in_run

_RIVALS = 7
_NONE = -9.0
_PAIRS_AT_ONCE = 4_096
# A short file says little about how common twins are, so so many usual listings are counted with it.
_USUAL_LISTINGS, _USUAL_BEST, _USUAL_TWINS = 10, 0.4, 0.4


@dataclass(frozen=True)
class Graph:
    """Pairs of listings, each once, with `left` above `right`, and sorted."""

    left: np.ndarray
    right: np.ndarray
    found: np.ndarray
    """Whether a search gave the pair. One that was merely asked about is no rival to others."""
    across: np.ndarray
    """Whether one is from outside and the other listed."""
    surveyed: np.ndarray
    """The listings that show how common twins are."""
    outside_share: float
    """Outside listings as a share of all; 0 within a catalog."""

    def places(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Where these pairs are, in either order, or -1."""
        wanted = pair_codes(one, other)
        places = np.searchsorted(self._codes[:-1], wanted)
        return np.where(self._codes[places] == wanted, places, -1)

    @cached_property
    def _codes(self) -> np.ndarray:
        return np.append(pair_codes(self.left, self.right), -1)

    def best(self, values: np.ndarray, counted: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        """Listings × the partners of their `counted` pairs with the highest values, or -1; and those values."""
        one, other = (
            np.r_[self.left[counted], self.right[counted]],
            np.r_[self.right[counted], self.left[counted]],
        )
        values = np.tile(values[counted], 2)
        order = np.lexsort((-values, one))
        places = place_in_run(one[order])
        order, places = order[places < most], places[places < most]
        size = max(self.left.max(initial=0), self.surveyed.max(initial=0)) + 1
        partners, highest = np.full((size, most), -1), np.full((size, most), _NONE, dtype=np.float32)
        partners[one[order], places], highest[one[order], places] = other[order], values[order]
        return partners, highest


def pair_codes(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.maximum(one, other).astype(np.int64) << 32 | np.minimum(one, other)


def pairs_of(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return codes >> 32, codes & 0xFFFFFFFF


@dataclass(frozen=True)
class Context:
    both: np.ndarray
    sides: np.ndarray
    """2 × pairs × columns: each listing's view of the other."""


def gather_context(graph: Graph, log_odds: np.ndarray, own: np.ndarray) -> Iterator[Context]:
    """For all the pairs, a few at a time.

    `own` has more columns about each pair, of which the first says whether its attributes conflict.
    """
    log_odds = np.clip(log_odds, _NONE, -_NONE).astype(np.float32)
    # With a file, a listing's twins are sought on the other side only.
    partners, odds = graph.best(log_odds, graph.found & (graph.across == (graph.outside_share > 0)), _RIVALS)
    surveyed = expit(odds[graph.surveyed])
    listings = len(surveyed) + _USUAL_LISTINGS
    overall = [
        (surveyed[:, 0].sum() + _USUAL_LISTINGS * _USUAL_BEST) / listings,
        (np.log1p(surveyed.sum(axis=1)).sum() + _USUAL_LISTINGS * _USUAL_TWINS) / listings,
        graph.outside_share,
    ]
    for start in range(0, len(log_odds), _PAIRS_AT_ONCE):
        chunk = slice(start, start + _PAIRS_AT_ONCE)
        left, right, ours = graph.left[chunk], graph.right[chunk], log_odds[chunk]
        both = np.column_stack([ours / 4, expit(ours), own[chunk], np.tile(overall, (len(ours), 1))])
        sides = [
            _view(graph, log_odds, own[:, 0], partners, odds, one, other, ours)
            for one, other in ((left, right), (right, left))
        ]
        yield Context(both.astype(np.float32), np.array(sides, dtype=np.float32))


def _view(
    graph: Graph,
    log_odds: np.ndarray,
    conflicts: np.ndarray,
    partners: np.ndarray,
    odds: np.ndarray,
    one: np.ndarray,
    other: np.ndarray,
    own: np.ndarray,
) -> np.ndarray:
    rivals = partners[one]
    rival_odds = np.where(rivals == other[:, None], _NONE, odds[one])
    order = np.argsort(-rival_odds, axis=1, kind="stable")[:, :-1]
    rivals, rival_odds = (np.take_along_axis(each, order, axis=1) for each in (rivals, rival_odds))
    chance = expit(rival_odds)
    # How each rival stands with the other listing: its twin, so no rival at all, or a stranger to it.
    link = graph.places(rivals.clip(0), other[:, None])
    linked = (link >= 0) & (rivals >= 0) & graph.found[link]
    link_odds = np.where(linked, log_odds[link], -5)
    friendly = expit(link_odds)
    weights = np.exp(rival_odds - rival_odds[:, :1])
    taken = odds[rivals[:, 0], 0] - rival_odds[:, 0]
    columns = [
        *(rival_odds[:, place] / 4 for place in (0, 1, 2, 5)),
        np.tanh((own - rival_odds[:, 0]) / 2),
        np.log1p(expit(2 * (rival_odds - own[:, None])).sum(axis=1)),
        np.log1p(chance.sum(axis=1)),
        np.minimum(rival_odds, link_odds).max(axis=1) / 4,
        np.log1p((chance * friendly).sum(axis=1)),
        np.minimum(rival_odds, -link_odds).max(axis=1) / 4,
        np.log1p((chance * (1 - friendly)).sum(axis=1)),
        (chance * link_odds).sum(axis=1) / (chance.sum(axis=1) + 0.3) / 4,
        (weights * link_odds).sum(axis=1) / weights.sum(axis=1) / 4,
        (chance * ~linked).max(axis=1),
        (chance * linked * conflicts[link]).max(axis=1),
        np.tanh(taken / 3) * (rivals[:, 0] >= 0),
        (one > other) * (graph.outside_share > 0),
    ]
    return np.column_stack(columns)

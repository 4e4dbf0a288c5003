"""Triplets that are worth a person's time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.labels.tasks.candidates import DEPTH, DRAWN_FOR_A_CHECK, NearProducts
from prodsim_core.labels.tasks.content import CHECKS, DERIVED, TaskContent, share_a_word, snapshots
from prodsim_core.methods.registry import method_entry

_CLOSE = 5
# Each attempt draws new anchors for the slots that are still empty.
_CHOOSY_ATTEMPTS = 16
_ATTEMPTS = 20
_Rows = tuple[int, int, int]


@dataclass(frozen=True)
class Slot:
    """A task to make."""

    stream: str
    no_shared_word: bool
    number: int
    """How many tasks of this stream and kind came before it: the families take turns."""
    query: str = ""
    """In a campaign of ratings, a slot stands for all the results of this search."""


class _DraftTriplet(NamedTuple):
    slot: Slot
    source: str
    rows: _Rows | None


def generate_triplets(build: Build, slots: Sequence[Slot], random: np.random.Generator) -> list[TaskContent]:
    """A check's first candidate is the right one. A very small catalog may leave slots unfilled."""
    generator = _Generator(NearProducts(build, random))
    made: list[_DraftTriplet] = []
    rows: list[int] = []
    waiting = list(slots)
    for attempt in range(_ATTEMPTS + 2):
        if attempt == _ATTEMPTS:  # Perhaps all titles share a word, or no two do.
            waiting = [replace(slot, no_shared_word=not slot.no_shared_word) for slot in waiting]
        drafts = generator.attempt(waiting, choosy=attempt < _CHOOSY_ATTEMPTS) if waiting else []
        made += [draft for draft in drafts if draft.rows]
        rows += [row for draft in drafts for row in draft.rows or ()]
        waiting = [draft.slot for draft in drafts if not draft.rows]
    shown = iter(snapshots(build.take(rows)))
    triplets = [
        TaskContent(next(shown), next(shown), next(shown), draft.slot.stream, draft.source) for draft in made
    ]
    return [triplets[place] for place in random.permutation(len(triplets))]


def families(methods: list[str]) -> list[list[str]]:
    grouped: dict[str, list[str]] = {}
    for name in methods:
        grouped.setdefault(method_entry(name).family, []).append(name)
    return list(grouped.values())


class _Generator:
    def __init__(self, candidates: NearProducts) -> None:
        self.candidates = candidates
        self.random = candidates.random
        self.facets = candidates.build.facets
        self.families = families(candidates.build.methods)

    def attempt(self, slots: Sequence[Slot], choosy: bool) -> list[_DraftTriplet]:
        anchors = self.candidates.anchors(len(slots)).tolist()
        sources = [self._methods_for(slot) for slot in slots]
        asked: dict[tuple[str, bool], list[int]] = {}
        for slot, anchor, methods in zip(slots, anchors, sources, strict=True):
            for method in dict.fromkeys(methods):
                asked.setdefault((method, slot.no_shared_word), []).append(anchor)
        nearest = {
            (method, kind, anchor): rows
            for (method, kind), group in asked.items()
            for anchor, rows in zip(group, self.candidates.nearest(method, group, kind), strict=True)
        }
        drafts = []
        for slot, anchor, methods in zip(slots, anchors, sources, strict=True):
            one, other = (nearest[method, slot.no_shared_word, anchor] for method in methods)
            pairs = self._pairs(slot.stream, anchor, one, other)
            if choosy:
                is_close = self._second_opinion(anchor, methods, one, other)
                pairs = (pair for pair in pairs if any(map(is_close, pair)) and self._is_clear(anchor, *pair))
            source = DERIVED if slot.stream in CHECKS else " and ".join(methods)
            drafts.append(_DraftTriplet(slot, source, self._first_fit(slot, anchor, pairs)))
        return drafts

    def _methods_for(self, slot: Slot) -> list[str]:
        """In each round every family gives one close candidate and one further one, with another partner."""
        count = len(self.families)
        rounds, turn = divmod(slot.number, count)
        step = rounds if slot.stream == "representative" else 1 + rounds % max(count - 1, 1)
        return [str(self.random.choice(self.families[place % count])) for place in (turn, turn + step)]

    def _pairs(self, stream: str, anchor: int, one: list[int], other: list[int]) -> Iterable[tuple[int, int]]:
        """`one` and `other` are two methods' nearest products."""
        if not one or not other:
            return ()
        if stream in CHECKS:
            return self._obvious_pairs(anchor, one, other)
        if stream == "disagreement":
            return _disputed_pairs(one, other)
        return product(self._shuffled(one[:_CLOSE]), self._shuffled(other[_CLOSE:] or other[1:])[:_CLOSE])

    def _second_opinion(
        self, anchor: int, methods: list[str], one: list[int], other: list[int]
    ) -> Callable[[int], bool]:
        """One method's word that a product is close is often wrong, and "neither" wastes a person's time."""
        two_families = len({method_entry(name).family for name in methods}) > 1
        both = set(one) & set(other) if two_families else set()
        own = self.facets.category[anchor]
        if not self.facets.categories[own]:
            return lambda row: row in both or not two_families
        return lambda row: row in both or self.facets.category[row] == own

    def _is_clear(self, anchor: int, first: int, second: int) -> bool:
        """Look-alike candidates make a toss-up, and so do two that have as much in common with the anchor."""
        own, one, other = map(self.candidates.words_of, (anchor, first, second))
        return (
            2 * len(one & other) <= len(one | other)
            and (own & one != own & other or not own & one)
            and all(map(self.candidates.names_a_product, (anchor, first, second)))
        )

    def _obvious_pairs(self, anchor: int, one: list[int], other: list[int]) -> Iterable[tuple[int, int]]:
        """A neighbour from the anchor's category that two families agree on, and a product from far away."""

        def path(row: int) -> list[str]:
            return self.facets.categories[self.facets.category[row]].split(CATEGORY_SEPARATOR)

        def nearness(row: int) -> tuple[int, int]:
            shared = self.candidates.words_of(anchor) & self.candidates.words_of(row)
            return sum(map(str.__eq__, path(row), path(anchor))), len(shared)

        close = [
            row for row in one[:_CLOSE] if row in other and path(row) == path(anchor) and nearness(row)[1]
        ]
        drawn = self.candidates.anchors(DRAWN_FOR_A_CHECK).tolist()
        drawn = [row for row in drawn if row not in (anchor, *one, *other)]
        return product(close, sorted(drawn, key=nearness)[:1]) if close else ()

    def _first_fit(self, slot: Slot, anchor: int, pairs: Iterable[tuple[int, int]]) -> _Rows | None:
        groups = self.facets.title_group
        for first, second in pairs:
            apart = not share_a_word(*map(self.candidates.words_of, (anchor, first, second)))
            if groups[first] != groups[second] and apart == slot.no_shared_word:
                return anchor, first, second
        return None

    def _shuffled(self, rows: list[int]) -> list[int]:
        return [rows[place] for place in self.random.permutation(len(rows))]


def _disputed_pairs(one: list[int], other: list[int]) -> list[tuple[int, int]]:
    """Pairs that the two rankings put in opposite order, the sharpest dispute first."""

    def lead(ranking: list[int], ahead: int, behind: int) -> int:
        return (ranking.index(behind) if behind in ranking else DEPTH) - ranking.index(ahead)

    gaps = {(a, b): min(lead(one, a, b), lead(other, b, a)) for a, b in product(one[:_CLOSE], other[:_CLOSE])}
    return sorted((pair for pair in gaps if gaps[pair] > 0), key=gaps.__getitem__, reverse=True)

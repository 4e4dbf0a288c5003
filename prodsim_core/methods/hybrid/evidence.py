"""The evidence that two titles name one product. None of it names a word, so it carries over to any catalog."""

from dataclasses import dataclass

import numpy as np

from prodsim_core.methods.hybrid.alignment import Aligned, Side, common_runs, side_evidence
from prodsim_core.methods.hybrid.features import BLOCKS
from prodsim_core.methods.hybrid.graph import NO_TITLE
from prodsim_core.methods.hybrid.lexicon import BLOCK_SHARES, Lexicon
from prodsim_core.vectors.encoding import Pairs
from prodsim_core.vectors.postings import entry_rows

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Evidence:
    """Named columns with one value a pair: about both titles, and about each seen against the other."""

    both: Columns
    query: Columns
    candidate: Columns

    def table(self, names: dict[str, list[str]]) -> np.ndarray:
        """Pairs × (the columns named under "both", then the query's and the candidate's named under "each")."""
        groups = (self.both, "both"), (self.query, "each"), (self.candidate, "each")
        return np.array([columns[name] for columns, key in groups for name in names[key]], dtype=np.float32).T


def gather_evidence(pairs: Pairs, lexicon: Lexicon) -> Evidence:
    both = _overlap(pairs, lexicon)
    query, candidate = (
        Side.of(pairs.queries, pairs.query_rows),
        Side.of(pairs.candidates, pairs.candidate_rows),
    )
    query_runs, candidate_runs = common_runs(query.letters, candidate.letters)
    left, right = Aligned.of(query, candidate, query_runs), Aligned.of(candidate, query, candidate_runs)
    both["longest run"] = np.log1p(query_runs.max(axis=0).astype(np.float32))
    log_titles = float(np.log(lexicon.titles + 10))
    graph = _graph_evidence(pairs, both["overlap"])
    return Evidence(
        both | graph.both,
        side_evidence(left, right, log_titles) | graph.query,
        side_evidence(right, left, log_titles) | graph.candidate,
    )


def _overlap(pairs: Pairs, lexicon: Lexicon) -> Columns:
    left, right = pairs.sides("sparse")
    # `tuned` adds columns of its own after these.
    shared = left.multiply(right)[:, : lexicon.width]
    cells = entry_rows(shared) * len(BLOCKS) + lexicon.vocabulary.blocks_at(shared.indices)
    dots = np.bincount(cells, shared.data, len(pairs) * len(BLOCKS)).reshape(-1, len(BLOCKS))
    rarest = np.zeros(dots.size, dtype=np.float32)
    np.maximum.at(rarest, cells, lexicon.rarity(np.maximum(lexicon.vocabulary.counts_at(shared.indices), 2)))
    columns = {"overlap": np.minimum(dots.sum(axis=1), 1).astype(np.float32)}
    for block in BLOCKS:
        columns[f"cosine {block}"] = np.minimum(dots[:, block] / BLOCK_SHARES[block], 1)
        columns[f"rarest {block}"] = rarest[block :: len(BLOCKS)]
    return columns


def _graph_evidence(pairs: Pairs, overlap: np.ndarray) -> Evidence:
    places = [np.ascontiguousarray(side.T) for side in pairs.sides("places")]
    closeness = [np.minimum(side.T, 1, order="C") for side in pairs.sides("closeness")]
    sides, mutual = [], []
    for own, other in ((0, 1), (1, 0)):
        near, neighbours = closeness[own], places[own][1:]
        # How close each of this title's neighbours is to the other title.
        theirs = np.zeros_like(near)
        for place, value in zip(places[other][1:], closeness[other], strict=True):
            theirs += (neighbours == place) * value
        is_other = (neighbours == places[other][0]) & (neighbours != NO_TITLE)
        rivals = near * ~is_other
        best_rival = rivals.max(axis=0)
        weights = np.exp(10 * (near - near[0])) * (near > 0)
        sides.append(
            {
                "lead": np.clip(overlap - best_rival, -0.5, 0.5),
                "close lead": np.tanh(20 * (overlap - best_rival)),
                "rank": np.log1p((0.5 + 0.5 * np.tanh(50 * (rivals - overlap))).sum(axis=0)),
                "share of best": overlap / np.maximum(near[0], overlap + 1e-6),
                "best rival": best_rival,
                "third": near[2],
                "crowd": near[4:].mean(axis=0),
                "endorsed": (weights * np.where(is_other, overlap, theirs)).sum(axis=0)
                / (weights.sum(axis=0) + 0.01),
                "best rival is theirs": _best(theirs, rivals),
                "best stranger": (rivals * (theirs == 0)).max(axis=0),
            }
        )
        mutual.append(np.minimum(near, theirs))
    both = {"shared neighbours": (mutual[0] > 0).mean(axis=0), "closest go-between": mutual[0].max(axis=0)}
    return Evidence(both, *sides)


def _best(values: np.ndarray, by: np.ndarray) -> np.ndarray:
    return np.take_along_axis(values, by.argmax(axis=0)[None], axis=0)[0]

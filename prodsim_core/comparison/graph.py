"""Each title's nearest other titles in the catalog. A match means more when neither side has a better one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from prodsim_core.runtime.compiled import compiled, ragged
from prodsim_core.runtime.progress import Progress
from prodsim_core.runtime.workers import LOCAL
from prodsim_core.vectors.dots import sparse_dots
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.vectors.postings import Postings, entry_rows

NEIGHBOURS = 12
NO_TITLE = -1
STANDINGS = 10
_CANDIDATES, _POSTINGS_A_TITLE = 32, 2_500
_TITLES_AT_ONCE = 4_000


@dataclass(frozen=True)
class Graph:
    """The catalog's distinct titles, in the order of their hashes."""

    hashes: np.ndarray
    vectors: Matrix
    by_feature: Matrix
    neighbours: np.ndarray
    """Titles × `NEIGHBOURS`: places in the graph, nearest first, then `NO_TITLE`."""
    closeness: np.ndarray
    """Their overlaps, from 0 to 255."""

    @classmethod
    def of(cls, hashes: np.ndarray, vectors: Matrix, progress: Progress) -> Self:
        shape = len(hashes), NEIGHBOURS
        by_feature = Postings.of(vectors).by_feature
        graph = cls(hashes, vectors, by_feature, np.empty(shape, np.int32), np.empty(shape, np.uint8))
        batches = np.array_split(np.arange(len(hashes)), len(hashes) // _TITLES_AT_ONCE + 1)
        found = LOCAL.map(lambda _, own: graph._search(vectors[own], own), None, batches, len(batches) > 1)
        for own, nearest in zip(batches, found, strict=True):
            progress("finding each title's neighbours", own[-1] / len(hashes))
            graph.neighbours[own], graph.closeness[own] = nearest
        return graph

    def around(self, hashes: np.ndarray, vectors: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """Each one's own place followed by its neighbours', and their closeness: stored, or else searched."""
        own = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        own = np.where(self.hashes[own] == hashes, own, NO_TITLE).astype(np.int32)
        neighbours, closeness, new = self.neighbours[own], self.closeness[own], own == NO_TITLE
        if new.any():
            neighbours[new], closeness[new] = self._search(vectors[new], own[new])
        return np.column_stack([own, neighbours]), closeness

    def _search(self, vectors: Matrix, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rough = Postings(self.by_feature).top(vectors, _CANDIDATES, budget=_POSTINGS_A_TITLE)
        rows, found = entry_rows(rough).astype(np.int64), rough.indices.astype(np.int64)
        cells = rows, np.arange(rough.nnz) - rough.indptr[rows]
        places = np.full((len(own), _CANDIDATES), NO_TITLE, dtype=np.int32)
        overlap = np.zeros(places.shape, dtype=np.float32)
        places[cells] = np.where(found == own[rows], NO_TITLE, found)
        overlap[cells] = sparse_dots(ragged(vectors), rows, ragged(self.vectors), found, vectors.shape[1])
        overlap[places == NO_TITLE] = 0
        best = np.argsort(-overlap, axis=1, kind="stable")[:, :NEIGHBOURS]
        closeness = np.minimum(np.take_along_axis(overlap, best, 1), 1) * 255
        return np.take_along_axis(places, best, 1), closeness.astype(np.uint8)


@compiled
def standings(
    places: np.ndarray, closeness: np.ndarray, left: np.ndarray, right: np.ndarray, overlap: np.ndarray
) -> np.ndarray:
    """Pairs × sides × `STANDINGS`: how the other listing stands among a listing's nearest titles."""
    table = np.zeros((len(left), 2, STANDINGS), dtype=np.float32)
    for pair in range(len(left)):
        for side in range(2):
            own, other = (right[pair], left[pair]) if side else (left[pair], right[pair])
            best = ahead = crowd = endorsed = weights = stranger = shared = between = 0.0
            for rank in range(NEIGHBOURS):
                rival, near = places[own, rank + 1], closeness[own, rank] / 255
                if rival == NO_TITLE or rival == places[other, 0]:
                    continue
                to_other = 0.0
                for place in range(NEIGHBOURS):
                    to_other += (places[other, place + 1] == rival) * closeness[other, place] / 255
                best, stranger = max(best, near), max(stranger, near * (to_other == 0))
                weight = (near / (best + 1e-6)) ** 4
                endorsed, weights = endorsed + weight * to_other, weights + weight
                ahead += min(max(0.5 + 20 * (near - overlap[pair]), 0), 1)
                crowd, shared = crowd + near / NEIGHBOURS, shared + (to_other > 0) / NEIGHBOURS
                between = max(between, min(near, to_other))
            lead = overlap[pair] - best
            among = (best, stranger, crowd, shared, between, endorsed / (weights + 0.01), ahead / (ahead + 2))
            for column, value in enumerate((*among, lead, lead / (abs(lead) + 0.05), lead / (best + 0.1))):
                table[pair, side, column] = min(value, 1)
    return table

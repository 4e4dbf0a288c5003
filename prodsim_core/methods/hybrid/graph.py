"""Each title's nearest other titles in the catalog. A match means more when neither side has a better one."""

import os
import sys
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from prodsim_core.runtime.progress import Progress
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.vectors.postings import Postings, entry_rows

NEIGHBOURS = 10
NO_TITLE = -1
_CANDIDATES = 16
_POSTINGS_A_TITLE = 1_000
_TITLES_AT_ONCE = 4_000
# On macOS, two libraries' OpenMP threads abort a process.
_THREADS = 1 if sys.platform == "darwin" else min(os.cpu_count() or 1, 8)


@dataclass(frozen=True)
class Neighbourhoods:
    places: np.ndarray
    """Titles × `NEIGHBOURS`: places in the graph, nearest first, then `NO_TITLE`."""
    closeness: np.ndarray


@dataclass(frozen=True)
class Graph:
    """The catalog's distinct titles, in the order of their hashes."""

    hashes: np.ndarray
    vectors: Matrix
    by_feature: Matrix
    neighbours: np.ndarray
    closeness: np.ndarray

    @classmethod
    def of(cls, hashes: np.ndarray, vectors: Matrix, progress: Progress) -> "Graph":
        neighbours = np.empty((len(hashes), NEIGHBOURS), dtype=np.int32)
        graph = cls(hashes, vectors, csr_array(vectors.T), neighbours, np.empty(neighbours.shape, np.float32))
        for start in range(0, len(hashes), _TITLES_AT_ONCE):
            progress("Hybrid: finding each title's neighbours", start / len(hashes))
            own = np.arange(start, min(start + _TITLES_AT_ONCE, len(hashes)))
            found = graph._search(vectors[own], own, _THREADS)
            graph.neighbours[own], graph.closeness[own] = found.places, found.closeness
        return graph

    def places_of(self, hashes: np.ndarray) -> np.ndarray:
        places = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        return np.where(self.hashes[places] == hashes, places, NO_TITLE).astype(np.int32)

    def around(self, places: np.ndarray, vectors: Matrix) -> Neighbourhoods:
        """Stored for the catalog's titles, searched for others."""
        found = Neighbourhoods(self.neighbours[places], self.closeness[places])
        new = np.flatnonzero(places == NO_TITLE)
        if len(new):
            searched = self._search(vectors[new], places[new])
            found.places[new], found.closeness[new] = searched.places, searched.closeness
        return found

    def _search(self, vectors: Matrix, own: np.ndarray, threads: int = 1) -> Neighbourhoods:
        rough = Postings(self.by_feature).rough_top(vectors, _CANDIDATES + 1, _POSTINGS_A_TITLE, threads)
        rows = entry_rows(rough)
        slots = np.arange(rough.nnz) - rough.indptr[rows]
        others = rough.indices != own[rows]
        rows, slots, candidates = rows[others], slots[others], rough.indices[others]
        places = np.full((len(own), _CANDIDATES + 1), NO_TITLE, dtype=np.int32)
        closeness = np.zeros(places.shape, dtype=np.float32)
        places[rows, slots] = candidates
        closeness[rows, slots] = vectors[rows].multiply(self.vectors[candidates]).sum(axis=1)
        best = np.argsort(-closeness, axis=1, kind="stable")[:, :NEIGHBOURS]
        return Neighbourhoods(np.take_along_axis(places, best, 1), np.take_along_axis(closeness, best, 1))

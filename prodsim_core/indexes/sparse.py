"""Retrieval by sparse vectors."""

from pathlib import Path

import numpy as np

from prodsim_core.indexes.index import TIGHT_FILTER, Candidates, Selected, allowed_products
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.vectors.postings import Postings, entry_rows, within_width
from prodsim_core.vectors.storage import load_parts, save_parts

# Where the dot products are partial, or only a part of the score, more candidates are handed on.
_OVERFETCH = 3


class SparseIndex:
    """Exact, or with a `budget` of postings to read for each query, approximate."""

    def __init__(
        self, folder: Path, vectors: Matrix, known: np.ndarray, budget: int | None, rough: bool
    ) -> None:
        self.postings = Postings(load_parts(folder)["by_feature"])
        self.vectors = vectors
        self.known = known
        self.budget = budget
        self.overfetch = _OVERFETCH if budget or rough else 1

    @staticmethod
    def write(folder: Path, vectors: Matrix) -> None:
        save_parts(folder, [{"by_feature": Postings.of(vectors).by_feature}])

    def top(self, queries: Matrix, k: int, selection: Selected | None = None) -> Candidates:
        allowed = allowed_products(self.known, selection)
        queries, k = within_width(queries, self.vectors.shape[1]), k * self.overfetch
        count = int(np.count_nonzero(allowed))
        if self.budget is None:
            found = self.postings.top(queries, k, allowed)
        elif count <= TIGHT_FILTER / 4:
            rows = np.flatnonzero(allowed)
            found = Postings.of(self.vectors[rows]).top(queries, k)
            return Candidates(entry_rows(found), rows[found.indices])
        else:
            found = self.postings.top(queries, k, allowed, self.budget * len(allowed) // count)
        return Candidates(entry_rows(found), found.indices)

"""Retrieval by sparse vectors."""

from pathlib import Path

import numpy as np

from prodsim_core.search.index import TIGHT_FILTER, Candidates, Selected, allowed_products
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.vectors.postings import Postings, within_width
from prodsim_core.vectors.storage import load_parts, save_parts

# A budgeted search sees only part of each dot product, so it hands on more candidates.
_OVERFETCH = 4


class SparseIndex:
    """Exact, or with a `budget` of postings to read for each query, approximate."""

    def __init__(self, folder: Path, vectors: Matrix, known: np.ndarray, budget: int | None) -> None:
        self.postings = Postings(load_parts(folder)["by_feature"])
        self.vectors = vectors
        self.known = known
        self.budget = budget

    @staticmethod
    def write(folder: Path, vectors: Matrix) -> None:
        save_parts(folder, [{"by_feature": Postings.of(vectors).by_feature}])

    def top(self, queries: Matrix, k: int, selection: Selected | None = None) -> Candidates:
        allowed = allowed_products(self.known, selection)
        queries = within_width(queries, self.vectors.shape[1])
        if self.budget is None:
            return Candidates(*self.postings.top(queries, k, allowed))
        count = int(np.count_nonzero(allowed))
        if count <= TIGHT_FILTER / 4:
            rows = np.flatnonzero(allowed)
            query_rows, found = Postings.of(self.vectors[rows]).top(queries, k)
            return Candidates(query_rows, rows[found])
        budget = self.budget * len(allowed) // count
        return Candidates(*self.postings.top(queries, k * _OVERFETCH, allowed, budget))

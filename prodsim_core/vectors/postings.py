"""An inverted index: the products whose sparse vectors have the largest dot product with a query's."""

import numpy as np
from scipy.sparse import csr_array

from prodsim_core.vectors.encoding import Matrix


class Postings:
    def __init__(self, by_feature: Matrix) -> None:
        self.by_feature = by_feature
        """The catalog's sparse vectors, transposed: one row a feature."""

    @classmethod
    def of(cls, vectors: Matrix) -> "Postings":
        return cls(csr_array(vectors.T))

    def top(
        self, queries: Matrix, k: int, allowed: np.ndarray | None = None, budget: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """(query rows, product rows) of up to k products a query, among those that share a feature with it.

        `allowed` is a mask over the products. With a `budget`, a query reads about that many postings, rarest
        features first, and the answer is approximate.
        """
        found = []
        for row in range(queries.shape[0]):
            query = queries[row : row + 1]
            if budget is not None:
                lengths = np.diff(self.by_feature.indptr)[query.indices]
                order = np.argsort(lengths)
                kept = order[np.cumsum(lengths[order]) - lengths[order] < budget]
                query = csr_array((query.data[kept], query.indices[kept], [0, len(kept)]), shape=query.shape)
            dots = query @ self.by_feature
            rows, values = dots.indices, dots.data
            if allowed is not None:
                rows, values = rows[allowed[rows]], values[allowed[rows]]
            found.append(rows[np.lexsort((rows, -values))[:k]])
        return np.repeat(np.arange(len(found)), [len(rows) for rows in found]), np.concatenate(found)

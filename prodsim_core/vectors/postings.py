"""An inverted index: the products whose sparse vectors have the largest dot product with a query's."""

import numpy as np
from scipy.sparse import csr_array, csr_matrix

from prodsim_core.vectors.encoding import Matrix

# Fewer queries than this are answered one by one, which spares importing the batch library.
_BATCH = 32
# A batch asks for a few more than k, so that a tie at the k-th place can be settled by row.
_SPARE = 8
# A batch ignores the mask while it searches; below this share of allowed products too few would remain.
_LOOSE_MASK = 0.9


def entry_rows(matrix: Matrix) -> np.ndarray:
    """The row of each stored entry of a sparse matrix."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def keep_entries(matrix: Matrix, kept: np.ndarray) -> Matrix:
    offsets = np.concatenate([[0], np.cumsum(kept)])[matrix.indptr].astype(np.int32)
    return csr_array((matrix.data[kept], matrix.indices[kept], offsets), shape=matrix.shape)


def within_width(matrix: Matrix, width: int) -> Matrix:
    """Without the columns that an update added later."""
    return matrix if matrix.shape[1] == width else matrix[:, :width]


class Postings:
    def __init__(self, by_feature: Matrix) -> None:
        self.by_feature = by_feature
        """The catalog's sparse vectors, transposed: one row a feature. No entry is negative."""

    @classmethod
    def of(cls, vectors: Matrix) -> "Postings":
        return cls(csr_array(vectors.T))

    def top(
        self, queries: Matrix, k: int, allowed: np.ndarray | None = None, budget: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """(query rows, product rows) of up to k products a query, among those that share a feature with it.

        They come by query and then best first; a tie goes to the lower row. `allowed` is a mask over the
        products. With a `budget`, a query reads about that many postings, rarest features first, and the
        answer is approximate.
        """
        if budget is not None:
            queries = self._rarest(queries, budget)
        found = np.full((queries.shape[0], min(k, self.by_feature.shape[1])), -1, dtype=np.int64)
        unsettled = np.arange(len(found) if found.size else 0)
        if len(unsettled) >= _BATCH and (allowed is None or allowed.mean() >= _LOOSE_MASK):
            unsettled = self._fill_batch(found, queries, allowed)
        for row in unsettled:
            entries = slice(queries.indptr[row], queries.indptr[row + 1])
            best = self._top_of_one(queries.indices[entries], queries.data[entries], k, allowed)
            found[row] = -1
            found[row, : len(best)] = best
        return np.nonzero(found >= 0)[0], found[found >= 0]

    def rough_top(self, queries: Matrix, k: int, budget: int, threads: int = 1) -> Matrix:
        """The k largest partial dot products a query, with strictly bounded work; ties fall anyhow."""
        return self._largest(self._rarest(queries, budget), k, threads)

    def _rarest(self, queries: Matrix, budget: int) -> Matrix:
        offsets = self.by_feature.indptr
        lengths = (offsets[queries.indices + 1] - offsets[queries.indices]).astype(np.int64)
        rows = entry_rows(queries)
        order = np.argsort(rows.astype(np.int64) << 32 | lengths, kind="stable")
        before = np.concatenate([[0], np.cumsum(lengths[order])])
        kept = np.empty(len(order), dtype=bool)
        kept[order] = before[:-1] - before[queries.indptr[rows]] < budget
        return keep_entries(queries, kept)

    def _largest(self, queries: Matrix, k: int, threads: int = 1) -> Matrix:
        from sparse_dot_topn import sp_matmul_topn

        index = self.by_feature
        if not index.data.flags.writeable:
            # The library refuses read-only arrays, though it only reads them: copy what these queries need.
            used, columns = np.unique(queries.indices, return_inverse=True)
            entries = (queries.data, columns, queries.indptr)
            queries, index = csr_array(entries, shape=(queries.shape[0], len(used))), index[used]
        left = csr_matrix(queries, dtype=index.dtype, copy=True)
        return csr_array(
            sp_matmul_topn(left, csr_matrix(index), k, threshold=0.0, sort=True, n_threads=threads)
        )

    def _fill_batch(self, found: np.ndarray, queries: Matrix, allowed: np.ndarray | None) -> np.ndarray:
        """Returns the queries whose k-th place may belong to a product that the library left out."""
        k = found.shape[1]
        asked = k + _SPARE + (0 if allowed is None else int(2 * k * (1 - allowed.mean())))
        dots = self._largest(queries, asked)
        cut = np.flatnonzero(np.diff(dots.indptr) == asked)
        lowest = dots.data[dots.indptr[cut + 1] - 1]
        if allowed is not None:
            dots = keep_entries(dots, allowed[dots.indices])
        rows = entry_rows(dots)
        order = np.lexsort((dots.indices, -dots.data, rows))
        places = np.arange(len(rows)) - dots.indptr[rows]
        found[rows[places < k], places[places < k]] = dots.indices[order][places < k]
        kth = np.zeros(len(found), dtype=dots.dtype)
        kth[rows[places == k - 1]] = dots.data[order][places == k - 1]
        return cut[kth[cut] <= lowest]

    def _top_of_one(
        self, features: np.ndarray, values: np.ndarray, k: int, allowed: np.ndarray | None
    ) -> np.ndarray:
        dots = self.by_feature[features].T @ values
        rows = np.flatnonzero(dots > 0 if allowed is None else (dots > 0) & allowed)
        dots = dots[rows]
        if len(rows) > k:
            high = dots >= np.partition(dots, -k)[-k]
            rows, dots = rows[high], dots[high]
        return rows[np.argsort(-dots, kind="stable")[:k]]

"""The one inverted index: the products that have a word, and those nearest to a sparse vector."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from prodsim_core.vectors.encoding import Matrix


def entry_rows(matrix: Matrix) -> np.ndarray:
    """The row of each stored entry of a sparse matrix."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def distinct(codes: np.ndarray) -> np.ndarray:
    """`np.unique` for integers that are not negative, several times as quick."""
    codes = np.sort(codes)
    return codes[np.diff(codes, prepend=-1) > 0]


def place_in_run(sorted_keys: np.ndarray) -> np.ndarray:
    """0, 1, 2, ... within each run of equal keys."""
    places = np.arange(len(sorted_keys))
    starts = np.r_[True, sorted_keys[1:] != sorted_keys[:-1]][: len(places)]
    return places - np.maximum.accumulate(places * starts)


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The places from each start on, one span after the other."""
    ends = np.cumsum(lengths)
    return np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1] if len(ends) else 0)


def keep_entries(matrix: Matrix, kept: np.ndarray) -> Matrix:
    offsets = np.cumsum(np.append(False, kept), dtype=np.int32)[matrix.indptr]
    return csr_array((matrix.data[kept], matrix.indices[kept], offsets), shape=matrix.shape)


def within_width(matrix: Matrix, width: int) -> Matrix:
    """Without the columns that an update added later."""
    return matrix if matrix.shape[1] == width else matrix[:, :width]


class Holding(NamedTuple):
    """The rows that have a feature, ascending, and how much it counts in each."""

    rows: np.ndarray
    strengths: np.ndarray

    def at(self, wanted: np.ndarray) -> np.ndarray:
        """The strengths in these rows, or 0."""
        if not len(self.rows):
            return np.zeros(len(wanted), dtype=self.strengths.dtype)
        places = np.minimum(np.searchsorted(self.rows, wanted.astype(self.rows.dtype)), len(self.rows) - 1)
        return np.asarray(self.strengths[places] * (self.rows[places] == wanted))

    def shared_with(self, other: "Holding") -> "Holding":
        """At the lesser strength. It is quickest when `other` is the longer."""
        strengths = np.minimum(self.strengths, other.at(self.rows))
        return Holding(self.rows[strengths > 0], strengths[strengths > 0])


class Postings:
    def __init__(self, by_feature: Matrix) -> None:
        self.by_feature = by_feature
        """The catalog's sparse vectors, transposed: one row a feature. No entry is negative."""

    @classmethod
    def of(cls, vectors: Matrix) -> "Postings":
        return cls(csr_array(vectors.T))

    @cached_property
    def holders(self) -> np.ndarray:
        """How many products have each feature, and a last 0 for the feature -1."""
        return np.append(np.diff(self.by_feature.indptr), 0)

    def holding(self, feature: int) -> Holding:
        entries = slice(*self.by_feature.indptr[feature : feature + 2])
        return Holding(self.by_feature.indices[entries], self.by_feature.data[entries])

    def top(
        self, queries: Matrix, k: int, allowed: np.ndarray | None = None, budget: int | None = None
    ) -> Matrix:
        """Queries × products: up to k dot products a query, best first. A tie goes to the lower row.

        `allowed` is a mask over the products. With a `budget`, a query reads about that many postings, rarest
        features first, so the dot products are partial.
        """
        from prodsim_core.runtime.compiled import ragged
        from prodsim_core.vectors.dots import LAST_ROW, largest_dots

        offsets, products = self.by_feature.indptr, self.by_feature.shape[1]
        lengths = offsets[queries.indices + 1] - offsets[queries.indices]
        order = np.argsort(entry_rows(queries).astype(np.int64) << 32 | lengths, kind="stable")
        asked = ragged(queries)._replace(
            keys=queries.indices[order].astype(np.int32), values=queries.data[order].astype(np.float32)
        )
        allowed = np.ones(products, dtype=bool) if allowed is None else allowed
        best = largest_dots(
            asked, ragged(self.by_feature), allowed, max(min(k, products), 1), budget or LAST_ROW
        )
        best = np.sort(best, axis=1)[:, ::-1]
        starts, best = np.r_[0, np.cumsum((best > 0).sum(axis=1))].astype(np.int32), best[best > 0]
        dots, rows = (best >> 32).astype(np.int32).view(np.float32), LAST_ROW - best.astype(np.int32)
        return csr_array((dots, rows, starts), shape=(queries.shape[0], products))

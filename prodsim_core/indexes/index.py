"""What an index does, the exact one, and several as one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from prodsim_core.vectors.encoding import Encoding, Matrix
from prodsim_core.vectors.postings import place_in_run

EXACT_UP_TO = 100_000
"""Catalogs up to this size are searched exactly."""
ROUGH_EXACT_UP_TO = 12_000
"""The same for a method that is `searched_roughly`."""
TIGHT_FILTER = 20_000
"""A filter that leaves no more products than this is searched exactly in a catalog of any size."""
CLUSTERS = "clusters.faiss"

_SCORES_AT_ONCE, _FEWEST_QUERIES = 16_000_000, 34
# A matrix product may round equal vectors' scores differently.
_ROUNDING = 1e-6


class Candidates(NamedTuple):
    query_rows: np.ndarray
    rows: np.ndarray


class Selected(Protocol):
    @property
    def mask(self) -> np.ndarray: ...


class Mask(NamedTuple):
    mask: np.ndarray


class Retriever(Protocol):
    def top(self, queries: Encoding, k: int, selection: Any) -> Candidates:
        """For each query, candidates among which its best k are likely to be. `selection` is `Selected`, or None."""
        ...


class Index(Protocol):
    def top(self, queries: Matrix, k: int, selection: Any = None) -> Candidates:
        """About k known, selected products for each query, in any order: those with the largest dot product."""
        ...


@dataclass(frozen=True)
class Indexes:
    by_part: Mapping[str, Index]

    def top(self, queries: Encoding, k: int, selection: Selected | None) -> Candidates:
        asked = [part for part in self.by_part if part in queries.parts]
        return join([self.by_part[part].top(queries.parts[part], k, selection) for part in asked])


def allowed_products(known: np.ndarray, selection: Selected | None) -> np.ndarray:
    return known if selection is None else known & selection.mask


def join(found: list[Candidates]) -> Candidates:
    empty = np.empty(0, dtype=np.int64)
    return Candidates(
        np.concatenate([empty, *(part.query_rows for part in found)]),
        np.concatenate([empty, *(part.rows for part in found)]),
    )


class ExactIndex:
    def __init__(self, vectors: np.ndarray, known: np.ndarray) -> None:
        self.vectors = vectors
        self.known = known

    def top(self, queries: Matrix, k: int, selection: Selected | None = None) -> Candidates:
        allowed = allowed_products(self.known, selection)
        count = np.count_nonzero(allowed)
        if count == 0:
            return join([])
        # Copying out the allowed rows pays only when they are few.
        rows = np.flatnonzero(allowed) if count < len(allowed) / 4 else None
        vectors = self.vectors if rows is None else self.vectors[rows]
        barred = np.flatnonzero(~allowed) if rows is None else slice(0)
        found = []
        step = max(_FEWEST_QUERIES, _SCORES_AT_ONCE // len(vectors))
        for start in range(0, len(queries), step):
            scores = queries[start : start + step] @ vectors.T
            scores[:, barred] = -np.inf
            query_rows, columns = largest(scores, min(k, int(count)))
            found.append(Candidates(query_rows + start, columns if rows is None else rows[columns]))
        return join(found)


def largest(scores: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's k largest; of those that tie for the last place, the first k, so that order is stable."""
    last = np.partition(scores, -k, axis=1)[:, -k]
    rows, columns = np.divmod(np.flatnonzero(scores >= (last - _ROUNDING)[:, None]), scores.shape[1])
    tied = scores[rows, columns] <= last[rows] + _ROUNDING
    kept = ~tied
    kept[tied] = place_in_run(rows[tied]) < k
    return rows[kept], columns[kept]


@dataclass(frozen=True)
class SegmentedRetriever:
    segments: Sequence[Retriever]
    rows: Sequence[np.ndarray]
    """`Layout.rows`."""

    def top(self, queries: Encoding, k: int, selection: Selected | None) -> Candidates:
        found = []
        for segment, rows in zip(self.segments, self.rows, strict=True):
            own = segment.top(queries, k, None if selection is None else Mask(selection.mask[rows]))
            found.append(Candidates(own.query_rows, rows[own.rows]))
        return join(found)

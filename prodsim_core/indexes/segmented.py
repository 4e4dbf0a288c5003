"""Retrieval from vectors that are stored in several segments."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prodsim_core.indexes.index import Candidates, Mask, Retriever, Selected, join
from prodsim_core.vectors.encoding import Encoding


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

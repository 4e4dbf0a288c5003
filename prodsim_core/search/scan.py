"""Retrieval for a method whose score is more than a dot product: it rates every product roughly."""

from dataclasses import dataclass

import numpy as np

from prodsim_core.methods.contract import RoughScores
from prodsim_core.search.index import Candidates, Selected, allowed_products, join, largest
from prodsim_core.vectors.encoding import Encoding

_SCORES_AT_ONCE = 2_000_000
_FEWEST_QUERIES_AT_ONCE = 64


@dataclass(frozen=True)
class Scan:
    rough_scores: RoughScores
    known: np.ndarray

    def top(self, queries: Encoding, k: int, selection: Selected | None) -> Candidates:
        """For each query, the k best by each of the rough scores."""
        rows = np.flatnonzero(allowed_products(self.known, selection))
        step = max(_FEWEST_QUERIES_AT_ONCE, _SCORES_AT_ONCE // len(self.known))
        found = []
        for start in range(0, len(queries) if len(rows) else 0, step):
            for scores in self.rough_scores(queries.take(slice(start, start + step))):
                kept = scores if len(rows) == len(self.known) else scores.take(rows, axis=1)
                query_rows, places = largest(kept, min(k, len(rows)))
                found.append(Candidates(query_rows + start, rows[places]))
        return join(found)

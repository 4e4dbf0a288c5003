"""Retrieval for a method whose score is more than a dot product: it rates every product roughly."""

import numpy as np

from prodsim_core.methods.contract import RoughScores
from prodsim_core.search.index import Candidates, join, largest
from prodsim_core.vectors.encoding import Encoding

_SCORES_AT_ONCE = 2_000_000
_FEWEST_QUERIES_AT_ONCE = 64


def scan(rough_scores: RoughScores, queries: Encoding, k: int, allowed: np.ndarray) -> Candidates:
    """For each query, the k best of the `allowed` products by each of the rough scores."""
    rows = np.flatnonzero(allowed)
    step = max(_FEWEST_QUERIES_AT_ONCE, _SCORES_AT_ONCE // len(allowed))
    found = []
    for start in range(0, len(queries) if len(rows) else 0, step):
        for scores in rough_scores(queries.take(slice(start, start + step))):
            kept = scores if len(rows) == len(allowed) else scores.take(rows, axis=1)
            query_rows, places = largest(kept, min(k, len(rows)))
            found.append(Candidates(query_rows + start, rows[places]))
    return join(found)

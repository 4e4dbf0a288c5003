"""The catalog's listings that are spelt most like some others."""

from collections.abc import Callable

import numpy as np

from prodsim_core.comparison.lexicon import overlaps
from prodsim_core.comparison.shop import COPY
from prodsim_core.comparison.survey import repeats
from prodsim_core.indexes.index import Candidates
from prodsim_core.indexes.searcher import best_first
from prodsim_core.vectors.encoding import Encoding, Matrix, Pairs
from prodsim_core.vectors.postings import Postings, entry_rows, place_in_run

Search = Callable[[Matrix, int], Candidates]
"""From sparse vectors and a number to several times so many of the catalog's nearest rows for each."""
NEAREST_IN_CATALOG, NEAREST_FOR_FILE = 14, 32
# Beyond the first few, a listing with a smaller share of the nearest's overlap is neither a twin nor a rival.
_ALWAYS, _LEAST_SHARE = 3, 0.35
_MOST_COPIES = 3
_POSTINGS_A_QUERY = 20_000


def search_in_memory(listings: Encoding) -> Search:
    postings = Postings.of(listings.parts["sparse"])

    def search(queries: Matrix, k: int) -> Candidates:
        found = postings.top(queries, 3 * k, budget=_POSTINGS_A_QUERY)
        return Candidates(entry_rows(found), found.indices)

    return search


def look_alikes(
    search: Search, catalog: Encoding, queries: Encoding, own_rows: np.ndarray, k: int, wanted: int = _ALWAYS
) -> Candidates:
    """Up to k for each query, and `wanted` however unlike. Copies of one listing do not crowd out the others."""
    query_rows, rows = search(queries.parts["sparse"], k + 1)
    others = rows != own_rows[query_rows]
    pairs = Pairs(queries, query_rows[others], catalog, rows[others])
    overlap = overlaps(pairs)
    order = best_first(pairs.query_rows, overlap)
    pairs, overlap = pairs.take(order), overlap[order]
    copies = catalog.parts["identity"][pairs.candidate_rows][:, COPY] + pairs.query_rows
    kept = np.flatnonzero(repeats(copies) < max(_MOST_COPIES, wanted))
    ranks = place_in_run(pairs.query_rows[kept])
    close = overlap[kept] >= _LEAST_SHARE * overlap[kept[np.arange(len(kept)) - ranks]].clip(max=0.5)
    kept = kept[(ranks < wanted) | ((ranks < k) & close)]
    return Candidates(pairs.query_rows[kept], pairs.candidate_rows[kept])

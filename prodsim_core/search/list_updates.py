"""Carrying a large catalog's lists over an update, so that only those near the change are made again."""

from typing import NamedTuple

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.indexes.searcher import Neighbours, Searcher
from prodsim_core.methods.contract import score_known
from prodsim_core.vectors.encoding import Pairs

MOST_CHANGED = 0.01
"""With a larger share of the products changed, making all lists again is as quick."""
_DEPTHS = (200, 1_000)
_CHANGED_AT_ONCE = 200


class Carried(NamedTuple):
    stale: np.ndarray
    """Mask of the products whose lists must be made again."""
    lists: Neighbours
    """Of the others."""


def carry(
    build: Build, method: str, k: int, now: np.ndarray, lists: Neighbours, changed: np.ndarray
) -> Carried:
    """`now` has the present row, or -1, of each product of the earlier `lists`. `changed` are present rows."""
    is_changed = np.zeros(len(build) + 1, dtype=bool)
    is_changed[[*changed, -1]] = True
    queries, rows = now[lists.query_rows], now[lists.rows]
    last = np.full(len(build) + 1, -np.inf, dtype=np.float32)
    full = lists.ranks == k
    last[queries[full]] = lists.scores[full]
    stale = is_changed | (last == -np.inf)
    stale[queries[is_changed[rows]]] = True
    for start in range(0, len(changed), _CHANGED_AT_ONCE):
        stale[_entered(build.searcher(method), changed[start : start + _CHANGED_AT_ONCE], last)] = True
    kept = Neighbours(queries, rows, lists.scores).take(~stale[queries])
    return Carried(stale[:-1], kept.take(np.argsort(kept.query_rows, kind="stable")))


def _entered(searcher: Searcher, changed: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The products in whose lists one of `changed` now belongs. They are looked for among its own neighbours."""
    entered = []
    for depth in _DEPTHS:
        near = searcher.search_listed(changed, depth)
        others, places = np.unique(near.rows, return_inverse=True)
        theirs = searcher.method.as_queries(searcher.catalog.take(others))
        scores = score_known(
            searcher.method, Pairs(theirs, places, searcher.catalog, changed[near.query_rows])
        )
        enters = scores >= last[near.rows]
        entered.append(near.rows[enters])
        changed = changed[np.unique(near.query_rows[enters & (near.ranks > depth // 4)])]
    return np.concatenate(entered)

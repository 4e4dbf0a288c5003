"""The pairs that are worth judging, and the search method's score for them."""

from itertools import product

import numpy as np

from prodsim_core.matching.keys import sharing_a_key
from prodsim_core.matching.sources import Sources
from prodsim_core.methods.contract import score_known
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.search.searcher import UNLISTED
from prodsim_core.vectors.encoding import Pairs

NEAREST = 10
# Beyond the first few, a neighbour that scores lower is neither a twin nor a rival.
_ALWAYS, _LOWEST_SCORE = 3, 0.3
_AT_ONCE = 2_000


def find_candidates(
    sources: Sources, asking: np.ndarray, k: int = NEAREST, progress: Progress = silent
) -> tuple[np.ndarray, np.ndarray]:
    """Those of `asking`, which are all listed or all outside, each with the listed products that may be its twins."""
    listed, searcher = sources.listed, sources.listed.searcher
    keys = sources.keys
    found = [sharing_a_key(keys[keys["row"].isin(asking)], keys[keys["row"] < len(listed)])]
    for start in range(0, len(asking), _AT_ONCE):
        progress("Finding look-alikes", start / len(asking))
        rows = asking[start : start + _AT_ONCE]
        if rows[0] < len(listed):
            near = searcher.search_listed(rows, max(k, NEAREST))
        else:
            queries = searcher.method.as_queries(sources.outside_encoding.take(rows - len(listed)))
            near = searcher.search(queries, np.full(len(rows), UNLISTED), max(k, NEAREST))
        near = near.take((near.ranks <= (_ALWAYS if k == NEAREST else k)) | (near.scores >= _LOWEST_SCORE))
        found.append((rows[near.query_rows], near.rows))
    left, right = np.concatenate(found, axis=1)
    return left[left != right], right[left != right]


def method_scores(sources: Sources, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """NaN where the method cannot represent a side."""
    listed, method = len(sources.listed), sources.listed.searcher.method
    scores = np.full(len(left), np.nan, dtype=np.float32)
    for outside in product((False, True), repeat=2):
        which = np.flatnonzero(((left >= listed) == outside[0]) & ((right >= listed) == outside[1]))
        if len(which):
            ours, theirs = (
                sources.outside_encoding if each else sources.listed.searcher.catalog for each in outside
            )
            rows, places = np.unique(left[which] - listed * outside[0], return_inverse=True)
            queries = method.as_queries(ours.take(rows))
            scores[which] = score_known(
                method, Pairs(queries, places, theirs, right[which] - listed * outside[1])
            )
    return scores

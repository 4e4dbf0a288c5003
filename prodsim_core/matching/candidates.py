"""The pairs that are worth judging, and the search method's score for them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from prodsim_core.builds.build import in_chunks
from prodsim_core.matching.keys import sharing_a_key
from prodsim_core.matching.sources import Sources
from prodsim_core.methods.contract import score_known
from prodsim_core.methods.hybrid.scoring import PICTURE
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.search.searcher import UNLISTED, Neighbours, Searcher
from prodsim_core.vectors.encoding import Encoding, Pairs

NEAREST = 10
# Beyond the first few, a neighbour that scores lower is neither a twin nor a rival.
_ALWAYS, _LOWEST_SCORE = 3, 0.3
_PAIRS_AT_ONCE = 50_000


def find_candidates(
    sources: Sources, asking: np.ndarray, k: int = NEAREST, progress: Progress = silent
) -> tuple[np.ndarray, np.ndarray]:
    """Those of `asking`, which are all listed or all outside, each with the listed products that may be its twins."""
    listed, keys = sources.listed, sources.keys
    found = [sharing_a_key(keys[keys["row"].isin(asking)], keys[keys["row"] < len(listed)])]
    for searcher in filter(None, (listed.searcher, listed.picture_searcher)) if sources.outside else ():
        sources.outside_encoding(searcher)  # Once, and not in each thread or node.
    tasks = [asking[chunk] for chunk in in_chunks(len(asking))]
    for done, pairs in enumerate(
        sources.workers.map(_look_alikes, (sources, k), tasks, threads=len(tasks) > 1)
    ):
        progress("Finding look-alikes", done / len(tasks))
        found += pairs
    left, right = np.concatenate(found, axis=1)
    return left[left != right], right[left != right]


def _look_alikes(shared: tuple[Sources, int], rows: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    sources, k = shared
    near = _nearest(sources, sources.listed.searcher, rows, max(k, NEAREST))
    found = [near.take((near.ranks <= (_ALWAYS if k == NEAREST else k)) | (near.scores >= _LOWEST_SCORE))]
    if sources.listed.picture_searcher:
        found.append(_nearest(sources, sources.listed.picture_searcher, rows, _ALWAYS))
    return [(rows[near.query_rows], near.rows) for near in found]


def _nearest(sources: Sources, searcher: Searcher, rows: np.ndarray, k: int) -> Neighbours:
    if rows[0] < len(sources.listed):
        return searcher.search_listed(rows, k)
    queries = searcher.method.as_queries(sources.outside_encoding(searcher).take(rows - len(sources.listed)))
    return searcher.search(queries, np.full(len(rows), UNLISTED), k)


def method_scores(sources: Sources, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """By the method that finds the candidates. NaN where it cannot represent a side."""
    tasks = np.array_split(np.stack([left, right]), len(left) // _PAIRS_AT_ONCE + 1, axis=1)
    return np.concatenate(list(sources.workers.map(_scores, sources, tasks, threads=len(tasks) > 1)))


def _scores(sources: Sources, asked: np.ndarray) -> np.ndarray:
    searcher, scores = sources.listed.searcher, np.full(asked.shape[1], np.nan, dtype=np.float32)
    for which, pairs in encoded_pairs(searcher, sources, asked[0], asked[1]):
        # The networks learnt from hybrid's score of the text alone.
        parts = {name: part for name, part in pairs.queries.parts.items() if name != PICTURE}
        queries = searcher.method.as_queries(Encoding(pairs.queries.known, parts))
        scores[which] = score_known(searcher.method, replace(pairs, queries=queries))
    return scores


def encoded_pairs(
    searcher: Searcher, sources: Sources, left: np.ndarray, right: np.ndarray
) -> Iterator[tuple[np.ndarray, Pairs]]:
    """The pairs with their places, in up to four lots: each side is listed or from outside."""
    listed = len(sources.listed)
    for outside in product((False, True), repeat=2):
        which = np.flatnonzero(((left >= listed) == outside[0]) & ((right >= listed) == outside[1]))
        if len(which):
            ours, theirs = (
                sources.outside_encoding(searcher) if each else searcher.catalog for each in outside
            )
            rows, places = np.unique(left[which] - listed * outside[0], return_inverse=True)
            yield which, Pairs(ours.take(rows), places, theirs, right[which] - listed * outside[1])

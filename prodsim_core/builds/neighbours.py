"""Many products' neighbours or scores at once, by one of a build's methods."""

import threading
from collections.abc import Callable
from dataclasses import replace
from operator import call

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.indexes.searcher import UNLISTED, Neighbours, Searcher
from prodsim_core.methods.contract import Method, score_known
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.runtime.workers import LOCAL
from prodsim_core.vectors.encoding import Pairs

_FEWEST_AT_ONCE, _MOST_AT_ONCE = 500, 4_000


def scores_of(method: Method, queries: pd.DataFrame, candidates: pd.DataFrame) -> np.ndarray:
    """Row by row, for any products, listed or not. NaN where the method cannot represent one."""
    return score_known(
        method, Pairs.aligned(method.as_queries(method.encode(queries)), method.encode(candidates))
    )


def listed_neighbours(
    build: Build, name: str, k: int, rows: np.ndarray | None = None, progress: Progress = silent
) -> Neighbours:
    """The nearest k for each of these catalog rows; by default for all."""
    asked = np.arange(len(build)) if rows is None else np.asarray(rows)
    searcher = build.searcher(name)
    return _in_chunks(len(asked), lambda chunk: searcher.search_listed(asked[chunk], k), progress)


def outside_neighbours(
    searcher: Searcher, k: int, products: pd.DataFrame, progress: Progress = silent
) -> Neighbours:
    """The nearest k in the catalog for each of some products from outside it."""
    encoding = threading.Lock()  # A model that brings its own threads is not safe in several.

    def search(chunk: slice) -> Neighbours:
        with encoding:
            queries = searcher.method.encode(products.iloc[chunk].reset_index(drop=True))
        return searcher.search(searcher.method.as_queries(queries), np.full(len(queries), UNLISTED), k)

    return _in_chunks(len(products), search, progress)


def in_chunks(queries: int) -> list[slice]:
    """Small enough for several threads to share the work."""
    size = int(np.clip(queries // 8, _FEWEST_AT_ONCE, _MOST_AT_ONCE))
    return [slice(start, min(start + size, queries)) for start in range(0, queries, size)]


def _in_chunks(queries: int, search: Callable[[slice], Neighbours], progress: Progress) -> Neighbours:
    parts, chunks = [], in_chunks(queries)
    progress("Finding neighbours", 0.0)
    for chunk, found in zip(chunks, LOCAL.map(call, search, chunks, threads=len(chunks) > 1), strict=True):
        parts.append(replace(found, query_rows=found.query_rows + chunk.start))
        progress("Finding neighbours", chunk.stop / queries)
    return Neighbours.joined(parts)

"""Choosing, writing and opening a method's indexes, and measuring them against exact search."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from prodsim_core.indexes import index as limits
from prodsim_core.indexes.index import CLUSTERS, ExactIndex, Index, Indexes, Retriever, SegmentedRetriever
from prodsim_core.indexes.searcher import Neighbours, Searcher
from prodsim_core.indexes.sparse import SparseIndex
from prodsim_core.methods.contract import Method
from prodsim_core.vectors.encoding import Encoding
from prodsim_core.vectors.segments import Layout, joined_encoding

_SAMPLE_QUERIES = 200
_WANTED_RECALL, _WANTED_ROUGH_RECALL = 0.98, 0.93
_EFFORTS = (1, 2, 3, 4, 6, 8, 12, 16)
_PROBES_AN_EFFORT, _MOST_ROUGH_DENSE_EFFORT = 16, 2
_POSTINGS_AN_EFFORT, _FEWEST_POSTINGS = 50_000, 5_000
_ROUGH_POSTINGS = 20
"""Times the root of the catalog's size, so that the cost rises smoothly."""
_CLUSTERED_FROM = 4_000


class SearchRecord(BaseModel):
    effort: int | None = None
    """How much of an approximate index a query reads; None for exact search."""
    recall: float = 1.0
    """The share of exact search's top 10 that this search finds, on a sample of the catalog."""
    usual_scores: list[float] = []
    """Percentiles 0 to 100 of that sample's top-10 scores."""

    def describe(self, pool: int = 0) -> str:
        """How search works, for a method with this `pool`."""
        if self.effort is not None:
            return (
                f"Approximate search finds {self.recall:.1%} of the top 10 that reading every vector finds."
            )
        if pool:
            return "The nearest by its vectors are scored in full."
        return "Exact search."

    def percentile(self, scores: np.ndarray) -> np.ndarray:
        return np.clip(np.searchsorted(self.usual_scores, scores + 1e-6, side="right") - 1, 0, 100)


def _can_cluster() -> bool:
    """On macOS faiss and torch cannot share a process, so there every dense vector is read."""
    return sys.platform != "darwin" and find_spec("faiss") is not None


def open_searcher(folder: Path, method: Method, catalog: Encoding, effort: int | None) -> Searcher:
    """For one segment, whose index is in `folder`."""
    return Searcher(method, catalog, _retriever(folder, method, catalog, effort, len(catalog)))


def open_segments(
    folders: Sequence[Path], method: Method, segments: Sequence[Encoding], layout: Layout, effort: int | None
) -> Searcher:
    if layout.is_plain:
        return open_searcher(folders[0], method, segments[0], effort)
    retrievers = [
        _retriever(folder, method, replace(segment, known=segment.known & (rows >= 0)), effort, len(layout))
        for folder, segment, rows in zip(folders, segments, layout.rows, strict=True)
    ]
    return Searcher(method, joined_encoding(segments, layout), SegmentedRetriever(retrievers, layout.rows))


def _retriever(
    folder: Path, method: Method, stored: Encoding, effort: int | None, products: int
) -> Retriever:
    indexes: dict[str, Index] = {}
    rough = method.searched_roughly
    if "sparse" in stored.parts:
        an_effort = _ROUGH_POSTINGS * products**0.5 if rough else _POSTINGS_AN_EFFORT
        budget = effort and max(int(effort * an_effort * len(stored) / products), _FEWEST_POSTINGS)
        indexes["sparse"] = SparseIndex(folder, stored.parts["sparse"], stored.known, budget, rough)
    if "dense" in stored.parts and effort is not None and _can_cluster() and (folder / CLUSTERS).exists():
        from prodsim_core.indexes.clustered import ClusteredIndex

        # What more effort finds for a rough method, it finds by the sparse vectors.
        probes = (min(effort, _MOST_ROUGH_DENSE_EFFORT) if rough else effort) * _PROBES_AN_EFFORT
        indexes["dense"] = ClusteredIndex(folder, stored.parts["dense"], stored.known, probes)
    elif "dense" in stored.parts:
        indexes["dense"] = ExactIndex(stored.parts["dense"], stored.known)
    return Indexes(indexes)


def write_index(folder: Path, stored: Encoding, approximate: bool) -> None:
    """For one segment."""
    if "sparse" in stored.parts:
        SparseIndex.write(folder, stored.parts["sparse"])
    clustered = approximate and stored.known.sum() > min(_CLUSTERED_FROM, limits.EXACT_UP_TO)
    if "dense" in stored.parts and clustered and _can_cluster():
        from prodsim_core.indexes.clustered import ClusteredIndex

        ClusteredIndex.write(folder, stored.parts["dense"], stored.known)


def is_approximate(represented: int, rough: bool = False) -> bool:
    return represented > min(limits.EXACT_UP_TO, limits.ROUGH_EXACT_UP_TO if rough else represented)


def measure_search(searcher_at: Callable[[int | None], Searcher]) -> SearchRecord:
    """For a large catalog, settle on the least effort that finds nearly all that exact search does."""
    searcher = searcher_at(None)
    rough = searcher.method.searched_roughly
    known = np.flatnonzero(searcher.catalog.known)
    sample = np.random.default_rng(0).permutation(known)[:_SAMPLE_QUERIES]
    exact = searcher.search_listed(sample, 10)
    record = SearchRecord()
    if len(exact.scores):
        record.usual_scores = np.percentile(exact.scores, range(101)).round(6).tolist()
    for effort in _EFFORTS if is_approximate(len(known), rough) else ():
        record.effort, record.recall = effort, recall(searcher_at(effort).search_listed(sample, 10), exact)
        if record.recall >= (_WANTED_ROUGH_RECALL if rough else _WANTED_RECALL):
            break
    return record


def recall(found: Neighbours, exact: Neighbours) -> float:
    """A match counts if it scores as high as exact search's last, so that swapping ties is no miss."""
    if not len(exact.scores):
        return 1.0
    queries = 1 + max(exact.query_rows.max(), found.query_rows.max(initial=0))
    last = np.full(queries, np.inf)
    np.minimum.at(last, exact.query_rows, exact.scores)
    return min(1.0, float(np.sum(found.scores >= last[found.query_rows] - 1e-6) / len(exact.scores)))

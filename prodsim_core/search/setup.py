"""Choosing, writing and opening a method's indexes, and measuring them against exact search."""

import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from prodsim_core.methods.contract import Method
from prodsim_core.search import index as limits
from prodsim_core.search.index import CLUSTERS, ExactIndex, Index
from prodsim_core.search.searcher import Neighbours, Searcher
from prodsim_core.search.sparse import SparseIndex
from prodsim_core.vectors.encoding import Encoding

_SAMPLE_QUERIES = 200
_WANTED_RECALL = 0.98
_EFFORTS = (1, 2, 3, 4, 6, 8, 12, 16)
_PROBES_AN_EFFORT = 16
_POSTINGS_AN_EFFORT = 50_000


class SearchRecord(BaseModel):
    effort: int | None = None
    """How much of an approximate index a query reads; None for exact search."""
    recall: float = 1.0
    """The share of exact search's top 10 that this search finds, on a sample of the catalog."""
    rates_all: bool = False
    """Candidates come from the method's rough scores of every product, not from its vectors."""
    usual_scores: list[float] = []
    """Percentiles 0 to 100 of that sample's top-10 scores."""

    def describe(self, pool: int = 0) -> str:
        """How search works, for a method with this `pool`."""
        if self.effort is not None:
            return (
                f"Approximate search finds {self.recall:.1%} of the top 10 that reading every vector finds."
            )
        if self.rates_all:
            return "Every product is rated roughly, and the most promising are scored in full."
        if pool:
            return "Only the nearest by its vectors are scored, so asking for more can bring up better ones."
        return "Exact search."

    def percentile(self, scores: np.ndarray) -> np.ndarray:
        return np.clip(np.searchsorted(self.usual_scores, scores + 1e-6, side="right") - 1, 0, 100)


def _can_cluster() -> bool:
    """On macOS faiss and torch cannot share a process, so there every dense vector is read."""
    return sys.platform != "darwin" and find_spec("faiss") is not None


def open_searcher(folder: Path, method: Method, catalog: Encoding, effort: int | None) -> Searcher:
    indexes: dict[str, Index] = {}
    by_feature = None
    if "sparse" in catalog.parts:
        budget = effort and effort * _POSTINGS_AN_EFFORT
        indexes["sparse"] = sparse = SparseIndex(folder, catalog.parts["sparse"], catalog.known, budget)
        by_feature = sparse.postings.by_feature
    if "dense" in catalog.parts and effort is not None and _can_cluster() and (folder / CLUSTERS).exists():
        from prodsim_core.search.clustered import ClusteredIndex

        probes = effort * _PROBES_AN_EFFORT
        indexes["dense"] = ClusteredIndex(folder, catalog.parts["dense"], catalog.known, probes)
    elif "dense" in catalog.parts:
        indexes["dense"] = ExactIndex(catalog.parts["dense"], catalog.known)
    small = effort is None and np.count_nonzero(catalog.known) <= limits.EXACT_UP_TO
    return Searcher(method, catalog, indexes, method.rough_scorer(catalog, by_feature) if small else None)


def write_indexes(folder: Path, method: Method, catalog: Encoding) -> SearchRecord:
    """For a large catalog, settle on the least effort that finds nearly all that exact search does."""
    if "sparse" in catalog.parts:
        SparseIndex.write(folder, catalog.parts["sparse"])
    known = np.flatnonzero(catalog.known)
    sample = np.random.default_rng(0).permutation(known)[:_SAMPLE_QUERIES]
    searcher = open_searcher(folder, method, catalog, None)
    exact = searcher.search_listed(sample, 10)
    record = SearchRecord(rates_all=searcher.rough_scores is not None)
    if len(exact.scores):
        record.usual_scores = np.percentile(exact.scores, range(101)).round(6).tolist()
    if len(known) <= limits.EXACT_UP_TO:
        return record
    if "dense" in catalog.parts and _can_cluster():
        from prodsim_core.search.clustered import ClusteredIndex

        ClusteredIndex.write(folder, catalog.parts["dense"], catalog.known)
    for effort in _EFFORTS:
        found = open_searcher(folder, method, catalog, effort).search_listed(sample, 10)
        record.effort, record.recall = effort, recall(found, exact)
        if record.recall >= _WANTED_RECALL:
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

"""Retrieve candidates, score them, rank them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prodsim_core.features.relistings import first_of_each
from prodsim_core.indexes.filters import Selection
from prodsim_core.indexes.index import Retriever, join, place_in_run
from prodsim_core.methods.contract import Method
from prodsim_core.vectors.encoding import Encoding, Pairs
from prodsim_core.vectors.postings import distinct

UNLISTED = -1


@dataclass(frozen=True)
class Neighbours:
    """One entry a match, by query and then best first. A query that has no vector has no entries."""

    query_rows: np.ndarray
    """Positions among the queries that were asked."""
    rows: np.ndarray
    """Rows of the catalog."""
    scores: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Neighbours"]) -> "Neighbours":
        none = cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in (none, *parts)), strict=True)))

    @property
    def ranks(self) -> np.ndarray:
        return place_in_run(self.query_rows) + 1

    def take(self, which: np.ndarray | slice) -> "Neighbours":
        return Neighbours(self.query_rows[which], self.rows[which], self.scores[which])

    def between(self, first: int, end: int) -> "Neighbours":
        """Of the queries from `first` up to `end`."""
        return self.take(slice(*np.searchsorted(self.query_rows, [first, end])))

    def collapsed(self, title_groups: np.ndarray) -> "Neighbours":
        """For each query, the best listing of each title. `title_groups` are the catalog's."""
        return self.take(first_of_each(self.query_rows.astype(np.int64) << 32 | title_groups[self.rows]))


@dataclass(frozen=True)
class Searcher:
    method: Method
    catalog: Encoding
    retriever: Retriever

    def search(
        self, queries: Encoding, own_rows: np.ndarray, k: int, selection: Selection | None = None
    ) -> Neighbours:
        """`queries` come from `Method.as_queries`. A listed query's own row is never among its neighbours.

        Ties keep the catalog's order.
        """
        asked = np.flatnonzero(queries.known)
        wanted = min(max(k, self.method.pool) + 1, len(self.catalog))
        found = self.retriever.top(queries.take(asked), wanted, selection) if len(asked) else join([])
        codes = distinct(asked[found.query_rows] * len(self.catalog) + found.rows)
        query_rows, rows = np.divmod(codes, len(self.catalog))
        others = rows != own_rows[query_rows]
        pairs = Pairs(queries, query_rows[others], self.catalog, rows[others])
        scores = self.method.score(pairs) if len(pairs) else np.empty(0, dtype=np.float32)
        order = best_first(pairs.query_rows, scores)
        ranked = Neighbours(pairs.query_rows, pairs.candidate_rows, scores).take(order)
        return ranked.take(ranked.ranks <= k)

    def search_listed(self, rows: np.ndarray, k: int, selection: Selection | None = None) -> Neighbours:
        return self.search(self.method.as_queries(self.catalog.take(rows)), rows, k, selection)


def best_first(query_rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """By query and then by falling score; ties keep their places. One sort of integers is quickest."""
    bits = (scores.astype(np.float32) + np.float32(0)).view(np.int32).astype(np.int64)
    rising = np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)
    return np.argsort((query_rows.astype(np.int64) << 32) - rising, kind="stable")

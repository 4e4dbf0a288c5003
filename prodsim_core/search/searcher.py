"""Retrieve candidates, score them, rank them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from prodsim_core.features.relistings import first_of_each
from prodsim_core.methods.contract import Method, RoughScores
from prodsim_core.search.filters import Selection
from prodsim_core.search.index import Candidates, Index, allowed_products, join, place_in_run
from prodsim_core.search.scan import scan
from prodsim_core.vectors.encoding import Encoding, Pairs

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

    def collapsed(self, title_groups: np.ndarray) -> "Neighbours":
        """For each query, the best listing of each title. `title_groups` are the catalog's."""
        return self.take(first_of_each(self.query_rows.astype(np.int64) << 32 | title_groups[self.rows]))


@dataclass(frozen=True)
class Searcher:
    method: Method
    catalog: Encoding
    indexes: Mapping[str, Index]
    """By the part of the encoding that each one searches."""
    rough_scores: RoughScores | None = None
    """Retrieves in place of the indexes."""

    def search(
        self, queries: Encoding, own_rows: np.ndarray, k: int, selection: Selection | None = None
    ) -> Neighbours:
        """`queries` come from `Method.as_queries`. A listed query's own row is never among its neighbours.

        Ties keep the catalog's order.
        """
        asked = np.flatnonzero(queries.known)
        found = self._retrieve(queries.take(asked), k, selection) if len(asked) else join([])
        distinct = np.unique(asked[found.query_rows] * len(self.catalog) + found.rows)
        query_rows, rows = np.divmod(distinct, len(self.catalog))
        others = rows != own_rows[query_rows]
        pairs = Pairs(queries, query_rows[others], self.catalog, rows[others])
        scores = self.method.score(pairs) if len(pairs) else np.empty(0, dtype=np.float32)
        order = np.lexsort((-scores, pairs.query_rows))
        ranked = Neighbours(pairs.query_rows, pairs.candidate_rows, scores).take(order)
        return ranked.take(ranked.ranks <= k)

    def _retrieve(self, queries: Encoding, k: int, selection: Selection | None) -> Candidates:
        wanted = min(max(k, self.method.pool) + 1, len(self.catalog))
        if self.rough_scores:
            allowed = allowed_products(self.catalog.known, selection)
            return scan(self.rough_scores, queries, wanted, allowed)
        return join(
            [index.top(queries.parts[part], wanted, selection) for part, index in self.indexes.items()]
        )

    def search_listed(self, rows: np.ndarray, k: int, selection: Selection | None = None) -> Neighbours:
        return self.search(self.method.as_queries(self.catalog.take(rows)), rows, k, selection)

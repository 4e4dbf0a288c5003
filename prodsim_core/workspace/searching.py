"""The part of `Workspace` that finds neighbours."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from prodsim_core.querying.comparison import Comparison, compare
from prodsim_core.querying.outside import Products, every_row
from prodsim_core.querying.query import Query, listed_query, typed_query
from prodsim_core.querying.ranking import SearchOptions
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.search.filters import Filter
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.workspace.folder import WorkspaceFolder, method_names

if TYPE_CHECKING:
    pass


class Searching(WorkspaceFolder):
    def query(
        self, text: str | None = None, *, id: str | None = None, fields: Mapping[str, object] | None = None
    ) -> Query:
        """A listed product by its `id`, or a title with any other `fields`."""
        if id is not None and text is None and not fields:
            return listed_query(self.current, id)
        if id is None and text is not None:
            return typed_query(self.current, text, fields)
        raise ProdsimError("Give either a title, with any other fields, or the id of a listed product.")

    def similar(
        self,
        text: str | None = None,
        *,
        id: str | None = None,
        fields: Mapping[str, object] | None = None,
        methods: str | Sequence[str] = (),
        k: int = 10,
        filter: Filter | None = None,
        weights: Mapping[str, float] | None = None,
        collapse: bool = False,
        explain: bool = False,
    ) -> Comparison:
        """The neighbours of a title or a listed product, by each method; `.table` has them as rows."""
        build = self.current
        options = SearchOptions(k, filter or Filter(), weights or {}, collapse, explain)
        return compare(
            build,
            self.query(text, id=id, fields=fields),
            method_names(methods) or [build.default_method],
            options,
        )

    def neighbours(self, method: str | None = None, k: int = 10, progress: Progress = silent) -> pd.DataFrame:
        """For every product that the method can represent: `query_id, rank, id, score`."""
        build = self.current
        found = build.neighbours(method or build.default_method, k, progress=progress)
        ids = build.column("id").array
        return pd.DataFrame(
            {
                "query_id": ids.take(found.query_rows),
                "rank": found.ranks,
                "id": ids.take(found.rows),
                "score": found.scores.astype("float64").round(6),
            }
        )

    def encode(self, products: Products, method: str | None = None) -> Matrix:
        """A matrix with a row for each title or product: a NumPy array, or a sparse one for a method of words.

        A product that the method cannot represent gets a row of NaN, or an empty one if sparse.
        """
        build = self.current
        encoding = build.method(method or build.default_method).encode(every_row(build, products))
        if issparse(encoding.vectors):
            return encoding.vectors
        return np.where(encoding.known[:, None], encoding.vectors, np.float32("nan"))

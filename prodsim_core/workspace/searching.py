"""The part of `Workspace` that finds neighbours."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from prodsim_core.builds.build import Build
from prodsim_core.querying.bulk import Export, Lists, all_lists
from prodsim_core.querying.carrying import MOST_CHANGED, Carried, carry
from prodsim_core.querying.comparison import Comparison, compare
from prodsim_core.querying.outside import Products, every_row
from prodsim_core.querying.query import Query, listed_query, photo_query, require_photo_method, typed_query
from prodsim_core.querying.ranking import SearchOptions
from prodsim_core.querying.rules import Rules
from prodsim_core.runtime.cache import Cache
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.runtime.workers import workers_at
from prodsim_core.search.filters import Filter
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.workspace.folder import WorkspaceFolder, method_names
from prodsim_core.workspace.saved import SavedRules, SavedSynonyms


class Searching(WorkspaceFolder):
    def query(
        self,
        text: str | None = None,
        *,
        id: str | None = None,
        fields: Mapping[str, object] | None = None,
        photo: str | Path | bytes | None = None,
    ) -> Query:
        """A listed product by its `id`, a title with any other `fields`, or a `photo`: a file or its bytes."""
        if sum(given is not None for given in (text, id, photo)) != 1 or (fields and text is None):
            raise ProdsimError(
                "Give either a title, with any other fields, or the id of a listed product, or a photo."
            )
        if photo is not None:
            return photo_query(self.current, photo)
        return typed_query(self.current, text or "", fields) if id is None else listed_query(self.current, id)

    def similar(
        self,
        text: str | Query | None = None,
        *,
        id: str | None = None,
        fields: Mapping[str, object] | None = None,
        photo: str | Path | bytes | None = None,
        methods: str | Sequence[str] = (),
        k: int = 10,
        filter: Filter | None = None,
        rules: Rules | str | Sequence[str] | None = None,
        weights: Mapping[str, float] | None = None,
        collapse: bool = False,
        explain: bool = False,
    ) -> Comparison:
        """The neighbours of a shopper's words, a title, a listed product or a photo, by each method.

        `.table` has the rows. `rules` may name saved ones.
        """
        build = self.current
        query = text if isinstance(text, Query) else self.query(text, id=id, fields=fields, photo=photo)
        synonyms = () if query.listed else self.synonyms.all()
        options = SearchOptions(k, self._all_rules(rules, filter), weights or {}, collapse, explain, synonyms)
        default = require_photo_method(build) if query.is_photo else build.default_method
        return compare(build, query, method_names(methods) or [default], options)

    def lists(
        self,
        method: str | None = None,
        k: int = 10,
        progress: Progress = silent,
        *,
        filter: Filter | None = None,
        rules: Rules | str | Sequence[str] | None = None,
        since: str | None = None,
        ray_address: str | None = None,
    ) -> Lists:
        """Every product's neighbours, with their coverage. `since` names a build to give only what has changed."""
        build, kept_to = self.current, self._all_rules(rules, filter)
        name, cache = (
            method or build.default_method,
            Cache(self.folder / "cache" / "lists", 1, self.read_only),
        )
        earlier = self.open_build(since) if since else None
        if earlier and earlier.manifest.catalog.id != build.manifest.catalog.id:
            raise ProdsimError(f"The build {since} is of another catalog, '{earlier.manifest.catalog.name}'.")
        workers = workers_at(ray_address, self.folder, self._searches(len(build) // 4))

        def lists_of(one: Build) -> Lists:
            export = Export(one, name, k, kept_to)
            return all_lists(export, cache, lambda: self._carried(export, cache), workers, progress)

        before = lists_of(earlier) if earlier else None
        return lists_of(build).changed_since(before) if before else lists_of(build)

    def _carried(self, export: Export, cache: Cache) -> Carried | None:
        """From the last export before some small updates, if there are no rules and search is approximate."""
        build = earlier = export.build
        changed: list[str] = []
        while (
            build.manifest.methods[export.method].search.effort is not None
            and not export.rules.stated
            and earlier.manifest.updated_from in self._store.names()
            and len(changed := changed + earlier.changed_ids()) <= MOST_CHANGED * len(build)
        ):
            earlier = self.open_build(earlier.manifest.updated_from)
            if lists := replace(export, build=earlier).kept(cache):
                now, rows = build.rows_of(earlier.column("id")), np.unique(build.rows_of(changed))
                return carry(build, export.method, export.k, now, lists, rows[rows >= 0])
        return None

    def neighbours(
        self,
        method: str | None = None,
        k: int = 10,
        progress: Progress = silent,
        *,
        filter: Filter | None = None,
        rules: Rules | str | Sequence[str] | None = None,
        since: str | None = None,
    ) -> pd.DataFrame:
        """The table of `lists`: `query_id, rank, id, score`."""
        return self.lists(method, k, progress, filter=filter, rules=rules, since=since).table

    @property
    def rules(self) -> SavedRules:
        """The rules for lists that were saved for the catalog in use."""
        return SavedRules(self.folder, self.current, self.read_only)

    @property
    def synonyms(self) -> SavedSynonyms:
        """The team's synonyms for the catalog in use."""
        return SavedSynonyms(self.folder, self.current, self.read_only)

    def _all_rules(self, rules: Rules | str | Sequence[str] | None, filter: Filter | None) -> Rules:
        given = [rules] if isinstance(rules, str | Filter) else rules or ()
        each = [self.rules.get(one) if isinstance(one, str) else one for one in given]
        return reduce(Rules.combined, [*each, filter], Rules())

    def encode(self, products: Products, method: str | None = None) -> Matrix:
        """A matrix with a row for each title or product: a NumPy array, or a sparse one for a method of words.

        A product that the method cannot represent gets a row of NaN, or an empty one if sparse.
        """
        build = self.current
        encoding = build.method(method or build.default_method).encode(every_row(build, products))
        if issparse(encoding.vectors):
            return encoding.vectors
        return np.where(encoding.known[:, None], encoding.vectors, np.float32("nan"))

"""The part of `Workspace` that finds neighbours."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from prodsim_core.builds.build import Build
from prodsim_core.indexes.filters import Filter, as_text
from prodsim_core.runtime.cache import Cache
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.runtime.workers import workers_at
from prodsim_core.search.bulk import Export, Lists, all_lists
from prodsim_core.search.comparison import Comparison, compare
from prodsim_core.search.list_updates import MOST_CHANGED, Carried, carry
from prodsim_core.search.lists import check_weights
from prodsim_core.search.outside import Products, every_row
from prodsim_core.search.query import Query, listed_query, photo_query, require_photo_method, typed_query
from prodsim_core.search.rules import Rules
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.workspace.folder import WorkspaceFolder, method_names
from prodsim_core.workspace.saved import SavedRules
from prodsim_core.workspace.sent import SentLists
from prodsim_core.workspace.synonyms import SavedSynonyms

GivenRules: TypeAlias = Rules | str | Sequence[Rules | str] | None


class Searching(WorkspaceFolder):
    def query(
        self,
        text: str | None = None,
        *,
        id: str | int | None = None,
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
        return (
            typed_query(self.current, as_text(text), fields) if id is None else listed_query(self.current, id)
        )

    def similar(
        self,
        text: str | Query | None = None,
        *,
        id: str | int | None = None,
        fields: Mapping[str, object] | None = None,
        photo: str | Path | bytes | None = None,
        methods: str | Sequence[str] = (),
        k: int | None = None,
        filter: Filter | None = None,
        rules: GivenRules = None,
        weights: Mapping[str, float] | None = None,
        collapse: bool = False,
        explain: bool = False,
    ) -> Comparison:
        """The neighbours of a shopper's words, a title, a listed product or a photo, by each method.

        `.table` has the rows. `rules` may name saved ones; the other arguments add to them, or take their place.
        """
        query = text if isinstance(text, Query) else self.query(text, id=id, fields=fields, photo=photo)
        build, own = query.build, Rules(weights=weights or {}, collapse=collapse, k=k)
        kept_to = self._combined(build, [*_each(rules), filter, own])
        names = _methods(build, kept_to, method_names(methods), query.is_photo)
        return compare(build, query, names, kept_to, () if query.listed else self.synonyms.all(), explain)

    def lists(
        self,
        method: str | None = None,
        k: int | None = None,
        progress: Progress = silent,
        *,
        filter: Filter | None = None,
        rules: GivenRules = None,
        since: str | None = None,
        ray_address: str | None = None,
    ) -> Lists:
        """Every product's neighbours, with their coverage.

        `since` names a build, to give only what differs from the lists that were exported from it.
        """
        build = self.current
        kept_to = self._combined(build, [*_each(rules), filter, Rules(k=k)])
        name = _methods(build, kept_to, method_names(method))[0]
        cache = Cache(self.folder / "cache" / "lists", 2, self.read_only)
        workers = workers_at(ray_address, self.folder, self._searches(len(build) // 4))

        def lists_of(one: Build) -> Lists:
            export = Export(one, name, kept_to)
            return all_lists(export, cache, lambda: self._carried(export, cache), workers, progress)

        sent = SentLists(self.folder, build, self.read_only)
        feed = sorted(one for one in _each(rules) if isinstance(one, str)), method, k
        before, notes = sent.fingerprints(since, feed) if since else None, []
        if since and before is None:
            earlier = self.open_build(since)
            if earlier.manifest.catalog.id != build.manifest.catalog.id:
                raise ProdsimError(
                    f"The build {since} is of another catalog, '{earlier.manifest.catalog.name}'."
                )
            before = lists_of(earlier).fingerprints
            notes = [
                f"No export of the build {since} is on record, so its lists were made with today's rules."
            ]
        lists = lists_of(build)
        sent.record(feed, lists.fingerprints)
        return lists if before is None else replace(lists.changed_from(before), notes=[*lists.notes, *notes])

    def exported_builds(self) -> list[str]:
        """Those whose lists are on record, newest first. `since` can name one even after it is deleted."""
        return SentLists(self.folder, self.current, self.read_only).builds()

    def _carried(self, export: Export, cache: Cache) -> Carried | None:
        """From the last export before some small updates, if there are no rules and search is approximate."""
        build = earlier = export.build
        changed: list[str] = []
        while (
            build.manifest.methods[export.method].search.effort is not None
            and export.rules.stated.keys() <= {"method", "k", "collapse"}
            and earlier.manifest.updated_from in self._store.names()
            and len(changed := changed + earlier.changed_ids()) <= MOST_CHANGED * len(build)
        ):
            earlier = self.open_build(earlier.manifest.updated_from)
            if lists := replace(export, build=earlier).kept(cache):
                now, rows = build.rows_of(earlier.column("id")), np.unique(build.rows_of(changed))
                return carry(build, export.method, export.rules.length, now, lists, rows[rows >= 0])
        return None

    def neighbours(
        self,
        method: str | None = None,
        k: int | None = None,
        progress: Progress = silent,
        *,
        filter: Filter | None = None,
        rules: GivenRules = None,
        since: str | None = None,
    ) -> pd.DataFrame:
        """The table of `lists`: `query_id, rank, id, score`."""
        return self.lists(method, k, progress, filter=filter, rules=rules, since=since).table

    @property
    def rules(self) -> SavedRules:
        """The rules for lists that were saved for the catalog in use."""
        return self._feature(SavedRules, lambda build: (self.folder, build, self.read_only))

    @property
    def synonyms(self) -> SavedSynonyms:
        """The team's synonyms for the catalog in use."""
        return self._feature(SavedSynonyms, lambda build: (self.folder, build, self.read_only))

    def _combined(self, build: Build, parts: Sequence[Filter | str | None]) -> Rules:
        """An unknown brand or category is refused, except in saved rules, which must outlast an update."""
        rules = Rules()
        for part in parts:
            if isinstance(part, Filter):
                part.select(build.facets)
            rules = rules.combined(self.rules.get(part) if isinstance(part, str) else part)
        return rules

    def encode(self, products: Products, method: str | None = None) -> Matrix:
        """A matrix with a row for each title or product: a NumPy array, or a sparse one for a method of words.

        A product that the method cannot represent gets a row of NaN, or an empty one if sparse.
        """
        build = self.current
        encoding = build.method(method or build.default_method).encode(every_row(build, products))
        if issparse(encoding.vectors):
            return encoding.vectors
        return np.where(encoding.known[:, None], encoding.vectors, np.float32("nan"))


def _each(rules: GivenRules) -> Sequence[Rules | str]:
    return [rules] if isinstance(rules, str | Filter) else rules or ()


def _methods(build: Build, rules: Rules, asked: list[str], for_photo: bool = False) -> list[str]:
    """Those asked for, or else the rules' own, or else the build's."""
    own = [rules.method] if rules.method else []
    if for_photo and not asked:
        asked = [rules.method if rules.method in build.photo_methods else require_photo_method(build)]
    names = asked or own or [build.default_method]
    check_weights(build, rules, [*names, *own])
    return names

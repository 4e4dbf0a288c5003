"""A feed's export: every product's list, or those that changed since an earlier export."""

from dataclasses import replace

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.builds.store import BuildStore
from prodsim_core.runtime.cache import Cache
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress
from prodsim_core.runtime.workers import Workers
from prodsim_core.search.bulk import Export, Lists, all_lists
from prodsim_core.search.list_updates import MOST_CHANGED, Carried, carry
from prodsim_core.search.sent import SentLists


def export_feed(
    store: BuildStore, export: Export, feed: object, since: str | None, workers: Workers, progress: Progress
) -> Lists:
    """`feed` is whatever JSON names this export."""
    build, cache = export.build, Cache(store.folder / "cache" / "lists", 2, store.read_only)

    def lists_of(one: Build) -> Lists:
        own = replace(export, build=one)
        return all_lists(own, cache, lambda: _carried(store, own, cache), workers, progress)

    sent = SentLists(store.folder, build, store.read_only)
    before, notes = sent.fingerprints(since, feed) if since else None, []
    if since and before is None:
        earlier = store.up_to_date(store.require(since))
        if earlier.manifest.catalog.id != build.manifest.catalog.id:
            raise ProdsimError(f"The build {since} is of another catalog, '{earlier.manifest.catalog.name}'.")
        before = lists_of(earlier).fingerprints
        notes = [f"No export of the build {since} is on record, so its lists were made with today's rules."]
    lists = lists_of(build)
    sent.record(feed, lists.fingerprints)
    return lists if before is None else replace(lists.changed_from(before), notes=[*lists.notes, *notes])


def _carried(store: BuildStore, export: Export, cache: Cache) -> Carried | None:
    """From the last export before some small updates, if there are no rules and search is approximate."""
    build = earlier = export.build
    changed: list[str] = []
    while (
        build.manifest.methods[export.method].search.effort is not None
        and export.rules.stated.keys() <= {"method", "k", "collapse"}
        and earlier.manifest.updated_from in store.names()
        and len(changed := changed + earlier.rows_file("changed")["id"].tolist()) <= MOST_CHANGED * len(build)
    ):
        earlier = store.up_to_date(earlier.manifest.updated_from)
        if lists := replace(export, build=earlier).kept(cache):
            now, rows = build.rows_of(earlier.column("id")), np.unique(build.rows_of(changed))
            return carry(build, export.method, export.rules.length, now, lists, rows[rows >= 0])
    return None

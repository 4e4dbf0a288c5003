"""The worker's side: from a build to an answer."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.insights.categories import find_wrong_categories
from prodsim_core.insights.contradictions import find_contradictions
from prodsim_core.insights.disagreement import compare_methods
from prodsim_core.insights.duplicates import find_duplicates
from prodsim_core.insights.findings import FindingKind, with_keys
from prodsim_core.insights.updates import carried_findings, unchanged_rows
from prodsim_core.prices.slips import odd_prices
from prodsim_core.runtime.cache import CacheEntry, Result
from prodsim_core.runtime.progress import Progress
from prodsim_core.runtime.workers import workers_at

_FILED_BY = {"title", "description", "brand", "category"}


def answer(
    build_folder: str,
    inquiry: list[str],
    progress: Progress,
    ray_address: str | None = None,
    earlier: tuple[str, dict[str, str]] | None = None,
) -> Result:
    """`earlier` is the folder of a build that was updated to this one, and the cache entry of its answer."""
    build, (kind, *methods) = Build(Path(build_folder)), inquiry
    if kind == "disagreement":
        return compare_methods(build, progress, *methods)
    found = CacheEntry.received(earlier[1]).load() if earlier else None
    before = (Build(Path(earlier[0])), found) if earlier and found else None
    if kind == "duplicates":
        workers = workers_at(ray_address, build.folder.parent.parent, len(build))
        return find_duplicates(build, progress, workers, before)

    def find(rows: np.ndarray) -> Result:
        if kind == "categories":
            return find_wrong_categories(build, rows, progress)
        return Result(odd_prices(build, rows, progress), {"notes": []})

    if kind == "contradictions":
        result = find_contradictions(build, progress)
    elif before:
        ignored = set(build.table.columns) - _FILED_BY if kind == "categories" else ()
        result = carried_findings(build, before[1], unchanged_rows(before[0], build, ignored), find)
    else:
        result = find(np.arange(len(build)))
    return replace(result, table=with_keys(cast(FindingKind, kind), result.table))

"""The worker's side: from a build to an answer."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.insights.categories import find_wrong_categories
from prodsim_core.insights.disagreement import compare_methods
from prodsim_core.insights.duplicates import find_duplicates
from prodsim_core.insights.findings import Kind, with_keys
from prodsim_core.runtime.cache import Result
from prodsim_core.runtime.progress import Progress

_MOST_ODD_PRICES = 1_000


def answer(build_folder: str, question: list[str], progress: Progress) -> Result:
    build, (kind, *methods) = Build(Path(build_folder)), question
    if kind == "disagreement":
        return compare_methods(build, progress, *methods)
    finders = {"duplicates": find_duplicates, "categories": find_wrong_categories, "prices": _find_odd_prices}
    result = finders[kind](build, progress)
    return replace(result, table=with_keys(cast(Kind, kind), result.table))


def _find_odd_prices(build: Build, progress: Progress) -> Result:
    from prodsim_core.prices.estimator import Prices

    progress("Comparing prices", 0.0)
    found = Prices(build).outliers(_MOST_ODD_PRICES).drop(columns="image")
    notes = [f"The {_MOST_ODD_PRICES:,} furthest are listed."] if len(found) == _MOST_ODD_PRICES else []
    return Result(
        found.assign(score=np.maximum(found["ratio"], 1 / found["ratio"]).round(2)), {"notes": notes}
    )

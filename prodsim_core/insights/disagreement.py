"""How many of a product's nearest neighbours two methods share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.notebook import table_html
from prodsim_core.insights.sample import MOST_SEARCHED, at_most, search_from
from prodsim_core.runtime.cache import Result
from prodsim_core.runtime.progress import Progress

NEIGHBOURS = 10
_SAMPLE = 5_000


@dataclass(frozen=True, eq=False)
class Disagreement:
    """How far two methods agree on each product's k nearest."""

    methods: tuple[str, str]
    k: int
    products: pd.DataFrame
    """Worst first: the product, `shared` (of k), and each method's nearest title in `first` and `second`."""
    notes: list[str]

    def of_category(self, category: str | None) -> pd.DataFrame:
        return self.products if category is None else self.products[self.products["category"] == category]

    def histogram(self, category: str | None = None) -> list[int]:
        """How many products share 0, 1, ... k neighbours."""
        counts: list[int] = np.bincount(self.of_category(category)["shared"], minlength=self.k + 1).tolist()
        return counts

    @cached_property
    def by_category(self) -> pd.DataFrame:
        """`category, products, shared` (the mean), worst first; a few products alone do not put one on top."""
        filed = self.products[self.products["category"] != ""]
        means = filed.groupby("category")["shared"].agg(products="size", shared="mean").reset_index()
        steadied = (means["shared"] * means["products"] + 10 * filed["shared"].mean()) / (
            means["products"] + 10
        )
        return means.iloc[steadied.argsort()].reset_index(drop=True).round(2)

    def _repr_html_(self) -> str:
        return table_html(self.products.drop(columns="row"), *self.notes)


def compare_methods(build: Build, progress: Progress, first: str, second: str) -> Result:
    known = np.flatnonzero(build.encoding(first).known & build.encoding(second).known)
    rows = known if len(known) <= MOST_SEARCHED else at_most(known, _SAMPLE)
    k = min(NEIGHBOURS, len(build) - 1)
    pairs, nearest, sureness = [], {}, np.full(len(rows), 100.0)
    for column, method in ("first", first), ("second", second):
        found = search_from(build, method, rows, k, progress)
        pairs.append(found.query_rows * len(build) + found.rows)
        best = found.take(found.ranks == 1)
        titles = build.column("title").take(best.rows).set_axis(best.query_rows)
        nearest[column] = titles.reindex(range(len(rows)), fill_value="")
        percentiles = np.zeros(len(rows))
        percentiles[best.query_rows] = build.manifest.methods[method].search.percentile(best.scores)
        sureness = np.minimum(sureness, percentiles)
    shared = np.bincount(np.intersect1d(*pairs) // len(build), minlength=len(rows))
    # Where both methods are sure and still share nothing, there is most to learn.
    products = build.short_rows(rows).assign(shared=shared, **nearest).iloc[np.lexsort((-sureness, shared))]
    notes = []
    if len(rows) < len(known):
        notes.append(f"Measured on {len(rows):,} of {len(known):,} products, drawn at random.")
    if unknown := len(build) - len(known):
        notes.append(f"{unknown:,} products are left out, as one of the methods cannot represent them.")
    return Result(products, {"k": k, "notes": notes})

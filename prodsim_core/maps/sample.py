"""Which products a map shows. Every method gets the same ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.maps.naming import word_counts
from prodsim_core.search.filters import find_category
from prodsim_core.vectors.encoding import Matrix, unit_rows

MOST_SHOWN = 20_000
_DEFAULT_CATEGORIES = 5
_FEWEST_BY_DEFAULT = 200


@dataclass(frozen=True, eq=False)
class Sample:
    categories: tuple[str, ...]
    """Empty for the whole catalog."""
    products: pd.DataFrame
    """`row, id, title, brand, category, price, image`, in the catalog's order."""
    out_of: int

    def covers(self, category: str) -> bool:
        branches = (f"{chosen}{CATEGORY_SEPARATOR}" for chosen in self.categories)
        return not self.categories or f"{category}{CATEGORY_SEPARATOR}".startswith(tuple(branches))

    @cached_property
    def word_counts(self) -> Counter[str]:
        return word_counts(self.products["title"].tolist())


def draw_sample(build: Build, categories: Sequence[str], most: int = MOST_SHOWN) -> Sample:
    """Each product of these categories has the same chance."""
    facets = build.facets
    paths = tuple(find_category(facets, category) for category in categories)
    rows = np.arange(len(build))
    if paths:
        rows = rows[np.isin(facets.category, [code for path in paths for code in facets.branches[path]])]
    out_of = len(rows)
    if out_of > most:
        rows = np.sort(np.random.default_rng(seed_of(build)).choice(rows, most, replace=False))
    return Sample(paths, build.short_rows(rows).assign(image=build.column("image").array.take(rows)), out_of)


def vectors_of(build: Build, sample: Sample, method: str) -> tuple[pd.DataFrame, Matrix]:
    """The sample's products that the method can represent, and their vectors at length 1."""
    encoding = build.encoding(method)
    products = sample.products[encoding.known[sample.products["row"].to_numpy()]]
    return products, unit_rows(encoding.take(products["row"].to_numpy()).vectors)


def well_filled_categories(build: Build) -> tuple[str, ...]:
    """Five large ones, from different branches if possible; none where the whole catalog is the better picture."""
    facets = build.facets
    counts = zip(facets.categories, np.bincount(facets.category).tolist(), strict=True)
    sizes = {path: count for path, count in counts if len(facets.branches.get(path, ())) == 1}
    if len(sizes) <= _DEFAULT_CATEGORIES:
        return ()
    enough = list(sizes.values())[_DEFAULT_CATEGORIES - 1] / 2
    chosen: list[str] = []
    for depth in (1, 2, 3):
        for path in (path for path, size in sizes.items() if size >= enough):
            if len(chosen) < _DEFAULT_CATEGORIES and all(
                branch(path, depth) != branch(c, depth) for c in chosen
            ):
                chosen.append(path)
    return tuple(chosen) if sum(sizes[path] for path in chosen) >= _FEWEST_BY_DEFAULT else ()


def branch(path: str, depth: int) -> str:
    """A category's first levels."""
    return CATEGORY_SEPARATOR.join(path.split(CATEGORY_SEPARATOR, 2)[:depth])


def seed_of(build: Build) -> int:
    return int(build.manifest.settings.get("seed", 0))

"""Which products a map shows. Every method gets the same ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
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
    """`row, id, title, brand, category, price`, in the catalog's order."""
    out_of: int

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
    # Single columns, as `Build.take` would read a large catalog's every description.
    products = {
        "row": rows,
        "id": build.column("id").array.take(rows),
        "title": build.column("title").array.take(rows),
        "brand": pd.array(facets.brands, dtype="str").take(facets.brand[rows]),
        "category": pd.array(facets.categories, dtype="str").take(facets.category[rows]),
        "price": facets.price[rows],
    }
    return Sample(paths, pd.DataFrame(products), out_of)


def vectors_of(build: Build, sample: Sample, method: str) -> tuple[pd.DataFrame, Matrix]:
    """The sample's products that the method can represent, and their vectors at length 1."""
    encoding = build.encoding(method)
    products = sample.products[encoding.known[sample.products["row"].to_numpy()]]
    return products, unit_rows(encoding.vectors[products["row"].to_numpy()])


def well_filled_categories(build: Build) -> tuple[str, ...]:
    """The five largest; none where the whole catalog makes the better picture."""
    facets = build.facets
    leaves = [code for code, path in enumerate(facets.categories) if facets.branches.get(path) == [code]]
    largest = leaves[:_DEFAULT_CATEGORIES]
    if len(leaves) <= _DEFAULT_CATEGORIES or np.isin(facets.category, largest).sum() < _FEWEST_BY_DEFAULT:
        return ()
    return tuple(facets.categories[code] for code in largest)


def seed_of(build: Build) -> int:
    return int(build.manifest.settings.get("seed", 0))

"""Which products to show to a room."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.maps.scope import well_filled_categories
from prodsim_core.runtime.resources import ASSETS

_TITLES_READ = 20_000
_AWKWARD_SHARE = 0.15
_AWKWARD, _UNWANTED = 10, 100


@dataclass(frozen=True)
class Audience:
    build: Build
    categories: Sequence[str] = ()
    """The presenter's choice; none means any."""
    passed_over: Sequence[str] = ()
    """Titles that the presenter does not want as examples."""

    def objections_to_showing(self, products: pd.DataFrame) -> np.ndarray:
        """By `title` and `category`; 0 for none. It is a cost and no ban, as a shop may sell nothing else."""
        in_awkward_place = products["category"].isin(_awkward_categories(self.build)) & ~self._are_chosen(
            products
        )
        return _AWKWARD * (in_awkward_place | products["title"].map(_is_awkward).astype(bool)).to_numpy(
            dtype=int
        )

    def objections_to_asking(self, products: pd.DataFrame) -> np.ndarray:
        """To these products as an example's query."""
        elsewhere = ~self._are_chosen(products) & bool(self.categories)
        unwanted = (elsewhere | products["title"].isin(self.passed_over)).to_numpy(dtype=int)
        return np.asarray(_UNWANTED * unwanted + self.objections_to_showing(products))

    @property
    def map_categories(self) -> Sequence[str]:
        return self.categories or well_filled_categories(self.build.facets, _awkward_categories(self.build))

    def _are_chosen(self, products: pd.DataFrame) -> pd.Series:
        branches = tuple(chosen + CATEGORY_SEPARATOR for chosen in self.categories)
        return (
            products["category"]
            .map(lambda path: (path + CATEGORY_SEPARATOR).startswith(branches))
            .astype(bool)
        )


def _is_awkward(text: str) -> bool:
    return bool(_awkward_words().search(text.casefold()))


@cache
def _awkward_words() -> re.Pattern[str]:
    lines = (ASSETS / "awkward_words.txt").read_text(encoding="utf-8").splitlines()
    words = [word.replace("*", r"\w*") for line in lines if line[0] != "#" for word in line.split(", ")]
    return re.compile(rf"\b(?:{'|'.join(words)})\b")


@lru_cache(1)
def _awkward_categories(build: Build) -> frozenset[str]:
    """By their names, or by their titles: many a listing there gives only a brand and a size."""
    paths, rows = build.facets.categories, np.arange(0, len(build), len(build) // _TITLES_READ + 1)
    codes, marked = build.facets.category[rows], list(map(_is_awkward, build.column("title").take(rows)))
    common = np.bincount(codes, marked, len(paths)) > _AWKWARD_SHARE * np.bincount(
        codes, minlength=len(paths)
    )
    return frozenset(
        path for path, often in zip(paths, common, strict=True) if path and (often or _is_awkward(path))
    )

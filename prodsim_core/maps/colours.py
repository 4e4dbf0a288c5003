"""Which colour each product gets. It is the same on every method's map."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.schema import CATEGORY_LEVELS, CATEGORY_SEPARATOR, other_columns
from prodsim_core.indexes.facets import Facets
from prodsim_core.indexes.filters import find_category
from prodsim_core.maps.scope import branch
from prodsim_core.runtime.errors import unknown_choice

# Okabe and Ito's colours, then three of Paul Tol's; ordered values take viridis without its extremes.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a7fd6", "#999933", "#a8386e")
_LOW_TO_HIGH = ("#5b3a9b", "#3b68a8", "#2590a0", "#2db27d", "#8ccb45", "#ecc417")
GREY, _MISSING, _BROWN = "#a3a7b5", "#6f7382", "#8c510a"
_ENOUGH_COLOURED = 0.8


@dataclass(frozen=True)
class Shade:
    name: str
    colour: str
    muted: bool = False


@dataclass(frozen=True, eq=False)
class Colouring:
    shades: list[Shade]
    codes: np.ndarray
    """For each of the build's products, a place in `shades`."""

    def against_grey(self) -> "Colouring":
        """For products that must stand out from a grey backdrop."""
        return Colouring([Shade(one.name, _BROWN) if one.muted else one for one in self.shades], self.codes)


def colour_choices(build: Build) -> dict[str, str]:
    """What a map can be coloured by -> its plain name."""
    facets = build.facets
    depth = max(len(path.split(CATEGORY_SEPARATOR, 2)) if path else 0 for path in facets.categories)
    choices = {"category": "Category"} if depth else {}
    if depth > 1:
        choices |= {name: f"Category level {name[-1]}" for name in CATEGORY_LEVELS[:depth]}
    if any(facets.brands):
        choices["brand"] = "Brand"
    if facets.has_prices:
        choices["price"] = "Price"
    return choices | {name: name for name in other_columns(build.table.columns)}


def colour_by(
    build: Build, rows: np.ndarray, column: str, categories: Sequence[str] = (), within: str = ""
) -> Colouring:
    """The values that are commonest among `rows` get the colours.

    Plain "category" stands for the chosen `categories`, or for the level that the palette can show. Under the branch
    `within`, it stands for that branch's parts.
    """
    facets = build.facets
    if column != "category" and column not in (choices := colour_choices(build)):
        raise unknown_choice("column to colour by", column, choices)
    if column == "brand":
        return _by_name(pd.Series(facets.brands), facets.brand, rows)
    if column == "category" or column in CATEGORY_LEVELS:
        paths = pd.Series(facets.categories)
        if column != "category":
            return _by_name(_short_names(_level(paths, int(column[-1]))), facets.category, rows)
        counts = pd.Series(np.bincount(facets.category[rows], minlength=len(paths)))
        if within:
            paths = paths.where(paths.index.isin(facets.branches[within]), "")
            return _by_name(_short_names(_best_level(paths, counts)), facets.category, rows, "Elsewhere")
        chosen = paths.copy()
        for path in sorted((find_category(facets, category) for category in categories), key=len):
            chosen[facets.branches[path]] = path
        level = chosen if len(categories) > 1 else _best_level(paths, counts)
        return _by_name(_short_names(level.where(counts > 0, "")), facets.category, rows)
    if build.table.is_numeric(column):
        return _by_size(build.column(column).to_numpy(), rows)
    codes, names = pd.factorize(build.column(column))
    return _by_name(pd.Series(names), codes, rows)


def main_branch(facets: Facets, rows: np.ndarray) -> str:
    """The deepest category that holds most of these products and has several parts; "" if there is none."""
    counts = np.bincount(facets.category[rows], minlength=len(facets.categories))
    holding = (
        path
        for path, codes in facets.branches.items()
        if len(codes) > 1 and counts[codes].sum() > _ENOUGH_COLOURED * len(rows)
    )
    return max(holding, key=len, default="")


def _level(paths: pd.Series, depth: int) -> pd.Series:
    return paths.map(lambda path: branch(path, depth))


def _best_level(paths: pd.Series, counts: pd.Series) -> pd.Series:
    counts = counts.where(paths != "", 0)
    varied = [level for depth in (1, 2, 3) if (level := _level(paths, depth))[counts > 0].nunique() > 1]
    for level in reversed(varied):
        if counts.groupby(level).sum().nlargest(len(PALETTE)).sum() >= _ENOUGH_COLOURED * counts.sum():
            return level
    return varied[0] if varied else paths


def _short_names(paths: pd.Series) -> pd.Series:
    """The last level, with as many before it as it takes to tell the paths apart."""
    levels = {path: path.split(CATEGORY_SEPARATOR) for path in paths.unique()}
    endings = Counter(
        tuple(parts[-count:]) for parts in levels.values() for count in range(1, len(parts) + 1)
    )
    names = {}
    for path, parts in levels.items():
        count = next(
            (count for count in range(1, len(parts)) if endings[tuple(parts[-count:])] == 1), len(parts)
        )
        names[path] = " › ".join(parts[-count:])
    return paths.map(names)


def _by_name(names: pd.Series, codes: np.ndarray, rows: np.ndarray, blank: str = "Not given") -> Colouring:
    """`codes` gives each product a place in `names`, where a name may stand several times."""
    counts = pd.Series(np.bincount(codes[rows], minlength=len(names))).groupby(names).sum()
    ranked = counts[counts > 0].drop("", errors="ignore").sort_values(ascending=False, kind="stable").index
    shades = [Shade(str(name), colour) for name, colour in zip(ranked, PALETTE, strict=False)]
    places = ranked[: len(shades)].get_indexer(pd.Index(names))
    places = np.where(names == "", len(shades) + 1, np.where(places < 0, len(shades), places))
    rest = Shade(f"{len(ranked) - len(shades):,} more", GREY, muted=True)
    missing = Shade(blank, _MISSING, muted=True) if shades else Shade("Products", PALETTE[0])
    return Colouring([*shades, rest, missing], places.astype(np.int8)[codes])


def _by_size(values: np.ndarray, rows: np.ndarray) -> Colouring:
    """Bands with about as many products each, as a few high prices would wash out an even scale."""
    given = values[rows][np.isfinite(values[rows])]
    starts = np.unique(given)
    if len(starts) > len(_LOW_TO_HIGH):
        shares = np.linspace(0, 1, len(_LOW_TO_HIGH), endpoint=False)
        starts = np.unique(np.quantile(given, shares, method="lower"))
    colours = np.linspace(0, len(_LOW_TO_HIGH) - 1, len(starts)).round().astype(int)
    shades = []
    for (start, end), colour in zip(pairwise([*starts, np.inf]), colours, strict=True):
        name = " to ".join(f"{value:,.10g}" for value in np.unique([start, given[given < end].max()]))
        shades.append(Shade(name, _LOW_TO_HIGH[colour]))
    codes = np.where(np.isfinite(values), np.searchsorted(starts[1:], values, side="right"), len(shades))
    return Colouring([*shades, Shade("Not given", _MISSING, muted=True)], codes.astype(np.int8))

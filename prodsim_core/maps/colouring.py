"""Which colour each product of a sample gets. It is the same on every method's map."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.schema import CATEGORY_LEVELS, CATEGORY_SEPARATOR, STANDARD_COLUMNS
from prodsim_core.maps.sample import Sample, branch
from prodsim_core.runtime.errors import unknown_choice

# Okabe and Ito's colours, then three of Paul Tol's; ordered values take viridis without its extremes.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a7fd6", "#999933", "#a8386e")
_LOW_TO_HIGH = ("#5b3a9b", "#3b68a8", "#2590a0", "#2db27d", "#8ccb45", "#ecc417")
_REST, _MISSING = "#a3a7b5", "#6f7382"
_ENOUGH_COLOURED = 0.8


@dataclass(frozen=True)
class Shade:
    name: str
    colour: str
    members: np.ndarray
    """A mask over the sample."""
    muted: bool = False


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
    return choices | {name: name for name in build.table.columns if name not in STANDARD_COLUMNS}


def colour_by(build: Build, sample: Sample, column: str = "category") -> list[Shade]:
    """Plain "category" stands for the chosen categories, or for the level that the palette can show."""
    products = sample.products
    if column == "category":
        return _by_name(_short_names(_best_level(sample)))
    if column not in (choices := colour_choices(build)):
        raise unknown_choice("column to colour by", column, choices)
    if column in CATEGORY_LEVELS:
        return _by_name(_short_names(_level(products["category"], int(column[-1]))))
    values = products[column] if column in ("brand", "price") else build.column(column).take(products["row"])
    return _by_size(values.to_numpy()) if build.table.is_numeric(column) else _by_name(values)


def _level(paths: pd.Series, depth: int) -> pd.Series:
    return paths.map({path: branch(path, depth) for path in paths.unique()})


def _best_level(sample: Sample) -> pd.Series:
    paths = sample.products["category"]
    if len(sample.categories) > 1:
        chosen = paths
        for category in sorted(sample.categories, key=len):
            inside = (paths == category) | paths.str.startswith(category + CATEGORY_SEPARATOR)
            chosen = chosen.mask(inside, category)
        return chosen
    varied = [level for depth in (1, 2, 3) if (level := _level(paths, depth))[level != ""].nunique() > 1]
    for level in reversed(varied):
        if level.value_counts(normalize=True).head(len(PALETTE)).sum() >= _ENOUGH_COLOURED:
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


def _by_name(values: pd.Series) -> list[Shade]:
    missing = (values == "").to_numpy()
    names = values[~missing].value_counts().index
    shades = [
        Shade(str(name), colour, (values == name).to_numpy())
        for name, colour in zip(names, PALETTE, strict=False)
    ]
    if not shades:
        return [Shade("Products", PALETTE[0], missing)]
    rest = ~missing & ~values.isin(names[: len(PALETTE)]).to_numpy()
    shades.append(Shade(f"{len(names) - len(PALETTE):,} more", _REST, rest, muted=True))
    return [shade for shade in (*shades, _not_given(missing)) if shade.members.any()]


def _by_size(values: np.ndarray) -> list[Shade]:
    """Bands with about as many products each, as a few high prices would wash out an even scale."""
    missing = ~np.isfinite(values)
    starts = np.unique(values[~missing])
    if len(starts) > len(_LOW_TO_HIGH):
        shares = np.linspace(0, 1, len(_LOW_TO_HIGH), endpoint=False)
        starts = np.unique(np.quantile(values[~missing], shares, method="lower"))
    colours = np.linspace(0, len(_LOW_TO_HIGH) - 1, len(starts)).round().astype(int)
    shades = []
    for (start, end), colour in zip(pairwise([*starts, np.inf]), colours, strict=True):
        members = (values >= start) & (values < end)
        name = " to ".join(f"{value:,.10g}" for value in np.unique([start, values[members].max()]))
        shades.append(Shade(name, _LOW_TO_HIGH[colour], members))
    return [*shades, _not_given(missing)] if missing.any() else shades


def _not_given(members: np.ndarray) -> Shade:
    return Shade("Not given", _MISSING, members, muted=True)

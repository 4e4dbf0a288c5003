"""A closer look: where one product lies, and what a selection holds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prodsim_core.indexes.filters import Filter
from prodsim_core.maps.names import distinctive_words, word_counts
from prodsim_core.maps.product_map import ProductMap
from prodsim_core.maps.scope import SAMPLE_SIZE, in_categories
from prodsim_core.search.query import Query

_PLACED_BY = 3
_TITLES_TO_COMPARE_WITH = 5_000


@dataclass(frozen=True)
class Placement:
    spot: tuple[float, float] | None
    """From 0 to 1 each way. None when the method cannot represent the query, or it is listed under another category."""
    neighbours: pd.DataFrame
    """The map's products that the method scores highest, best first, with their spots as `x` and `y`."""
    drawn: bool = False
    """Whether the query is one of the map's products. Any other is placed among its neighbours."""
    reason: str = ""
    missing_category: str = ""
    """Where the query, or else its closest product, is filed, if that is not on the map."""


@dataclass(frozen=True)
class SelectionSummary:
    count: int
    words: dict[str, int]
    """Those that set the selection apart, with the number of titles that have them: above 20,000, an estimate."""
    brands: dict[str, int]
    categories: dict[str, int]
    prices: dict[str, float]
    """Lowest, median and highest; empty without prices."""


def place_on_map(shown: ProductMap, query: Query, k: int = 10) -> Placement:
    build, method, categories = shown.build, shown.spec.method, shown.spec.categories
    searcher, own_row, nothing = build.searcher(method), np.array([query.row]), pd.DataFrame()
    asked = searcher.method.as_queries(query.encode(build, method))
    if not asked.known[0]:
        return Placement(None, nothing, reason=f"Not on this map: {searcher.method.cannot_represent}.")
    missing = ""
    if categories:
        closest = own_row if query.listed else searcher.search(asked, own_row, 1).rows
        if not in_categories(build.facets, categories)[closest].all():
            missing = build.facets.categories[build.facets.category[closest[0]]]
            if query.listed:
                return Placement(None, nothing, False, "It is outside the categories on this map.", missing)
    selection = Filter(categories).select(build.facets)
    places = shown.places_of(searcher.search(asked, own_row, k, selection).rows)
    own = shown.places_of(own_row[own_row >= 0])
    spots = shown.spots.T[own if len(own) else places[:_PLACED_BY]]
    if not len(spots):
        reason = (
            "Nothing on this map resembles it." if shown.quality else "It is placed once the map is ready."
        )
        return Placement(None, nothing, False, reason, missing)
    # The mean of spots in different clusters would lie in neither; the most central spot lies in one.
    x, y = spots[np.linalg.norm(spots[:, None] - spots, axis=2).sum(axis=1).argmin()].tolist()
    neighbours = build.short_rows(shown.rows[places]).assign(
        x=shown.spots[0, places], y=shown.spots[1, places]
    )
    return Placement((x, y), neighbours, bool(len(own)), missing_category=missing)


def summarise_selection(shown: ProductMap, rows: np.ndarray) -> SelectionSummary:
    """`rows` are the build's."""
    facets, titles = shown.build.facets, shown.build.column("title")
    some = titles.take(np.random.default_rng(0).permutation(rows)[:SAMPLE_SIZE]).tolist()
    others = titles.take(shown.rows[:_TITLES_TO_COMPARE_WITH]).tolist()
    words = distinctive_words(some, word_counts(others), len(others), 10)
    prices = pd.Series(facets.price[rows]).dropna()
    return SelectionSummary(
        len(rows),
        {word: round(count * len(rows) / len(some)) for word, count in words.items()},
        _commonest(facets.brand[rows], facets.brands),
        _commonest(facets.category[rows], facets.categories),
        {"lowest": prices.min(), "median": prices.median(), "highest": prices.max()} if len(prices) else {},
    )


def _commonest(codes: np.ndarray, names: list[str]) -> dict[str, int]:
    counts = pd.Series(np.bincount(codes, minlength=len(names)), names).drop("", errors="ignore")
    return {str(name): int(count) for name, count in counts[counts > 0].nlargest(4).items()}

"""A closer look: where one product lies, and what a selection holds."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from prodsim_core.builds.build import Build
from prodsim_core.maps.naming import distinctive_words
from prodsim_core.maps.product_map import ProductMap
from prodsim_core.maps.sample import Sample
from prodsim_core.methods.contract import score_known
from prodsim_core.querying.query import Query
from prodsim_core.search.searcher import Searcher
from prodsim_core.vectors.encoding import Encoding, Pairs

_PLACED_BY = 3
_CANDIDATES = 50


@dataclass(frozen=True)
class Placement:
    position: tuple[float, float] | None
    """None when the method cannot represent the query, or it belongs to a category that is not on the map."""
    neighbours: pd.DataFrame
    """The map's points that the method scores highest, best first."""
    drawn: bool = False
    """Whether the query is one of the map's points. Any other is placed among its neighbours."""
    reason: str = ""
    missing_category: str = ""


@dataclass(frozen=True)
class SelectionSummary:
    products: pd.DataFrame
    words: dict[str, int]
    """Those that set the selection apart from the rest of the map, with the number of titles that have them."""
    brands: dict[str, int]
    categories: dict[str, int]
    prices: dict[str, float]
    """Lowest, median and highest; empty without prices."""


def place_on_map(build: Build, shown: ProductMap, query: Query, k: int = 10) -> Placement:
    points, searcher = shown.points, build.searcher(shown.spec.method)
    asked, own_row = searcher.method.as_queries(query.encode(build, shown.spec.method)), np.array([query.row])
    if not asked.known[0]:
        return Placement(None, points[:0], reason=f"Not on this map: {searcher.method.cannot_represent}.")
    rows = points["row"].to_numpy()
    if query.row not in rows and shown.sample.categories:
        closest = own_row if query.listed else searcher.search(asked, own_row, 1).rows
        for code in build.facets.category[closest]:
            if not shown.sample.covers(category := build.facets.categories[code]):
                subject = "It" if query.listed else "Its closest product"
                reason = f"{subject} is outside the categories on this map."
                return Placement(None, points[:0], reason=reason, missing_category=category)
    neighbours = points.iloc[_nearest_among(searcher, asked, rows, query.row)[:k]]
    own = points[rows == query.row]
    spots = (own if len(own) else neighbours.head(_PLACED_BY))[["x", "y"]].to_numpy()
    if not len(spots):
        return Placement(None, neighbours, reason="Nothing on this map resembles it.")
    # The mean of spots in different clusters would lie in neither; the most central spot lies in one.
    x, y = spots[np.linalg.norm(spots[:, None] - spots, axis=2).sum(axis=1).argmin()]
    return Placement((float(x), float(y)), neighbours, drawn=bool(len(own)))


def summarise_selection(sample: Sample, ids: Collection[str]) -> SelectionSummary:
    products = (
        sample.products[sample.products["id"].isin(ids)].drop(columns=["row", "image"]).reset_index(drop=True)
    )
    prices = products["price"].dropna()
    return SelectionSummary(
        products,
        distinctive_words(products["title"].tolist(), sample.word_counts, len(sample.products), 10),
        _commonest(products["brand"]),
        _commonest(products["category"]),
        {"lowest": prices.min(), "median": prices.median(), "highest": prices.max()} if len(prices) else {},
    )


def _nearest_among(searcher: Searcher, asked: Encoding, rows: np.ndarray, own_row: int) -> np.ndarray:
    """Places in `rows`, best first. The indexes filter by category, not by a sample, so this is a plain scan."""
    found = []
    for part in searcher.catalog.parts.keys() & {"dense", "sparse"}:
        dots = searcher.catalog.parts[part][rows] @ asked.parts[part].T
        dots = (dots.toarray() if issparse(dots) else dots).ravel()
        best = np.argsort(-dots, kind="stable")[:_CANDIDATES]
        found.append(best[(dots[best] != 0) & (rows[best] != own_row)])
    places = np.unique(np.concatenate(found))
    scores = score_known(searcher.method, Pairs(asked, np.zeros_like(places), searcher.catalog, rows[places]))
    return places[np.argsort(-scores, kind="stable")]


def _commonest(values: pd.Series) -> dict[str, int]:
    return {str(name): int(count) for name, count in values[values != ""].value_counts().head(4).items()}

"""Price estimates for listed and new products, and the listings priced furthest from their comparables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.schema import as_products
from prodsim_core.prices.comparables import Comparables, PricedNeighbours
from prodsim_core.prices.model import EXPECTED, FEWEST_PRICES, PriceModel, expected_by
from prodsim_core.querying.query import Query
from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.search.filters import Filter
from prodsim_core.search.searcher import UNLISTED

_AT_ONCE = 4_000
_IDS_SHOWN = 5
_SHORTLIST = 2
# The ridge must see at least this share of an outlier's gap in log price.
_RIDGE_SHARE = 0.6
_SIDES = {"both": np.abs, "high": np.positive, "low": np.negative}
AMOUNTS = ["estimate", "low", "high"]


@dataclass(frozen=True)
class Estimate:
    """What one product is worth, and the listings that say so."""

    estimate: float
    """NaN, like the range, for a listing that has no comparables."""
    low: float
    high: float
    """Eight in ten prices fall between low and high."""
    comparables: pd.DataFrame
    """Weightiest first: `row`, `score`, `weight` and the clean table's columns."""


def own_rows_of(build: Build, products: pd.DataFrame) -> np.ndarray:
    """A product is the listed one when id and title both agree: two files may each count their ids from 0."""
    rows = build.rows_of(products["id"].tolist())
    listed = np.flatnonzero(rows >= 0)
    if len(listed):
        differs = build.column("title").array.take(rows[listed]) != products["title"].array.take(listed)
        rows[listed[differs]] = UNLISTED
    return rows


class Prices:
    """A build's price estimates."""

    def __init__(self, build: Build) -> None:
        self.build = build
        self.folder = build.folder / "prices"
        self._outliers: dict[object, pd.DataFrame] = {}

    @cached_property
    def reason(self) -> str:
        """Why this build gives no estimates; "" when it does."""
        priced = np.count_nonzero(self.build.facets.price > 0)
        if not priced:
            return "This catalog has no prices to estimate from."
        if (self.folder / EXPECTED).exists():
            return ""
        return (
            f"Estimates need {FEWEST_PRICES} priced products with different titles when the catalog is built. "
            f"It now has {priced:,} prices. Build again once there are enough."
        )

    @cached_property
    def _model(self) -> PriceModel:
        if self.reason:
            raise ProdsimError(self.reason)
        with self.build.reading("prices") as folder:
            return PriceModel.load(folder)

    def estimate(self, query: Query) -> Estimate:
        """For a listed product or a typed one. Its own price is never used."""
        amounts, found = self._estimate(query.products, np.array([query.row]))
        weights = found.weights(self._model.emphasis)[0]
        order = np.argsort(-weights, kind="stable")[: found.found[0]]
        rows = found.rows[0, order]
        comparables = self.build.take(rows).assign(
            row=rows, score=found.scores[0, order], weight=weights[order]
        )
        estimate, low, high = amounts[0].tolist()
        return Estimate(estimate, low, high, comparables)

    def table(self, products: pd.DataFrame, progress: Progress = silent) -> pd.DataFrame:
        """One row a product: `id, estimate, low, high, title, price, listed, comparables`.

        The price is the one given, if any, which no estimate uses. `comparables` has the weightiest ones' ids.
        """
        emphasis, products = self._model.emphasis, as_products(products)
        own_rows, ids = own_rows_of(self.build, products), self.build.column("id").array
        amounts, behind = np.empty((len(products), 3)), []
        for start in range(0, len(products), _AT_ONCE):
            progress("Estimating prices", start / len(products))
            chunk = slice(start, start + _AT_ONCE)
            amounts[chunk], found = self._estimate(products.iloc[chunk], own_rows[chunk])
            weightiest = np.argsort(-found.weights(emphasis), axis=1, kind="stable")[:, :_IDS_SHOWN]
            rows = np.take_along_axis(found.rows, weightiest, axis=1)
            names = ids.take(rows.ravel(), allow_fill=True, fill_value="").to_numpy().reshape(rows.shape)
            behind += [" | ".join(filter(None, of_product)) for of_product in names]
        progress("Estimating prices", 1)
        table = products[["id", "title", "price"]].assign(listed=own_rows >= 0, comparables=behind)
        table[AMOUNTS] = amounts
        return table[["id", *AMOUNTS, "title", "price", "listed", "comparables"]]

    def _estimate(self, products: pd.DataFrame, own_rows: np.ndarray) -> tuple[np.ndarray, Comparables]:
        model = self._model
        found = PricedNeighbours.search(self.build, products, own_rows).comparables(with_relistings=False)
        logs, new = model.of_listed(found), own_rows == UNLISTED
        if new.any():
            logs[new] = model.of_new(products[new], found.take(new))
        return np.expm1(logs).clip(min=0.01).round(2), found

    def outliers(
        self, limit: int = 50, side: Literal["both", "high", "low"] = "both", categories: Sequence[str] = ()
    ) -> pd.DataFrame:
        """Listings priced outside their range, furthest first.

        Only those that surprise the ridge too are looked at: that spares a search for every listing, and
        passes over a phone whose nearest titles happen to be phone cases.
        The columns are `row, id, title, brand, category, image, price, estimate, low, high, ratio`.
        """
        if side not in _SIDES:
            raise unknown_choice("side", side, _SIDES)
        key = (limit, side, tuple(categories))
        if key not in self._outliers:
            gaps = _SIDES[side](self._gaps)
            if selection := Filter(categories).select(self.build.facets, pd.Series()):
                gaps[~selection.mask] = 0
            suspects = np.flatnonzero(gaps > 0)
            rows = suspects[np.argsort(-gaps[suspects], kind="stable")[: _SHORTLIST * limit]]
            listings = self.build.take(rows)
            table = listings[["id", "title", "brand", "category", "image", "price"]].copy()
            table.insert(0, "row", rows)
            table[AMOUNTS] = self._estimate(listings, rows)[0] if len(rows) else np.empty((0, 3))
            table["ratio"] = table["price"] / table["estimate"]
            distance = _SIDES[side](np.log(table["ratio"]))
            outside = (table["price"] < table["low"]) | (table["price"] > table["high"])
            confirmed = gaps[rows] >= _RIDGE_SHARE * distance
            furthest = distance[outside & confirmed & (distance > 0)].nlargest(limit).index
            self._outliers[key] = table.loc[furthest].reset_index(drop=True)
        return self._outliers[key].copy()

    @cached_property
    def _gaps(self) -> np.ndarray:
        """Each listing's log price less what was expected of it; 0 without a price."""
        ridges, prices = self._model.ridges, self.build.facets.price
        with self.build.reading("prices") as folder:
            stored = pd.read_parquet(folder / EXPECTED)
        rows = self.build.rows_of(stored["id"].tolist())
        expected = np.full(len(self.build), np.nan)
        expected[rows[rows >= 0]] = stored["expected"][rows >= 0]
        added_since = np.flatnonzero(np.isnan(expected) & (prices > 0))
        expected[added_since] = expected_by(ridges, self.build, added_since)
        return np.where(prices > 0, np.log1p(prices.clip(min=0)) - expected, 0)

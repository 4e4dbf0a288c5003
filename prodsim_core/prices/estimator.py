"""Price estimates for listed and new products, and the listings priced furthest from their comparables."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal
from uuid import UUID

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.builds.manifest import TRAINING
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.cells.currencies import may_be_one
from prodsim_core.catalog.schema import as_products
from prodsim_core.indexes.filters import Filter
from prodsim_core.indexes.searcher import UNLISTED
from prodsim_core.prices.amounts import log_amounts
from prodsim_core.prices.anchor import SHOWN
from prodsim_core.prices.comparables import Comparables, PricedNeighbours
from prodsim_core.prices.model import FEWEST_PRICES, PriceModel
from prodsim_core.prices.ridges import folds_of
from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.runtime.files import discard_folder
from prodsim_core.runtime.jobs import Job
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.search.query import Query
from prodsim_core.vectors.postings import distinct

_AT_ONCE = 4_000
_SIDES = {"both": np.abs, "high": np.positive, "low": np.negative}
AMOUNTS = ["estimate", "low", "high"]


@dataclass(frozen=True)
class Estimate:
    """What one product is worth, and the listings that say so."""

    estimate: float
    """NaN, like the range, for a product that has no real comparables."""
    low: float
    high: float
    """Eight in ten prices fall between low and high."""
    comparables: pd.DataFrame
    """Weightiest first: `row`, `score`, `weight`, `scaled_price` (in the product's size) and the clean table."""


def own_rows_of(build: Build, products: pd.DataFrame) -> np.ndarray:
    """A product is the listed one when id and title both agree: two files may each count their ids from 0."""
    rows = build.rows_of(products["id"].tolist())
    listed = np.flatnonzero(rows >= 0)
    if len(listed):
        differs = build.column("title").array.take(rows[listed]) != products["title"].array.take(listed)
        rows[listed[differs]] = UNLISTED
    return rows


class Prices:
    """A build's price estimates. Their model is learnt when it is first needed, and kept in the workspace's cache."""

    def __init__(self, build: Build, read_only: bool = False) -> None:
        self.build = build
        workspace = build.folder.parent.parent
        with build.reading(TRAINING) as path:
            self._folder = workspace / "cache" / "prices" / UUID(path.read_text(encoding="ascii")).hex
        if not self._folder.exists() and (read_only or not os.access(workspace, os.W_OK)):
            self._scratch = tempfile.TemporaryDirectory(prefix="prodsim-", ignore_cleanup_errors=True)
            self._folder = Path(self._scratch.name, self._folder.name)
        self._model: PriceModel | None = None

    @cached_property
    def reason(self) -> str:
        """Why this build gives no estimates; "" when it does."""
        facets = self.build.facets
        priced = facets.title_group[facets.price > 0]
        if not len(priced):
            return "This catalog has no prices to estimate from."
        if set(self.build.methods) <= set(self.build.supplied):
            return "Estimates need one of prodsim's own methods, and this build has only yours."
        if len(distinct(priced)) >= FEWEST_PRICES:
            return ""
        return f"Estimates need {FEWEST_PRICES} priced products with different titles. It has {len(priced):,} prices."

    @property
    def is_learnt(self) -> bool:
        return self._folder.exists()

    @property
    def job(self) -> Job:
        return Job(self._folder.with_name("learning.json"))

    def start(self) -> Job:
        """Learn in another process, as a page must."""
        self.job.start(
            "prodsim_core.prices.training:write_model", build_folder=self.build.folder, target=self._folder
        )
        return self.job

    def _learnt(self, progress: Progress = silent) -> PriceModel:
        if self.reason:
            raise ProdsimError(self.reason)
        while self._model is None:
            if not (was_learnt := self.is_learnt):
                from prodsim_core.prices.training import write_model

                write_model(str(self.build.folder), str(self._folder), progress)
            try:
                self._model = PriceModel.load(self._folder)
            except (OSError, ValueError, EOFError):
                discard_folder(self._folder)  # A damaged one is learnt again.
                if not was_learnt or self.is_learnt:
                    raise
        return self._model

    def estimate(self, query: Query) -> Estimate:
        """For a listed product or a typed one. Its own price is never used."""
        amounts, found, weights = self._estimate(query.products, np.array([query.row]), {})
        order = np.argsort(-weights[0], kind="stable")[: found.found[0] * np.isfinite(amounts[0, 0])]
        rows, scaled = found.rows[0, order], np.expm1(found.unclipped[0, order]).round(2)
        comparables = self.build.take(rows).assign(
            row=rows, score=found.scores[0, order], weight=weights[0, order], scaled_price=scaled
        )
        estimate, low, high = amounts[0].tolist()
        return Estimate(estimate, low, high, comparables)

    def table(
        self, products: pd.DataFrame, progress: Progress = silent, columns: Mapping[str, str] | None = None
    ) -> pd.DataFrame:
        """One row a product: `id, estimate, low, high, title, price, listed, comparables`.

        The price is the one given, if any, which no estimate uses. `comparables` has the weightiest ones' ids.
        `columns` is the `Catalog.columns` of the products' file.
        """
        self._learnt(progress)
        products = as_products(products)
        own_rows, ids = own_rows_of(self.build, products), self.build.column("id").array
        amounts, behind = np.empty((len(products), 3)), []
        for start in range(0, len(products), _AT_ONCE):
            progress("Estimating prices", start / len(products))
            chunk = slice(start, start + _AT_ONCE)
            amounts[chunk], found, weights = self._estimate(
                products.iloc[chunk], own_rows[chunk], columns or {}
            )
            rows = np.take_along_axis(
                found.rows, np.argsort(-weights, axis=1, kind="stable")[:, :SHOWN], axis=1
            )
            rows[np.isnan(amounts[chunk, 0])] = -1
            names = ids.take(rows.ravel(), allow_fill=True, fill_value="").to_numpy().reshape(rows.shape)
            behind += [" | ".join(filter(None, of_product)) for of_product in names]
        progress("Estimating prices", 1)
        table = products[["id", "title", "price"]].assign(listed=own_rows >= 0, comparables=behind)
        table[AMOUNTS] = amounts
        return table[["id", *AMOUNTS, "title", "price", "listed", "comparables"]]

    def currency_clash(self, file: Catalog) -> str:
        """What to say of a file whose prices are in another currency, or ""."""
        ours, theirs = self.build.manifest.catalog.currency, file.currency
        if may_be_one(ours, theirs):
            return ""
        return f"The file's prices are in {theirs} and the catalog's in {ours}. Estimates are in {ours}."

    def _estimate(
        self, products: pd.DataFrame, own_rows: np.ndarray, columns: Mapping[str, str]
    ) -> tuple[np.ndarray, Comparables, np.ndarray]:
        model = self._learnt()
        near = PricedNeighbours.search(self.build, model.effects, products, own_rows)
        amounts = log_amounts(self.build.reader.read(products, columns or None))
        found = near.comparables(False, amounts).scaled(np.array(model.anchoring.elasticity))
        logs = model.estimate(
            model.ridges.recipe.read(products, amounts), folds_of(self.build.title_hashes, own_rows), found
        )
        logs, weights = model.anchoring.apply(logs, found, found.weights(model.emphasis))
        return np.expm1(logs).clip(min=0.01).round(2), found, weights

    def slips(self, progress: Progress = silent) -> pd.DataFrame:
        """The listings whose price is likely a mistake, the surest first. `Insights.odd_prices` keeps this list."""
        from prodsim_core.prices.slips import odd_prices

        if self.reason:
            raise ProdsimError(self.reason)
        return odd_prices(self.build, np.arange(len(self.build)), progress)

    def outliers(
        self, limit: int = 50, side: Literal["both", "high", "low"] = "both", categories: Sequence[str] = ()
    ) -> pd.DataFrame:
        """Those of `slips` on one side and in some categories, furthest from their estimate first."""
        if side not in _SIDES:
            raise unknown_choice("side", side, _SIDES)
        table = self._slips
        if selection := Filter(categories).select(self.build.facets):
            table = table[selection.mask[table["row"]]]
        distance = _SIDES[side](np.log(table["ratio"]))
        return table.loc[distance[distance > 0].nlargest(limit).index].reset_index(drop=True)

    @cached_property
    def _slips(self) -> pd.DataFrame:
        return self.slips()

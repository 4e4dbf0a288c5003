"""Each of a list's products with its best matches in the catalog, the price gaps, and a price estimate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.currencies import may_be_one
from prodsim_core.catalog.money import on_one_scale
from prodsim_core.catalog.notebook import table_html
from prodsim_core.methods.registry import method_entry
from prodsim_core.prices.estimator import AMOUNTS, Prices
from prodsim_core.querying.outside import products_of_lines
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent


@dataclass(frozen=True)
class Matches:
    """What `Workspace.match` found."""

    table: pd.DataFrame
    """A row a match, by product and then best first. A product without a match has one row, with a `note`."""
    products: int
    unmatched: int
    notes: list[str]

    def _repr_html_(self) -> str:
        return table_html(self.table, *self.notes)


def currency_clash(build: Build, catalog: Catalog) -> str:
    ours, theirs = build.manifest.catalog.currency, catalog.currency
    if may_be_one(ours, theirs):
        return ""
    return f"The file's prices are in {theirs} and the catalog's in {ours}. Estimates are in {ours}."


def _price_obstacle(build: Build, file: Catalog, best: pd.DataFrame) -> str:
    """Why the file's prices cannot be set against those of their `best` matches, or ""."""
    ours, theirs = build.manifest.catalog.currency, file.currency
    if not build.facets.has_prices:
        return "The catalog has no prices."
    if file.products["price"].isna().all():
        if header := file.columns.get("price"):
            return f"The file's column '{header}' holds no price."
        return "No price column was found in the file. If it has one, name it with --column price=HEADER."
    if ours and theirs:
        return currency_clash(build, file)
    if (ours or theirs) and not on_one_scale(best["query_price"].to_numpy(), best["price"].to_numpy()):
        named, bare = ("catalog", "file") if ours else ("file", "catalog")
        return (
            f"The {named}'s prices are in {ours or theirs}. The {bare}'s name no currency and are of another size, "
            "so they seem to be in another one."
        )
    return ""


def match(
    prices: Prices,
    wanted: Catalog | list[str],
    method: str | None = None,
    k: int = 3,
    progress: Progress = silent,
) -> Matches:
    """`wanted` is a second catalog, or lines of ids and titles. A product given by id never matches itself."""
    build = prices.build
    if k < 1:
        raise ProdsimError("Ask for at least one match.")
    method = method or build.default_method
    if isinstance(wanted, Catalog):
        products, own_rows = wanted.products, np.full(len(wanted.products), -1)
    else:
        products, own_rows = products_of_lines(build, wanted)

    listed, outside = np.flatnonzero(own_rows >= 0), np.flatnonzero(own_rows < 0)
    searches = (
        (listed, build.neighbours(method, k, own_rows[listed], progress)),
        (outside, build.matches(method, k, products.iloc[outside], progress)),
    )
    found = pd.concat(
        pd.DataFrame(
            {"rank": hits.ranks, "score": hits.scores, "row": hits.rows}, index=asked[hits.query_rows]
        )
        for asked, hits in searches
    )
    for column in ("id", "title", "brand", "category", "price"):
        found[column] = build.column(column).array.take(found["row"].to_numpy())
    table = products[["id", "title", "price"]].add_prefix("query_").join(found)
    table = table.rename_axis("product").sort_values(["product", "rank"])
    table["rank"], table["score"] = table["rank"].astype("Int64"), table["score"].astype("float64").round(6)
    columns = ["query_id", "query_title", "rank", "id", "title", "score", "brand", "category"]

    has_prices = products["price"].notna().any()
    columns += ["query_price"] * int(has_prices) + ["price"] * int(build.facets.has_prices)
    best = table[table["rank"].eq(1).fillna(False)]
    obstacle = _price_obstacle(build, wanted, best) if isinstance(wanted, Catalog) else ""
    if has_prices and build.facets.has_prices and not obstacle:
        theirs, ours = (table[name].where(table[name] > 0) for name in ("query_price", "price"))
        table["price_gap"] = (theirs - ours).round(2)
        table["price_gap_percent"] = (100 * (theirs / ours - 1)).round(1)
        columns += ["price_gap", "price_gap_percent"]
    if not prices.reason:
        estimates = prices.table(products, progress)
        table = table.join(estimates.loc[estimates["comparables"] != "", AMOUNTS])
        columns += AMOUNTS

    unmatched = table["rank"].isna()
    cause = f"{method_entry(method).label} finds no match: {build.method(method).cannot_represent}."
    table["note"] = np.where(unmatched, cause, "")
    notes = [f"{obstacle} There are no price gaps."] if obstacle else []
    notes += [prices.reason] if prices.reason and build.facets.has_prices else []
    return Matches(
        table[[*columns, "note"]].reset_index(drop=True), len(products), int(unmatched.sum()), notes
    )

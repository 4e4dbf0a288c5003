"""A product's variants: stored as JSON in its row, and spread out to a row each for what compares them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from prodsim_core.catalog.columns.attributes import as_text, role_headers, role_text
from prodsim_core.catalog.schema import VARIANTS

ROLES = ("sku", "gtin", "stock", "model", "quantity")
FIELDS = ("options", "id", *ROLES, "price")
# A build from before variants were kept may hold a file's own column of that name.
_OPENING = '[{"options": "'


@dataclass(frozen=True)
class Variants:
    """A row for each variant of some products. A product without variants is its own single one."""

    products: pd.DataFrame
    """A clean table. The id is the product's, and the title holds the options."""
    columns: Mapping[str, str]
    rows: np.ndarray
    """Each one's place among the products."""
    skus: pd.Series
    options: pd.Series


def each_variant(products: pd.DataFrame, columns: Mapping[str, str]) -> Variants:
    """`columns` is `Catalog.columns`."""
    if VARIANTS not in products:
        blank = pd.Series("", index=products.index, dtype="str")
        return Variants(products, columns, np.arange(len(products)), blank, blank)
    variants = variant_table(products, columns)
    rows, listed = variants["row"].to_numpy(), variants["listed"]
    spread = products.drop(columns=[VARIANTS, *role_headers(columns.get("gtin", ""), list(products))])
    spread = spread.take(rows).reset_index(drop=True)
    spread["title"] = (spread["title"] + " " + variants["options"]).str.strip()
    spread["price"], spread["variant_gtin"] = variants["price"], variants["gtin"]
    for role in ("model", "quantity"):
        shared = role_text(products, columns, role).take(rows).reset_index(drop=True)
        shared = shared.mask(listed & shared.str.contains(", "), "")  # It lists those of all variants.
        spread[f"variant_{role}"] = variants[role].where(variants[role] != "", shared)
    for header in role_headers(columns.get("stock", ""), list(spread))[:1]:
        spread[header] = _typed_like(spread[header], variants["stock"])
    roles = {role: f"variant_{role}" for role in ("gtin", "model", "quantity")}
    return Variants(
        spread, {**columns, **roles}, rows, variants["sku"].where(listed, ""), variants["options"]
    )


def variants_of(cell: object) -> list[dict[str, Any]]:
    """What a cell of the column `variants` holds."""
    try:
        listed = json.loads(cell) if isinstance(cell, str) and cell.startswith(_OPENING) else []
    except ValueError:  # Someone has edited an export.
        return []
    return [one for one in listed if isinstance(one, dict)]


def variant_table(products: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    """`FIELDS`, the product's place as `row`, and `listed`, which is False where a product stands for itself."""
    products = products.reset_index(drop=True)
    cells = products[VARIANTS][products[VARIANTS] != ""] if VARIANTS in products else products["id"][:0]
    records = [one | {"row": row} for row, cell in cells.items() for one in variants_of(cell)]
    listed = pd.DataFrame(records, columns=["row", *FIELDS]).assign(listed=True)
    # Where a product's own price was edited, it counts for its cheapest variants.
    prices = pd.to_numeric(listed["price"], errors="coerce")
    own_prices = products["price"].to_numpy()[listed["row"].astype("int64")]
    is_cheapest = prices == prices.where(prices > 0).groupby(listed["row"]).transform("min")
    listed["price"] = prices.mask(is_cheapest & (own_prices > 0), own_prices)
    alone = products.drop(index=listed["row"].unique())
    own = {role: role_text(alone, columns, role) for role in ROLES}
    own = {"row": alone.index, "id": alone["id"], "price": alone["price"], "listed": False, **own}
    table = pd.concat([listed, pd.DataFrame(own)]).sort_values("row", kind="stable", ignore_index=True)
    texts = {name: table[name].fillna("").astype("str") for name in FIELDS if name != "price"}
    return table.assign(**texts).astype({"row": "int64", "price": "float64", "listed": "bool"})


def with_variants(products: pd.DataFrame, columns: Mapping[str, str], variants: pd.DataFrame) -> pd.DataFrame:
    """Store `variants`, whose `row` is a label of `products`, and make each product say what its variants do.

    It has their lowest price, all their barcodes and their summed stock. A lone variant without options is no more
    than that, and is not stored.
    """
    products, rows = products.copy(deep=False), variants["row"]
    listed = rows.duplicated(keep=False) | (variants["options"] != "")
    lowest = variants["price"].where(variants["price"] > 0).groupby(rows).min()
    products.loc[lowest.index, "price"] = lowest.fillna(variants["price"].groupby(rows).min())
    for role in ROLES:
        if not (choice := columns.get(role)) or (filled := variants[variants[role] != ""]).empty:
            continue
        headers, before = role_headers(choice, list(products)), role_text(products, columns, role)
        distinct = filled.drop_duplicates(["row", role])
        cells = _grouped(distinct["row"], distinct[role], ", ")
        if role == "stock":
            counts = pd.to_numeric(filled["stock"], errors="coerce").astype("float64")
            cells = as_text(counts.groupby(filled["row"]).sum(skipna=False)).replace("", np.nan).fillna(cells)
        elif role != "gtin":
            # What only one of several variants says is not the product's.
            several = filled[listed[filled.index] & (filled["row"].duplicated(keep=False))]
            varied = several["row"].isin(distinct["row"][distinct["row"].duplicated()])
            borrowed = several["row"][varied & (several[role] == before[several["row"]].array)]
            cells = cells[(before[cells.index] == "") & ~cells.index.isin(rows[listed])]
            cells = pd.concat([cells, pd.Series("", index=borrowed.unique(), dtype="str")])
        for place, header in enumerate(headers[: 1 if role == "gtin" else None] or choice.split(" | ")[:1]):
            is_count = role == "stock" and cells.str.fullmatch(r"-?[0-9.]+").all()
            column = products.get(header, pd.Series(np.nan if is_count else "", index=products.index))
            products[header] = column
            products.loc[cells.index, header] = _typed_like(column, cells.str[: 0 if place else None])
    if listed.any() or VARIANTS in products:
        stored = "[" + _grouped(rows[listed], _as_json(variants[listed]), ", ") + "]"
        products[VARIANTS] = products.get(VARIANTS, "")
        products.loc[rows.unique(), VARIANTS] = stored.reindex(rows.unique(), fill_value="")
    return products


def _as_json(variants: pd.DataFrame) -> pd.Series:
    """`options` comes first, and what is not known is left out."""
    texts = [
        json.dumps(
            {"options": options}
            | {n: c for n, c in zip(FIELDS[1:], cells, strict=True) if c == c and c != ""},
            ensure_ascii=False,
        )
        for options, *cells in zip(*(variants[name].tolist() for name in FIELDS), strict=True)
    ]
    return pd.Series(texts, index=variants.index, dtype="str")


def _grouped(rows: pd.Series, texts: pd.Series, separator: str) -> pd.Series:
    groups: dict[int, list[str]] = {}
    for row, text in zip(rows.tolist(), texts.tolist(), strict=True):
        groups.setdefault(row, []).append(text)
    return pd.Series(list(map(separator.join, groups.values())), pd.Index(groups, "int64"), dtype="str")


def _typed_like(column: pd.Series, texts: pd.Series) -> pd.Series:
    return pd.to_numeric(texts, errors="coerce").astype("float64") if column.dtype.kind == "f" else texts

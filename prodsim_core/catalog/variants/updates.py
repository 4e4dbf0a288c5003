"""An update's rows may name a product by its SKU or barcode, and may name only some of its variants."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.columns.attributes import role_headers, role_text
from prodsim_core.catalog.identity import are_alike
from prodsim_core.catalog.schema import VARIANTS
from prodsim_core.catalog.variants.storage import FIELDS, ROLES, variant_table
from prodsim_core.runtime.errors import ProdsimError

Variant = dict[str, Any]
_KEYS = ("id", "sku", "gtin", "options")


def under_our_headers(file: Catalog, old: pd.DataFrame, columns: Mapping[str, str]) -> Catalog:
    """The file's "EAN" is the catalog's "Variant Barcode", and no new column."""
    roles = {
        role: columns[role]
        for role in ("sku", "gtin", "stock")
        if columns.get(role) in old.columns.difference(file.products.columns)
        and file.columns.get(role) in file.products.columns.difference(old.columns)
    }
    names = {file.columns[role]: header for role, header in roles.items()}
    stated = file.stated and {names.get(name, name): clears for name, clears in file.stated.items()}
    products = file.products.rename(columns=names)
    return replace(file, products=products, columns=file.columns | roles, stated=stated)


def named_by_keys(
    old: pd.DataFrame, columns: Mapping[str, str], file: Catalog, has_ids: bool
) -> pd.DataFrame:
    """For the file's rows that a variant's id, a SKU or a barcode finds: the product's `id`, and `is_variant`.

    A row without a title that nothing finds has its key as the id, to be reported by.
    """
    new = file.products
    keys = (
        ["id"] * (VARIANTS in old)
        if has_ids
        else [role for role in ("sku", "gtin") if file.columns.get(role)]
    )
    unknown = new[~new["id"].isin(old["id"]) | (not has_ids)] if keys else new[:0]
    if unknown.empty:
        return pd.DataFrame({"id": new["id"][:0], "is_variant": False})
    theirs = variant_table(unknown, file.columns)
    theirs["title"], theirs["row"] = unknown["title"].array.take(theirs["row"]), unknown.index[theirs["row"]]
    whole = variant_table(old.drop(columns=VARIANTS, errors="ignore"), columns)
    ours = pd.concat([variant_table(old, columns), whole], ignore_index=True)
    found = []
    for key in keys:
        asked, known = (side.assign(key=_comparable(key, side[key])) for side in (theirs, ours))
        pairs = asked[asked["key"] != ""].merge(
            known.drop_duplicates(["row", "key"]), on="key", suffixes=("", "_ours")
        )
        if (
            key == "id"
        ):  # Variants may be numbered apart from products, so a new product can have a variant's id.
            titles = zip(pairs["title"], old["title"].take(pairs["row_ours"]), strict=True)
            pairs = pairs.loc[[not title or are_alike(title, known) for title, known in titles]]
        several = pairs.duplicated(["row", "key"], keep=False) | (
            pairs.duplicated(["row_ours", "key"], keep=False) & ~pairs["listed"]
        )
        if len(doubtful := pairs[several & (pairs["title"] == "")]):
            raise ProdsimError(
                f"The {file.columns[key]} '{doubtful[key].iloc[0]}' is in the file or the catalog more than once, so "
                "it does not say what to change. Add the products' ids."
            )
        found.append(pairs[~several])
        theirs = theirs[~theirs["row"].isin(found[-1]["row"])]
    pairs = pd.concat(found).drop_duplicates("row").set_index("row")
    named = {
        "id": old["id"].array.take(pairs["row_ours"]),
        "is_variant": pairs["listed_ours"] & ~pairs["listed"],
    }
    lost = theirs[(theirs["title"] == "") & (not has_ids)].drop_duplicates("row").set_index("row")
    lost_ids = f"{file.columns.get(keys[0], '')} " + lost[keys[0]]
    return pd.concat([pd.DataFrame(named), pd.DataFrame({"id": lost_ids, "is_variant": False})])


def _comparable(key: str, cells: pd.Series) -> pd.Series:
    """A spreadsheet drops a barcode's leading zeros."""
    return cells.str.lstrip("0") if key == "gtin" else cells.str.lower() if key == "options" else cells


def revised_variants(
    old: pd.DataFrame, columns: Mapping[str, str], file: Catalog, owners: np.ndarray, keep_missing: bool
) -> pd.DataFrame:
    """All variants of the known products that the file speaks of, as they will be. `owners` are rows of `old`."""
    new, listed = file.products.reset_index(drop=True), np.zeros(len(owners), dtype=bool)
    for side, rows in ((new, np.arange(len(new))), (old, owners)):
        listed |= (side[VARIANTS] != "").to_numpy()[rows] if VARIANTS in side else False
    rows = np.flatnonzero(listed & (owners >= 0))
    distinct = np.unique(owners[rows])
    ours = _by_product(variant_table(old.take(distinct), columns), distinct)
    theirs = variant_table(new.take(rows), file.columns)
    theirs["is_whole"] = theirs["listed"] & (new["title"].to_numpy()[rows[theirs["row"]]] != "")
    headers = {role: role_headers(file.columns.get(role, ""), list(new)) for role in ROLES} | {
        "price": ["price"]
    }
    cleared = {
        role for role, each in headers.items() if any((file.stated or {}).get(header) for header in each)
    }
    own_skus = dict(zip(distinct.tolist(), role_text(old.take(distinct), columns, "sku"), strict=True))
    variants = [
        one | {"row": owner}
        for owner, given in _by_product(theirs, owners[rows]).items()
        for one in _merged(ours[owner], given, own_skus[owner], cleared, keep_missing)
    ]
    return pd.DataFrame(variants, columns=["row", *FIELDS]).astype({"row": "int64", "price": "float64"})


def _by_product(variants: pd.DataFrame, owners: np.ndarray) -> dict[int, list[Variant]]:
    groups: dict[int, list[Variant]] = {}
    keys = {f"key_{key}": _comparable(key, variants[key]) for key in _KEYS}
    for owner, one in zip(
        owners[variants["row"]].tolist(), variants.assign(**keys).to_dict("records"), strict=True
    ):
        groups.setdefault(owner, []).append({str(name): cell for name, cell in one.items()})
    return groups


def _merged(
    ours: list[Variant], theirs: list[Variant], own_sku: str, cleared: set[str], keep_missing: bool
) -> list[Variant]:
    if not ours[0]["listed"]:
        return (
            theirs
            if len(theirs) > 1 or not keep_missing
            else [_changed(ours[0], theirs[0], cleared) | {"id": theirs[0]["id"]}]
        )
    is_unnamed = not any(one[key] for one in theirs for key in _KEYS) and theirs[0]["listed"]
    if is_unnamed and len(ours) == len(theirs):
        return [_changed(*pair, cleared) for pair in zip(ours, theirs, strict=True)]
    places: dict[tuple[str, str], list[int]] = {}
    for (place, one), key in product(enumerate(ours), _KEYS):
        places.setdefault((key, one[f"key_{key}"]), []).append(place)
    changed: dict[int, Variant] = {}
    for given in theirs:
        # Shops do give two variants one SKU, so the one that agrees in the most keys is meant.
        found = [place for key in _KEYS if given[key] for place in places.get((key, given[f"key_{key}"]), ())]
        if free := [place for place in found if place not in changed]:
            place = max(free, key=free.count)
            changed[place] = _changed(ours[place], given, cleared)
        elif given["listed"] or (given["sku"] not in ("", own_sku) and given["price"] > 0):
            changed[len(ours) + len(changed)] = given if given["listed"] else given | {"id": ""}
        else:
            ours = _changed_as_a_whole(ours, given)
    stays = (keep_missing and not is_unnamed) or not changed
    return list((dict(enumerate(ours)) | changed if stays else changed).values())


def _changed(ours: Variant, given: Variant, cleared: set[str]) -> Variant:
    said = {
        name: cell
        for name in FIELDS
        if ((cell := given[name]) == cell and cell != "") or (given["is_whole"] and name in cleared)
    }
    # Some of a product's variants show less of what tells them apart than all do.
    is_less = _words(given["options"]) <= _words(ours["options"])
    same = (
        ["options"] * is_less
        + ["gtin"] * (given["key_gtin"] == ours["key_gtin"])
        + ["id"] * (not given["listed"])
    )
    return ours | {name: cell for name, cell in said.items() if name not in same}


def _changed_as_a_whole(ours: list[Variant], given: Variant) -> list[Variant]:
    """A product's price is that of its cheapest variants. Its stock says nothing of theirs, unless it is 0."""
    lowest = min((one["price"] for one in ours if one["price"] > 0), default=0)
    if given["price"] == given["price"]:
        ours = [
            one | {"price": given["price"]} if one["price"] == lowest or not lowest else one for one in ours
        ]
    total = pd.to_numeric(pd.Series([one["stock"] for one in ours]), errors="coerce").sum()
    if given["stock"] not in ("", f"{total:g}"):
        ours = [one | {"stock": "0" * (given["stock"] == "0")} for one in ours]
    return ours


def shared_titles(titles: pd.Series, before: pd.Series, variants: pd.DataFrame) -> pd.Series:
    """A product keeps its title where the file's only adds a variant's options to it."""
    titles = titles.copy()
    retitled = variants[(titles != before)[variants["row"]].to_numpy()]
    for row, options in retitled.groupby("row")["options"].agg(" ".join).to_dict().items():
        if _words(before[row]) < _words(titles[row]) <= _words(f"{before[row]} {options}"):
            titles[row] = before[row]
    return titles


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))

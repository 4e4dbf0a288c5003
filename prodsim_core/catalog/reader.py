"""A user's file -> a Catalog."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR, as_products
from prodsim_core.catalog.tables import read_table
from prodsim_core.errors import ProdsimError
from prodsim_core.progress import Progress, silent

_NAMES = {
    "id": ("id", "train_id"),
    "title": ("title", "name", "nama"),
    "description": ("description", "item_description"),
    "brand": ("brand", "brand_name"),
    "category": ("category", "category_name", "leaf", "sub_category"),
    "price": ("price", "discount_price"),
    "image": ("image",),
}


def read_catalog(
    path: Path, columns: Mapping[str, str] | None = None, progress: Progress = silent
) -> Catalog:
    progress("Reading the file", 0)
    cells = read_table(path)
    roles = {role: name for role, names in _NAMES.items() for name in names if name in cells} | dict(
        columns or {}
    )
    if roles.get("title") not in cells:
        raise ProdsimError("No column holds the title. Name it with --column title=HEADER.")
    products = cells.rename(columns={name: role for role, name in roles.items()})
    for name in products.columns.difference(list(_NAMES)):
        numbers = pd.to_numeric(products[name], errors="coerce")
        if (numbers.notna() | (products[name] == "")).all():
            products[name] = numbers.astype("float64")
    if "price" in roles:
        products["price"] = pd.to_numeric(
            products["price"].str.replace(r"[^\d.]", "", regex=True), errors="coerce"
        )
    if "category" in roles:
        products["category"] = products["category"].str.replace("/", CATEGORY_SEPARATOR, n=2)
    if "description" in roles:
        products["description"] = products["description"].replace("No description yet", "")
    if "id" not in roles:
        keys = products["title"] + products.groupby("title").cumcount().astype(str)
        products["id"] = [hashlib.sha1(key.encode()).hexdigest()[:12] for key in keys]
    return Catalog(as_products(products), path.name.split(".")[0], roles, len(cells))

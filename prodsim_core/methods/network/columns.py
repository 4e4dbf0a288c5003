"""Which of a catalog's columns feed the network, and as what."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from prodsim_core.catalog.columns.headers import NAMES, header_key
from prodsim_core.catalog.schema import CATEGORY_LEVELS, other_columns
from prodsim_core.methods.network.target import FEWEST_ROWS, Target, find_column
from prodsim_core.methods.settings import NetworkSettings
from prodsim_core.runtime.errors import ProdsimError

_ROWS_TO_JUDGE = 20_000
_PRICE_NAME = re.compile(
    r"price|preis|prix|prezzo|preço|precio|harga|discount|saving"
    r"|\b(cost|msrp|mrp|rrp|vat|margin|profit|revenue|fee|commission)\b"
)
_PRICE_HEADERS = {key for group in NAMES["price"] for key in group}
_CATEGORY_NAME = re.compile(r"[ck]ateg|taxonomy|breadcrumb")
_IDENTIFIER_NAME = re.compile(r"\b(sku|upc|ean|gtin|isbn|asin|mpn|barcode|unnamed|url)\b")
_CODE_NAME = re.compile(r"\b(id|code|index|condition)\b")
_LINK = r"(?i)\s*(https?:|www\.|/)"


@dataclass
class InputColumns:
    numeric: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    """Besides the title."""
    restating: list[str] = field(default_factory=list)
    """Left out, as they would give the target away."""


def _spaced(header: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", header).casefold()


def _restates(cells: pd.Series, values: pd.Series, target: Target) -> bool:
    name = _spaced(str(cells.name))
    if target.column == "price" and (_PRICE_NAME.search(name) or header_key(name) in _PRICE_HEADERS):
        return True
    if "category" in target.columns and _CATEGORY_NAME.search(name):
        return True
    values = values[cells.index].dropna()
    cells = cells[values.index]
    if len(cells) < FEWEST_ROWS or values.nunique() < 2 or cells.nunique() < 2:
        return False
    if pd.api.types.is_numeric_dtype(cells) and not target.classes:
        return bool(abs(cells.rank().corr(values.rank())) > 0.9)
    if cells.nunique() * 5 > len(cells):
        return False
    if target.classes:
        return bool(values.groupby(cells).value_counts().groupby(level=0).max().sum() > 0.98 * len(cells))
    ranks = values.rank()
    return bool(ranks.groupby(cells).transform("mean").var() > 0.9 * ranks.var())


def _kind(cells: pd.Series) -> str | None:
    """None for ids, links and dates, which say nothing of what a product is."""
    name, mostly_distinct = _spaced(str(cells.name)), cells.nunique() > max(len(cells) / 2, 5)
    if _IDENTIFIER_NAME.search(name):
        return None
    if _CODE_NAME.search(name):
        return None if mostly_distinct else "categorical"
    if pd.api.types.is_numeric_dtype(cells):
        counter = len(cells) >= 50 and cells.is_unique and cells.is_monotonic_increasing
        return None if counter else "numeric"
    if cells.str.match(_LINK).mean() > 0.5 or cells.str.match(r"\d{4}-\d\d-\d\d").mean() > 0.5:
        return None
    spaces = cells.str.count(" ").mean()
    if spaces >= 6 or (mostly_distinct and spaces >= 1):
        return "text"
    return None if mostly_distinct else "categorical"


def detect_columns(products: pd.DataFrame, target: Target) -> InputColumns:
    step = 1 + len(products) // _ROWS_TO_JUDGE
    sample = products.iloc[::step]
    values = pd.Series(target.values[::step], index=sample.index)
    standard = {"description": "text", "price": "numeric"}
    standard |= dict.fromkeys(("brand", *CATEGORY_LEVELS), "categorical")
    columns = InputColumns()
    for name in (*standard, *other_columns(products)):
        cells = sample[name].dropna()
        cells = cells[cells != ""]
        if name in target.columns or cells.empty or sample[name].nunique(dropna=False) < 2:
            continue
        if name not in standard and _restates(cells, values, target):
            columns.restating.append(name)
        elif kind := standard.get(name) or _kind(cells):
            getattr(columns, kind).append(name)
    return columns


def choose_columns(products: pd.DataFrame, target: Target, settings: NetworkSettings) -> InputColumns:
    """The columns that the settings name, and for each kind that they don't, those detected."""
    columns = detect_columns(products, target)
    named: dict[str, list[str]] = {}
    for kind in ("numeric", "categorical", "text"):
        if (names := getattr(settings, kind)) is not None:
            found = [find_column(products, name) for name in names]
            if kind == "categorical" and "category" in found:
                found += CATEGORY_LEVELS
            implied = "title" if kind == "text" else "category"
            named[kind] = [name for name in dict.fromkeys(found) if name != implied]
    taken = [name for names in named.values() for name in names]
    for name in taken:
        if name in target.columns:
            raise ProdsimError(f"'{name}' is the target, so it cannot be an input too.")
        if taken.count(name) > 1:
            raise ProdsimError(f"The settings give '{name}' as two kinds of input. Keep one.")
        if name in named.get("numeric", ()) and not np.issubdtype(products[name].to_numpy().dtype, np.number):
            raise ProdsimError(f"'{name}' does not hold numbers. List it as categorical or text.")
    for kind, detected in vars(columns).items():
        setattr(columns, kind, named.get(kind, [name for name in detected if name not in taken]))
    return columns

"""The columns that hold a barcode, a model number or a quantity. They stay in the table under their own headers."""

import re
from collections.abc import Mapping

import pandas as pd

from prodsim_core.catalog.formats.table import cell_text
from prodsim_core.catalog.headers import (
    ATTRIBUTE_NAMES,
    PACK_COUNT_NAMES,
    STOCK_OR_PACK_NAMES,
    UNIT_NAMES,
    header_key,
)
from prodsim_core.catalog.schema import other_columns

_SAMPLE = 2_000
_UNIT_IN_HEADER = re.compile(r"(?i)[(\[ _](kg|g|gr|grams?|mg|lbs?|oz|l|ml|cl|litres?|liters?)[)\]]?$")


def role_text(products: pd.DataFrame, columns: Mapping[str, str], role: str) -> pd.Series:
    """Each product's "gtin", "model" or "quantity" as text, "" where it has none. `columns` is `Catalog.columns`."""
    choice = columns[role] if role in columns else propose_column(products, role)
    text = pd.Series("", index=products.index, dtype="str")
    for header in role_headers(choice, list(products.columns)):
        cells = (
            _with_unit(header, as_text(products[header])) if role == "quantity" else as_text(products[header])
        )
        text = (text + " " + cells).str.strip() if " + " in choice else text.where(text != "", cells)
    return text


def role_headers(choice: str, headers: list[str]) -> list[str]:
    """Those of `headers` that a choice such as "size + unit" names."""
    return (
        [choice] if choice in headers else [part for part in re.split(r" [+|] ", choice) if part in headers]
    )


def propose_column(products: pd.DataFrame, role: str) -> str:
    """By the headers' names and then by their values; "" if no column fits."""
    sample = products.iloc[:: len(products) // _SAMPLE + 1].reset_index(drop=True)
    by_key = {header_key(header): header for header in reversed(other_columns(products))}
    named = [by_key[key] for key in ATTRIBUTE_NAMES.get(role, ()) if key in by_key]
    if role != "quantity":
        return " | ".join(named)
    unit = next((by_key[key] for key in UNIT_NAMES if key in by_key), "")
    for header in named:
        cells = _with_unit(header, as_text(sample[header]))
        filled = cells[cells != ""]
        if len(filled) and filled.str.contains(r"[^0-9.,\- ]").mean() >= 0.5:
            return header
        if _in_titles(filled, sample["title"]) or (unit and header_key(header) not in STOCK_OR_PACK_NAMES):
            return f"{header} + {unit}" if unit else header
    return ""


def _in_titles(numbers: pd.Series, titles: pd.Series) -> bool:
    """Titles repeat a pack's size, and never the stock."""
    found = [
        number in re.findall(r"\d+(?:\.\d+)?", title)
        for number, title in zip(numbers, titles[numbers.index], strict=True)
        if number != "1"
    ]
    return sum(found) > 0.3 * len(found)


def as_text(column: pd.Series) -> pd.Series:
    if column.dtype.kind != "f":
        return column.fillna("")
    return (
        column.map({number: cell_text(float(number)) for number in column.unique()}).fillna("").astype("str")
    )


def _with_unit(header: str, cells: pd.Series) -> pd.Series:
    stated = _UNIT_IN_HEADER.search(header)
    unit = stated[1] if stated else "pcs" if header_key(header) in PACK_COUNT_NAMES else ""
    return cells.mask(cells.str.fullmatch(r"[0-9]+(?:[.,][0-9]+)?"), cells + f" {unit}") if unit else cells

"""The columns of barcodes, model numbers, quantities, SKUs and stock. They keep their own headers in the table."""

import re
from collections.abc import Mapping

import pandas as pd
from stdnum import ean

from prodsim_core.catalog.columns.headers import KEYS, NAMES, NESTED, header_key, named, naming
from prodsim_core.catalog.formats.table import cell_text, sample_of
from prodsim_core.catalog.schema import other_columns

_UNIT_IN_HEADER = re.compile(r"(?i)[(\[ _](kg|g|gr|grams?|mg|lbs?|oz|l|ml|cl|litres?|liters?)[)\]]?$")
_PACK_COUNTS = NAMES["quantity"][3]
BARCODE_TYPE = r"(?i)^'|\.0$|\b(?:gtin|ean|upc|isbn)[-0-9]*: ?"
# One number in ten has a right check digit by chance, which matters where other long numbers are usual.
_PROOF_OF_BARCODES = 4


def role_text(products: pd.DataFrame, columns: Mapping[str, str], role: str) -> pd.Series:
    """Each product's "gtin", "model" or the like as text, "" where it has none. `columns` is `Catalog.columns`."""
    choice = columns[role] if role in columns else propose_column(products, role)
    text = pd.Series("", index=products.index, dtype="str")
    for header in role_headers(choice, list(products.columns)):
        cells = _with_unit(header, products[header]) if role == "quantity" else as_text(products[header])
        text = (text + " " + cells).str.strip() if " + " in choice else text.where(text != "", cells)
    return text


def role_headers(choice: str, headers: list[str]) -> list[str]:
    """Those of `headers` that a choice such as "size + unit" names."""
    return (
        [choice] if choice in headers else [part for part in re.split(r" [+|] ", choice) if part in headers]
    )


def propose_column(products: pd.DataFrame, role: str) -> str:
    """For a clean table that came without an account of its columns. Only names count, as it may be a few rows."""
    sample = sample_of(products)
    if role == "quantity":
        return quantity_column(sample[other_columns(sample)], sample["title"])
    return " | ".join(named(role, other_columns(products), NESTED))


def barcode_columns(cells: pd.DataFrame) -> list[str]:
    """Those that are named so, and any that hold valid barcodes."""
    found = named("gtin", cells.columns, NESTED)
    for header in cells.columns.drop(found):
        codes = cells[header][cells[header] != ""][:50].str.replace(BARCODE_TYPE, "", regex=True)
        valid = codes[[code.isascii() and code.isdigit() and ean.is_valid(code) for code in codes]]
        by_chance = header_key(header).endswith(("id", "number")) or valid.str.len().max() == 8
        enough = 1 if naming("gtin", header) or not by_chance else _PROOF_OF_BARCODES
        if valid.nunique() >= enough and len(valid) >= (0.3 if naming("gtin", header) else 0.8) * len(codes):
            found.append(header)
    return found


def quantity_column(sample: pd.DataFrame, titles: pd.Series) -> str:
    unit = next(iter(named("unit", sample.columns, NESTED)), "")
    for header in named("quantity", sample.columns, NESTED):
        cells = _with_unit(header, sample[header])
        filled = cells[cells != ""]
        if len(filled) and filled.str.contains(r"[^0-9.,+<>\- ]").mean() >= 0.5:
            return header
        if _in_titles(cells, titles) or (unit and len(filled) and header_key(header) not in KEYS["stock"]):
            return f"{header} + {unit}" if unit else header
    return ""


def _in_titles(numbers: pd.Series, titles: pd.Series) -> bool:
    """Titles repeat a pack's size, and never the stock."""
    found = [
        number in re.findall(r"\d+(?:\.\d+)?", title)
        for number, title in zip(numbers, titles, strict=True)
        if number not in ("", "1")
    ]
    return sum(found) > 0.3 * len(found)


def as_text(column: pd.Series) -> pd.Series:
    if column.dtype.kind != "f":
        return column.astype("str").fillna("")
    return (
        column.map({number: cell_text(float(number)) for number in column.unique()}).fillna("").astype("str")
    )


def _with_unit(header: str, column: pd.Series) -> pd.Series:
    cells, stated = as_text(column), _UNIT_IN_HEADER.search(header)
    unit = stated[1] if stated else "pcs" if header_key(header) in _PACK_COUNTS else ""
    return cells.mask(cells.str.fullmatch(r"[0-9]+(?:[.,][0-9]+)?"), cells + f" {unit}") if unit else cells

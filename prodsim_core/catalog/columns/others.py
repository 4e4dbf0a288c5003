"""The columns that have no role: kept under their headers, as numbers where they hold numbers."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import pandas as pd

from prodsim_core.catalog.cells.numbers import WrittenNumbers
from prodsim_core.catalog.columns.headers import KEYS, header_key
from prodsim_core.catalog.columns.precedent import Precedent
from prodsim_core.catalog.columns.price import is_row_counter
from prodsim_core.catalog.formats.table import Table, sample_of, unique_headers
from prodsim_core.catalog.schema import STANDARD_COLUMNS, VARIANTS
from prodsim_core.catalog.variants.storage import variants_of

_ROW_COUNTER = re.compile(r"unnamed\d+|x1?|1?|index|indexlevel0|row|rownumber|no")
_CODE_LIKE = re.compile(r".*(?:sku|upc|ean|gtin|isbn|mpn|barcode|postcode|zipcode)\d*|model|id")
"""Keys of columns whose digits are a code, not an amount."""


@dataclass
class OtherColumns:
    columns: dict[str, pd.Series] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    """Header -> its column's name in the clean table."""
    notes: list[str] = field(default_factory=list)


def read_other_columns(
    table: Table, cells: pd.DataFrame, price_decimal: str, precedent: Precedent, codes: Collection[str]
) -> OtherColumns:
    """Without those that are empty or only count the rows. One named like a standard column gets a "(2)".

    Those that the `precedent` has keep its spelling and their type, unless an update would lose a word by that.
    """
    others, is_numeric = OtherColumns(), precedent.is_numeric
    is_stored = VARIANTS in cells and any(map(variants_of, cells[VARIANTS][cells[VARIANTS] != ""][:1]))
    reserved = [*STANDARD_COLUMNS, *[VARIANTS] * (not is_stored)]
    names = unique_headers([*reserved, *cells.columns])[len(reserved) :]
    spelling = {name.casefold(): name for name in is_numeric if name not in names}
    for name, header in zip(names, cells.columns, strict=True):
        name, column = spelling.pop(name.casefold(), name), cells[header]
        sample = sample_of(column[column != ""] if (sample_of(column) == "").any() else column)
        if name not in is_numeric and sample.empty:
            continue
        if (
            name not in is_numeric
            and _ROW_COUNTER.fullmatch(header_key(header) or "#x")
            and is_row_counter(column[column != ""])
        ):
            others.notes.append(f"The column '{header}' only numbers the rows, and was left out.")
            continue
        others.columns[name], others.names[header] = column, name
        if not is_numeric.get(name, header not in codes and _may_be_numbers(header, sample)):
            continue
        written = WrittenNumbers(column)
        proven, stray = written.decimal_marks, written.unreadable
        is_code = name not in is_numeric and (len(written.currencies) > 1 or written.has_codes)
        if len(stray) and (precedent.is_update or name not in is_numeric):
            others.notes.append(
                f"The column '{header}' is kept as text, for its '{stray.iloc[0][:40]}' in "
                f"{table.places(stray.index[:1])}."
            )
        elif not is_code:
            decimal = (
                "."
                if header in table.stored_as_numbers
                else min(proven)
                if len(proven) == 1
                else price_decimal
            )
            others.columns[name] = written.values(decimal)
    return others


def _may_be_numbers(header: str, sample: pd.Series) -> bool:
    """A sample rules out plain text before each of its distinct cells would be parsed."""
    key = header_key(header)
    if _CODE_LIKE.fullmatch(key) or key in KEYS["id"]:
        return False
    written = WrittenNumbers(sample[::4] if len(sample) > 100 else sample)
    return len(written.unreadable) <= len(written.cells) / 10 and written.values(".").count() > 0

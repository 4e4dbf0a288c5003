"""The columns that have no role: kept under their headers, as numbers where they hold numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from prodsim_core.catalog.formats.table import Table, unique_headers
from prodsim_core.catalog.headers import CODE_LIKE, NAMES, ROW_COUNTER, header_key
from prodsim_core.catalog.numbers import WrittenNumbers
from prodsim_core.catalog.schema import STANDARD_COLUMNS

_STRAY_TEXT = 0.03
"""The share of a numeric column that may be other text, as scraped files have."""
_SAMPLE = 500


@dataclass
class OtherColumns:
    columns: dict[str, pd.Series] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    """Header -> its column's name in the clean table."""
    notes: list[str] = field(default_factory=list)


def read_other_columns(
    table: Table, cells: pd.DataFrame, price_decimal: str, is_numeric: Mapping[str, bool]
) -> OtherColumns:
    """Without those that are empty or only count the rows. One named like a standard column gets a "(2)".

    Those in `is_numeric`, which a catalog has already, keep its spelling and their type.
    """
    others = OtherColumns()
    names = unique_headers([*STANDARD_COLUMNS, *cells.columns])[len(STANDARD_COLUMNS) :]
    spelling = {name.casefold(): name for name in is_numeric if name not in names}
    for name, header in zip(names, cells.columns, strict=True):
        name, column = spelling.pop(name.casefold(), name), cells[header]
        filled = column[column != ""]
        if name in is_numeric:
            written = WrittenNumbers(column) if is_numeric[name] else None
        elif filled.empty:
            continue
        elif (
            ROW_COUNTER.fullmatch(header_key(header) or "#x")
            and filled.str.fullmatch(r"[0-9]+(?:\.0)?").all()
        ):
            others.notes.append(f"The column '{header}' only numbers the rows, and was left out.")
            continue
        else:
            written = _as_numbers(header, column, filled)
        others.columns[name], others.names[header] = column, name
        if written:
            proven = written.decimal_marks
            decimal = (
                "."
                if header in table.stored_as_numbers
                else min(proven)
                if len(proven) == 1
                else price_decimal
            )
            others.columns[name] = written.values(decimal)
            if len(stray := written.unreadable):
                others.notes.append(
                    f"The column '{header}' holds numbers. Its text in {table.places(stray.index)}, such as "
                    f"'{stray.iloc[0][:40]}', counts as missing."
                )
    return others


def _as_numbers(header: str, column: pd.Series, filled: pd.Series) -> WrittenNumbers | None:
    key = header_key(header)
    if CODE_LIKE.fullmatch(key) or any(key in group for group in NAMES["id"]):
        return None
    # A sample rules out plain text before each of its distinct cells would be parsed.
    sample = filled.iloc[:: len(filled) // _SAMPLE + 1]
    if (
        len(WrittenNumbers(sample).unreadable) > len(sample) / 4
        or filled.str.fullmatch("0[0-9]+|[0-9]{16,}").any()
    ):
        return None
    written = WrittenNumbers(column)
    readable = written.values(".").count()
    return (
        written
        if readable and len(written.unreadable) <= _STRAY_TEXT * readable and len(written.currencies) < 2
        else None
    )

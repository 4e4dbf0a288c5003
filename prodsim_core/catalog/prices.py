"""The price column: one currency and one decimal mark."""

import re
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from prodsim_core.catalog.columns import ColumnChoiceNeeded
from prodsim_core.catalog.currencies import THREE_DECIMALS, meanings
from prodsim_core.catalog.formats.table import Table
from prodsim_core.catalog.headers import CURRENCY_NAMES, header_key
from prodsim_core.catalog.numbers import WrittenNumbers
from prodsim_core.runtime.errors import ProdsimError


@dataclass(frozen=True)
class PriceColumn:
    values: pd.Series
    currency: str
    decimal: str
    notes: list[str]


def read_prices(
    table: Table, cells: pd.Series, headers: list[str], decimal: str, usual_decimal: str
) -> PriceColumn:
    """`cells` come from the columns in `headers`. `decimal` is the mark; `usual_decimal` counts if none is proven."""
    written = WrittenNumbers(cells)
    currency = _one_currency(table, written, headers)
    notes = []
    if not decimal and len(written.decimal_marks) != 1 and not table.stored_as_numbers.intersection(headers):
        decimal = usual_decimal
    settled = bool(decimal) or len(written.decimal_marks) == 1 or not written.ambiguous.empty
    if not decimal:
        decimal = _decimal_mark(table, written, headers, currency)
        if not written.decimal_marks and not currency and "," in (example := "".join(written.ambiguous[:1])):
            notes.append(
                f"The comma in prices such as {example} was taken to mark thousands. If not, use --column decimal=,"
            )
    values = written.values(decimal)
    for problem, wrong in (("not a number", written.unreadable), ("negative", cells[values < 0])):
        if len(wrong):
            notes.append(
                f"The price is {problem} in {table.places(wrong.index)}, such as '{wrong.iloc[0][:40]}'. "
                "Those products are kept without a price."
            )
    return PriceColumn(values.where(values >= 0), currency, decimal if settled else "", notes)


def _one_currency(table: Table, written: WrittenNumbers, headers: list[str]) -> str:
    found = written.currencies
    for header in table.cells.columns:
        if header_key(header) in CURRENCY_NAMES:
            stated = table.cells[header][written.cells != ""].drop_duplicates()
            found |= {mark: line for line, mark in stated.items() if meanings(mark)}
    for first, second in combinations(sorted(found, key=found.__getitem__), 2):
        if not meanings(first) & meanings(second):
            raise ProdsimError(
                f"The column '{headers[0]}' mixes currencies: {first} in {table.places([found[first]])} "
                f"and {second} in {table.places([found[second]])}. "
                "Convert the prices to one currency, or choose no price column (--column price=)."
            )
    in_header = [mark for mark in re.findall(r"[^\s_()\[\]]+", headers[0])[1:] if meanings(mark)]
    return min(found or in_header, key=lambda mark: (len(meanings(mark)), len(mark)), default="")


def _decimal_mark(table: Table, written: WrittenNumbers, headers: list[str], currency: str) -> str:
    proven, ambiguous = written.decimal_marks, written.ambiguous
    if table.stored_as_numbers.intersection(headers) and "," not in proven:
        return "."
    if len(proven) == 1:
        return next(iter(proven))
    if ambiguous.empty:
        return "."
    example = ambiguous.iloc[0]
    with_comma = ambiguous.str.contains(r"\d,\d")
    if not proven and with_comma.nunique() == 1:
        mark, other = ",." if with_comma.all() else ".,"
        if meanings(currency) & THREE_DECIMALS:
            return mark
        # Other currencies have no third decimal. Without one, a point may still be a program's plain output.
        if currency or mark == ",":
            return other
    raise ColumnChoiceNeeded(
        f"The price '{example}' in {table.places(ambiguous.index[:1])} of '{headers[0]}' can be read in two ways, a "
        "thousand times apart, depending on the decimal mark.",
        role="decimal",
        candidates=[".", ","],
    )

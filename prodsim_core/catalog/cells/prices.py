"""The price column: one currency and one decimal mark."""

import re
from dataclasses import dataclass

import pandas as pd

from prodsim_core.catalog.cells.cleaning import map_distinct
from prodsim_core.catalog.cells.currencies import has_three_decimals, meanings
from prodsim_core.catalog.cells.exchange import exchange
from prodsim_core.catalog.cells.numbers import WrittenNumbers
from prodsim_core.catalog.columns.choice import ColumnChoiceNeeded
from prodsim_core.catalog.formats.table import Table

_IN_CENTS = re.compile(r"(?i)(?<![a-z])cents\b|price_money\.amount")


@dataclass(frozen=True)
class PriceColumn:
    values: pd.Series
    currency: str
    decimal: str
    notes: list[str]


def read_prices(
    table: Table,
    cells: pd.Series,
    headers: list[str],
    currencies: pd.Series,
    rates: dict[str, float],
    decimal: str,
    usual_decimal: str,
) -> PriceColumn:
    """`currencies` is the currency column. `decimal` is the mark; `usual_decimal` counts if none is proven."""
    notes: list[str] = []
    written = WrittenNumbers(cells)
    marks = _marks(written, currencies, headers[0])
    currency, foreign = exchange(table, marks, headers[0], rates)
    if not decimal and len(written.decimal_marks) != 1 and not table.stored_as_numbers.intersection(headers):
        decimal = usual_decimal
    settled = bool(decimal) or len(written.decimal_marks) == 1 or not written.ambiguous.empty
    if not decimal:
        decimal = _decimal_mark(table, written, headers, currency)
        if not written.decimal_marks and not currency and "," in (example := "".join(written.ambiguous[:1])):
            notes.append(
                f"The comma in prices such as {example} was taken to mark thousands. "
                "If not, choose with --column decimal=,"
            )
    values = written.values(decimal) / (100 if _IN_CENTS.search(headers[0]) else 1)
    if foreign:
        values = values.mask(
            marks.isin(foreign),
            (values * marks.map(foreign).astype("float64")).round(2 + has_three_decimals(currency)),
        )
        used = ", ".join(f"{mark} at {rate:g}" for mark, rate in foreign.items())
        notes.append(f"Prices converted ({used}): {marks.isin(foreign).sum():,}.")
    for problem, wrong in (("not a number", written.unreadable), ("negative", cells[values < 0])):
        if len(wrong):
            notes.append(
                f"The price is {problem} in {table.places(wrong.index)}, such as '{wrong.iloc[0][:40]}'. "
                "Those products are kept without a price."
            )
    return PriceColumn(values.where(values >= 0), currency, decimal if settled else "", notes)


def _marks(written: WrittenNumbers, currencies: pd.Series, header: str) -> pd.Series:
    """Each price's currency: from its column, else from its cell, else from the header."""
    in_header = next((mark for mark in re.findall(r"[^\s_()\[\]-]+", header)[1:] if meanings(mark)), "")
    marks = written.marks
    if (currencies != "").any():
        stated = map_distinct(currencies, lambda mark: mark if meanings(mark) else "")
        marks = stated.where(stated != "", marks)
    if in_header:
        marks = marks.where(marks != "", in_header)
    return marks if (filled := written.cells != "").all() else marks.where(filled, "")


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
        if has_three_decimals(currency):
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

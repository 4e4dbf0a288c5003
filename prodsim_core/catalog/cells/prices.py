"""The price column: one currency and one decimal mark."""

import re
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from prodsim_core.catalog.cells.currencies import has_three_decimals, meanings
from prodsim_core.catalog.cells.numbers import WrittenNumbers
from prodsim_core.catalog.cells.plain_text import map_distinct
from prodsim_core.catalog.columns.choice import ColumnChoiceNeeded
from prodsim_core.catalog.formats.table import Table
from prodsim_core.runtime.errors import ProdsimError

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
    currency, foreign = _exchange(table, marks, headers[0], rates)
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


class RatesNeeded(ProdsimError):
    """`cause` is the message without the option; `example` is what `rates` could be."""

    def __init__(self, cause: str, example: str) -> None:
        super().__init__(f"{cause} Give the rates, as in --rate {example}, or read no price: --column price=")
        self.cause, self.example = cause, example


def parse_rates(text: str) -> dict[str, float]:
    """ "USD=0.9 GBP=1.2": what one of each is worth in the catalog's currency."""
    rates = {}
    for part in text.split():
        mark, _, rate = part.rstrip(",;").partition("=")
        if not meanings(mark.upper()) or not re.fullmatch(r"(?=.*[1-9])[0-9]*\.?[0-9]+", rate):
            raise ProdsimError(f"'{part[:40]}' is no rate. Write a currency and its worth, as in USD=0.92.")
        rates[mark.upper()] = float(rate)
    return rates


def _exchange(
    table: Table, marks: pd.Series, header: str, rates: dict[str, float]
) -> tuple[str, dict[str, float]]:
    """The catalog's currency, and the rate of each mark that names another. `marks` has each price's mark."""
    first = marks.drop_duplicates()
    lines = {mark: line for line, mark in first.items() if meanings(mark)}
    rated = {mark: rate for mark in lines for code, rate in rates.items() if meanings(mark) & meanings(code)}
    foreign = {mark: rate for mark, rate in rated.items() if rate != 1}
    own = [mark for mark in lines if mark not in foreign]
    for one, other in combinations(own, 2):
        if not meanings(one) & meanings(other):
            raise RatesNeeded(
                f"The column '{header}' mixes currencies: {one} in {table.places([lines[one]])} "
                f"and {other} in {table.places([lines[other]])}.",
                f"{min(meanings(other)) if len(meanings(other)) == 1 else other}=1.5",
            )
    own = own or [code for code, rate in rates.items() if rate == 1 and foreign]
    return min(own, key=lambda mark: (len(meanings(mark)), len(mark)), default=""), foreign

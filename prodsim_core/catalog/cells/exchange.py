"""The currency of a price column, and the rates that bring several to one."""

import re
from itertools import combinations

import pandas as pd

from prodsim_core.catalog.cells.currencies import meanings
from prodsim_core.catalog.formats.table import Table
from prodsim_core.runtime.errors import ProdsimError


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


def exchange(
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

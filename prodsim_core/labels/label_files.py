"""A table of labels, checked from top to bottom before anything is stored."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core.labels.consensus import PRODUCT_COLUMNS
from prodsim_core.labels.triplets import (
    CHECKS,
    CLOSER,
    LONGEST_NAME,
    NO_SIDE,
    ROLES,
    SKIP,
    STREAMS,
    Product,
    Triplet,
    column_of,
    products_of,
    snapshots,
)
from prodsim_core.runtime.errors import ProdsimError

MOST_ROWS = 500_000
_ABOUT_ANSWER = ("verdict", "labeler", "excluded", "on_the_left", "ruling", "seconds", "answered_at")
_OPTIONAL = ("stream", "campaign", "source", *_ABOUT_ANSWER, *PRODUCT_COLUMNS)
_SIDE_OF = {CLOSER: "first", "positive": "first", "negative": "second"}


@dataclass(frozen=True)
class Label:
    """Sides are named as the store keeps them."""

    place: str
    triplet: Triplet
    campaign: str
    labeler: str
    """Empty where the row names nobody."""
    excluded: bool
    choice: str
    left_side: str | None
    ruling: str | None
    seconds: float | None
    answered_at: float | None


def read_labels(path: Path) -> list[Label]:
    from prodsim_core.catalog.tables import read_table

    return parse_labels(read_table(path, ROLES, _OPTIONAL), f"{path.name}, line")


def parse_labels(table: pd.DataFrame, unit: str) -> list[Label]:
    """The index numbers the rows in messages, after `unit`. Skips are left out."""
    if missing := [role for role in ROLES if role not in table]:
        raise ProdsimError(
            f"The triplets need the columns anchor, positive and negative; {missing[0]} is missing."
        )
    if len(table) > MOST_ROWS:
        raise ProdsimError(
            f"There are {len(table):,} rows, and one import takes {MOST_ROWS:,}. Split the file."
        )
    cells = _Cells(table, unit)
    verdict = cells.one_of("verdict", (CLOSER, *NO_SIDE, SKIP), CLOSER)
    stream = cells.one_of("stream", (*STREAMS, *CHECKS), "imported")
    campaign = cells.name("campaign")
    cells.refuse(stream.isin(CHECKS) & (campaign == ""), "stream", "is a check, so the row needs a campaign")
    columns = (
        map(Triplet, *map(cells.products, ROLES), stream, cells.text("source")),
        campaign,
        cells.name("labeler"),
        cells.one_of("excluded", ("true", "false", "1", "0"), "false").isin(("true", "1")),
        verdict,
        cells.one_of("on_the_left", ROLES[1:], ""),
        cells.one_of("ruling", (*ROLES[1:], *NO_SIDE), ""),
        _or_none(cells.number("seconds")),
        _or_none(cells.time("answered_at")),
    )
    labels = []
    for number, triplet, owner, labeler, excluded, *said, seconds, at in zip(
        table.index, *columns, strict=True
    ):
        place = f"{unit} {number}"
        if triplet.first.identity == triplet.second.identity:
            raise ProdsimError(
                f"In {place}, the positive and the negative are the same. Nothing was imported."
            )
        choice, left, ruling = (triplet.as_stored(_SIDE_OF.get(word, word)) for word in said)
        if choice != SKIP:
            labels.append(
                Label(
                    place,
                    triplet,
                    owner,
                    labeler,
                    excluded,
                    choice,
                    left or None,
                    ruling or None,
                    seconds,
                    at,
                )
            )
    return labels


class _Cells:
    def __init__(self, table: pd.DataFrame, unit: str) -> None:
        self.table = table
        self.unit = unit

    def text(self, column: str) -> pd.Series:
        if column not in self.table:
            return pd.Series("", self.table.index, dtype="str")
        return self.table[column].astype("str").fillna("").str.replace("\0", "").str.strip()

    def refuse(self, bad: pd.Series, column: str, fault: str) -> None:
        if bad.any():
            place = int(bad.to_numpy().argmax())
            value = self.text(column).iloc[place][:60]
            subject = f"the {column} '{value}'" if value else f"the {column}"
            raise ProdsimError(
                f"In {self.unit} {self.table.index[place]}, {subject} {fault}. Nothing was imported."
            )

    def one_of(self, column: str, choices: Collection[str], default: str) -> pd.Series:
        text = self.text(column).str.lower()
        self.refuse(~text.isin(("", *choices)), column, f"is none of: {', '.join(choices)}")
        return text.mask(text == "", default)

    def name(self, column: str) -> pd.Series:
        text = self.text(column).str.replace(r"\s+", " ", regex=True)
        self.refuse(text.str.len() > LONGEST_NAME, column, f"is longer than {LONGEST_NAME} characters")
        return text

    def number(self, column: str) -> pd.Series:
        text = self.text(column)
        # "1,250" may mean either of two numbers; "12,5" cannot.
        numbers = pd.to_numeric(
            text.str.replace(r"^(\d+),(\d\d?)$", r"\1.\2", regex=True), errors="coerce"
        ).astype("float64")
        self.refuse((text != "") & ~np.isfinite(numbers), column, "is not a plain number such as 12.5")
        return numbers

    def time(self, column: str) -> pd.Series:
        text = self.text(column)
        times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        self.refuse((text != "") & times.isna(), column, "is not a time such as 2030-01-31T09:30:00Z")
        return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()

    def products(self, role: str) -> list[Product]:
        self.refuse(self.text(role) == "", role, "is empty")
        price = column_of(role, "price")
        fields = {
            column: self.text(column)
            for column in self.table
            if column in (role, *PRODUCT_COLUMNS) and column.startswith(role)
        }
        return snapshots(products_of(pd.DataFrame(fields | {price: self.number(price)}), role))


def _or_none(numbers: pd.Series) -> list[float | None]:
    return [None if number != number else number for number in numbers.tolist()]

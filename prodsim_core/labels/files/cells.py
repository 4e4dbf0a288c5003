"""The cells of a table of labels, with errors that name their row."""

from collections.abc import Collection
from typing import TypeVar

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from prodsim_core.builds.build import Build
from prodsim_core.labels.tasks.content import ROLES, Product, column_of
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.names import LONGEST_NAME

_LIKE_AN_ID = r"[-_.:/~#A-Za-z]*[0-9][-_.:/~#A-Za-z0-9]*"
_NEARLY_ALL = 0.9
Value = TypeVar("Value")


class LabelCells:
    def __init__(self, table: pd.DataFrame, unit: str) -> None:
        """The index numbers the rows in messages, after `unit`."""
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
            raise ProdsimError(f"In {self.unit} {self.table.index[place]}, {subject} {fault}.")

    def one_of(self, column: str, choices: Collection[str], default: str) -> pd.Series:
        text = self.text(column).str.lower()
        self.refuse(~text.isin(("", *choices)), column, f"is none of: {', '.join(choices)}")
        return text.mask(text == "", default)

    def flag(self, column: str) -> pd.Series:
        yes, no = ("true", "yes", "1", "1.0"), ("false", "no", "0", "0.0")
        return self.one_of(column, (*yes, *no), no[0]).isin(yes)

    def name(self, column: str) -> pd.Series:
        text = self.text(column).str.replace(r"\s+", " ", regex=True)
        self.refuse(text.str.len() > LONGEST_NAME, column, f"is longer than {LONGEST_NAME} characters")
        return text

    def number(self, column: str) -> pd.Series:
        if column not in self.table:
            return pd.Series(np.nan, self.table.index)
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

    def json(self, column: str, shape: TypeAdapter[Value]) -> list[Value | None]:
        values = []
        for number, text in self.text(column).items():
            try:
                values.append(shape.validate_json(text) if text else None)
            except ValidationError:
                raise ProdsimError(
                    f"In {self.unit} {number}, the cell under {column} is damaged. Export the labels again."
                ) from None
        return values

    def resolve_ids(self, build: Build | None) -> bool:
        """Where the table names products only by id, fill in the catalog's fields. Gives whether it did."""
        ids = [column_of(role, "id") for role in ROLES]
        titled, named = (any((self.text(name) != "").any() for name in names) for names in (ROLES, ids))
        if titled == named or (titled and not self._titles_are_ids(build)):
            return False
        if build is None:
            raise ProdsimError(
                "These labels name products by id, and there is no catalog to look them up in."
            )
        fields: dict[str, pd.Series] = {}
        for role, column in zip(ROLES, ROLES if titled else ids, strict=True):
            given = self.text(column)
            rows = build.rows_of(given.tolist())
            self.refuse(
                (given != "") & (rows < 0), column, "is no id of this catalog. Give ids or titles throughout"
            )
            products = build.take(rows.clip(0)).set_axis(given.index)
            fields |= {column_of(role, name): products[name].where(given != "") for name in Product._fields}
        self.table = self.table.assign(**fields)
        return True

    def _titles_are_ids(self, build: Build | None) -> bool:
        values = pd.concat([self.text(role) for role in ROLES]).drop_duplicates()
        values = values[values != ""]
        like_ids = values.str.fullmatch(_LIKE_AN_ID).mean() >= _NEARLY_ALL
        if build is None:
            return bool(like_ids)
        are_ids = (build.rows_of(values.tolist()) >= 0).mean()
        if not (like_ids or are_ids):
            return False
        are_titles = values.isin(build.column("title")).mean()
        return bool(are_ids > are_titles or (like_ids and not are_titles))

"""Findings that can be accepted or dismissed, and the corrections that they stand for."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from prodsim_core.runtime.errors import ProdsimError

Kind = Literal["duplicates", "categories", "prices"]
CORRECTION_COLUMNS = ["id", "title", "field", "current", "suggested"]

# What makes a finding the same one in a later build. Stored decisions depend on this: never change it.
_IDENTITY = {
    "duplicates": ("id", "title"),
    "categories": ("id", "title", "category", "suggested"),
    "prices": ("id", "title", "price"),
}


def with_keys(kind: Kind, table: pd.DataFrame) -> pd.DataFrame:
    """Add `finding`, a key that depends on neither the build nor the order of the file's rows."""
    columns = (table[column].tolist() for column in _IDENTITY[kind])
    lines = ["\t".join(map(str, values)) for values in zip(*columns, strict=True)]
    groups = table["group"].tolist() if kind == "duplicates" else range(len(table))
    members: dict[int, list[str]] = {}
    for group, line in zip(groups, lines, strict=True):
        members.setdefault(group, [kind]).append(line)
    keys = {
        group: hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()[:20]
        for group, lines in members.items()
    }
    return table.assign(finding=pd.array([keys[group] for group in groups], dtype="str")).reset_index(
        drop=True
    )


@dataclass(frozen=True, eq=False)
class Findings:
    kind: Kind
    table: pd.DataFrame
    """Likeliest first, a row a product. The listings of one group of duplicates share their `finding`."""
    notes: list[str]

    @cached_property
    def heads(self) -> pd.DataFrame:
        """The first row of each finding."""
        return self.table.drop_duplicates("finding")

    def corrections(self, finding: str) -> list[dict[str, str]]:
        rows = self.table[self.table["finding"] == finding].to_dict("records")
        if not rows:
            raise ProdsimError("That finding is not in the list any more; the build may have changed.")
        if self.kind == "duplicates":
            changes = [(row, "duplicate_of", "", rows[0]["id"]) for row in rows[1:]]
        elif self.kind == "categories":
            changes = [(row, "category", row["category"], row["suggested"]) for row in rows]
        else:
            changes = [(row, "price", _number(row["price"]), _number(row["estimate"])) for row in rows]
        return [
            dict(zip(CORRECTION_COLUMNS, (row["id"], row["title"], *change), strict=True))
            for row, *change in changes
        ]


def _number(amount: float) -> str:
    return np.format_float_positional(amount, precision=2, trim="-")

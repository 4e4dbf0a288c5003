"""Findings that can be accepted or dismissed, and the corrections that they stand for."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from prodsim_core.catalog.notebook import table_html
from prodsim_core.runtime.errors import ProdsimError, unknown_choice

FindingKind = Literal["duplicates", "categories", "prices", "contradictions"]
Correction = dict[str, str]
DUPLICATE_OF = "duplicate_of"
FIELDS = {"duplicates": DUPLICATE_OF, "categories": "category", "prices": "price"}
"""What each kind of finding would correct. A contradiction names its own `field`."""
OVERLAP_COLUMNS = ["category", "other", "products", "why"]
CORRECTION_COLUMNS = ["id", "title", "field", "current", "suggested"]
VARIANT_COLUMNS = ["sku", "options"]
"""Which variant a price belongs to. Its options tell it from the product's others."""

# What a finding's key is made of. Stored decisions depend on this: never change it.
_IDENTITY = {
    "duplicates": ("id", "title"),
    "categories": ("id", "title", "category", "suggested"),
    "prices": ("id", "title", "price"),
    "contradictions": ("id", "title", "field", "current"),
}


def with_keys(kind: FindingKind, table: pd.DataFrame) -> pd.DataFrame:
    """Add `finding`, a key that depends on neither the build nor the order of the file's rows."""
    identities = list(zip(*(table[column].tolist() for column in _IDENTITY[kind]), strict=True))
    if "options" in table:
        identities = [
            (*own, *filter(None, [options]))
            for own, options in zip(identities, table["options"], strict=True)
        ]
    groups = table["group"].tolist() if kind == "duplicates" else range(len(table))
    members: dict[int, list[tuple[object, ...]]] = {}
    for group, identity in zip(groups, identities, strict=True):
        members.setdefault(group, []).append(identity)
    keys = {group: finding_key(kind, own) for group, own in members.items()}
    return table.assign(finding=pd.array([keys[group] for group in groups], dtype="str"))


def finding_key(kind: FindingKind, identities: Iterable[tuple[object, ...]]) -> str:
    lines = sorted([kind, *("\t".join(map(str, values)) for values in identities)])
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:20]


@dataclass(frozen=True, eq=False)
class Findings:
    """One list of Insights."""

    kind: FindingKind
    table: pd.DataFrame
    """Likeliest first, a row a product, with its `decision`. A group's listings share their `finding`."""
    notes: list[str]
    overlaps: pd.DataFrame
    """Categories that are reported once instead of product by product: `category, other, products, why`."""

    @cached_property
    def heads(self) -> pd.DataFrame:
        """The first row of each finding."""
        return self.table.drop_duplicates("finding")

    def rows_of(self, finding: str) -> pd.DataFrame:
        rows = self.table[self.table["finding"] == finding]
        if rows.empty:
            raise ProdsimError("That finding is not in the list any more; the build may have changed.")
        return rows

    def with_split_groups(self, earlier: list[pd.DataFrame]) -> "Findings":
        """With groups as they were before a split, where they stood, each followed by what it became."""
        gone = [
            rows.assign(decision="split")
            for rows in earlier
            if not self.table["finding"].isin(rows["finding"]).any()
        ]
        if not gone:
            return self
        table = pd.concat([*gone, self.table], ignore_index=True)
        places = table.groupby("finding")[["probability", "row"]].transform("min")
        places = places.groupby(table["id"]).transform("first")
        return replace(self, table=table.iloc[np.lexsort((places["row"], -places["probability"]))])

    def corrections(self, finding: str, survivor: str | None = None) -> list[Correction]:
        """What accepting it would change. Of duplicates, the `survivor` stays: by default the first."""
        rows = self.rows_of(finding).to_dict("records")
        field = FIELDS.get(self.kind) or rows[0]["field"]
        if field == DUPLICATE_OF:
            if survivor is not None and survivor not in (ids := [row["id"] for row in rows]):
                raise unknown_choice("listing in this group with the id", survivor, ids)
            first, *rows = sorted(rows, key=lambda row: row["id"] != survivor)
            changes = [{"current": "", "suggested": first["id"], "suggested_title": first["title"]}] * len(
                rows
            )
        else:
            changes = [
                {
                    "current": as_text(row["current" if "current" in row else field]),
                    "suggested": as_text(row["suggested"]),
                }
                | {name: row[name] for name in ("pattern", *VARIANT_COLUMNS) if row.get(name)}
                for row in rows
            ]
        return [
            {"id": row["id"], "title": row["title"], "field": field, **change}
            for row, change in zip(rows, changes, strict=True)
        ]

    def _repr_html_(self) -> str:
        return table_html(self.table.drop(columns="row"), *self.notes)


def as_text(value: str | float) -> str:
    return value if isinstance(value, str) else np.format_float_positional(value, precision=2, trim="-")

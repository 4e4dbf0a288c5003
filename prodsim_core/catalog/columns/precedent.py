"""How a catalog was read when it was built, so that a later file is read in the same way."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from prodsim_core.catalog.columns.choice import Choice, ColumnChoiceNeeded
from prodsim_core.catalog.columns.headers import COLUMN_ROLES, KEYS, find_headers, header_key
from prodsim_core.catalog.columns.layouts import CLEAN_TABLE, LAYOUTS, KnownExport, layout_of
from prodsim_core.catalog.columns.roles import DECIMAL, ROLES


@dataclass(frozen=True)
class Precedent:
    columns: Mapping[str, str] = field(default_factory=dict)
    layout: str = ""
    decimal: str = ""
    is_numeric: Mapping[str, bool] = field(default_factory=dict)
    """For each of the catalog's other columns."""
    is_update: bool = False
    """The file revises the catalog's own products, so an id may stand for a title."""

    @property
    def keys(self) -> list[str]:
        """The roles by which an update can name a product."""
        return ["id", *(role for role in ("sku", "gtin") if self.columns.get(role))]

    def layout_for(self, cells: pd.DataFrame) -> KnownExport:
        """A few columns of a shop's export are still read as the whole export was."""
        own = layout_of(cells)
        if own.name or not self.is_update or not find_headers(self._parts("id", ()), cells.columns):
            return own
        return next((layout.spelt_as(cells) for layout in LAYOUTS[1:] if layout.name == self.layout), own)

    def choices(
        self, headers: Sequence[str], layout: KnownExport, given: Mapping[str, str]
    ) -> dict[str, Choice]:
        """The catalog's choices that this file has the columns for."""
        if layout is CLEAN_TABLE and self.layout != layout.name:
            return {}  # Its titles are joined already.
        free = [header for header in headers if header not in given.values()]
        choices = {}
        for role in ROLES:
            if role in given or not (text := self.columns.get(role)):
                continue
            parts = self._parts(role, headers)
            found, joined = find_headers(parts, free), len(parts) > 1 and " + " in text
            if role == "id" and not find_headers(parts[:1], free):
                continue  # A SKU that stood in for a missing id may equal another product's id.
            if role not in COLUMN_ROLES and not (self.is_update and len(found) == len(parts)):
                continue
            if len(found) == len(parts) or (found and not joined):
                choices[role] = Choice(found, joined)
            elif found and self.is_update:
                raise ColumnChoiceNeeded(
                    f"The catalog's {role} is made of '{text}', and the file has only '{' + '.join(found)}'. "
                    f"Add the rest, or say which column holds the whole {role}; none leaves it as it is.",
                    role=role,
                    candidates=[" + ".join(found), ""],
                )
        return choices

    def passed_over(self, role: str, layout: KnownExport) -> set[str]:
        """The keys of the columns that the catalog has, but not in this role: its list price is not its price."""
        applies = role in COLUMN_ROLES and (self.is_update or (self.columns.get(role) == "" and role != "id"))
        if not applies or (layout is CLEAN_TABLE and self.layout != layout.name):
            return set()
        keys = set(map(header_key, self.is_numeric))
        if role == "id" and (self.columns.get("sku") or len(self._parts("id", ())) > 1):
            keys |= {*KEYS["sku"], *map(header_key, self._parts("id", ())[1:])}
        return keys

    def is_whole(self, role: str, choice: Choice) -> bool:
        """False for the sale price alone of "sale | regular", where a blank does not mean that there is no price."""
        parts = self._parts(role, choice.headers)
        return not 0 < len(find_headers(parts, choice.headers)) < len(parts)

    @property
    def usual_decimal(self) -> str:
        """Another shop's file follows only a mark that the user chose."""
        return self.columns.get(DECIMAL, self.decimal if self.is_update else "")

    def _parts(self, role: str, headers: Sequence[str]) -> list[str]:
        text = self.columns.get(role, "")
        return [text] if text in headers else re.split(r" [+|] ", text)

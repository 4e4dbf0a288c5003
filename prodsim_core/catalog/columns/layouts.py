"""Exports whose columns are known. `assets/layouts.toml` lists them."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from typing import Self

import pandas as pd
from pydantic import BaseModel

from prodsim_core.catalog.columns.headers import COLUMN_ROLES, has_stem, header_key, stem_role
from prodsim_core.catalog.formats.table import sample_of
from prodsim_core.catalog.schema import STANDARD_COLUMNS
from prodsim_core.runtime.resources import ASSETS

_NAMED_SO = 4
_ATTRIBUTE = re.compile(r"(?s)(\w+)=(.*?)(?:,(?=\w+=)|$)")


class KnownExport(BaseModel, frozen=True, extra="forbid"):
    name: str = ""
    signature: tuple[str, ...] = ()
    """Headers that only this export has together."""
    columns: dict[str, tuple[str, ...]] = {}
    """Role -> headers, of which the first filled one counts. Other roles are found by their names and values."""
    spellings: dict[str, tuple[str, ...]] = {}
    """What a header is called in the system's other versions."""
    order: dict[str, tuple[str, str]] = {}
    """For a system that translates its headers: each in its place, with its values' pattern and its name's stem."""
    same_id: bool = False
    """Rows with one id are variants of one product."""
    variant_rows: tuple[str, str] | None = None
    """A header, and the pattern that its cell holds in a variant's row. Its product is the parent, or stands above."""
    children: tuple[str, str] | None = None
    """The header under which a product names its variants, and the pattern that finds each name."""
    attributes: str = ""
    """The header of cells such as "colour=red,size=S"."""
    translation: str = ""
    """The header that is filled in a row which only translates a product."""
    category_separator: str = ""
    between_categories: str = ""
    """The mark between the categories of a product that is in several."""
    root_category: bool = False
    """Every path opens with a level that only names the shop."""
    numbered_category: str = ""
    """What a category is called that the export gives by its number alone."""
    header_row: tuple[str, ...] = ()
    """Headers that mark the header row, where another row below it looks like one too."""
    id_pattern: str = ""
    """A row whose id is otherwise holds instructions."""
    pictures_at: str = ""
    """The address before a picture's bare name."""
    escaped_newlines: bool = False
    decimal: str = ""

    def fits(self, headers: Iterable[str]) -> bool:
        return set(map(header_key, headers)).issuperset(map(header_key, self.signature))

    def with_attributes(self, cells: pd.DataFrame) -> pd.DataFrame:
        if not self.attributes or self.attributes not in cells:
            return cells
        records = [dict(_ATTRIBUTE.findall(cell)) for cell in cells[self.attributes].tolist()]
        spread = pd.DataFrame(records, cells.index, dtype="str").fillna("")
        spread = spread.drop(columns=cells.columns, errors="ignore").apply(
            lambda column: column.str.strip('"')
        )
        return pd.concat([cells.drop(columns=self.attributes), spread], axis="columns")

    def spelt_as(self, cells: pd.DataFrame) -> Self:
        """With each header in the spelling that this file has."""
        keys = set(map(header_key, cells.columns))
        spelling = {
            name: next((one for one in (name, *others) if header_key(one) in keys), name)
            for name, others in self.spellings.items()
        }
        if self.order and not self.fits(cells.columns):
            spelling = self._by_order(sample_of(cells))

        def spelt(names: Iterable[str]) -> tuple[str, ...]:
            return tuple(spelling.get(name, name) for name in names)

        columns = {role: spelt(names) for role, names in self.columns.items()}
        rows = self.variant_rows and spelt(self.variant_rows)
        return self.model_copy(
            update={"signature": spelt(self.signature), "columns": columns, "variant_rows": rows}
        )

    def _by_order(self, sample: pd.DataFrame) -> dict[str, str]:
        """The pairing of `order` with the file's columns that suits their values and names best. Either may skip."""
        filled, names = [column[column != ""] for _, column in sample.items()], list(self.order)
        pattern = self.order[self.signature[0]][0]
        if len(filled) > 3 * len(names) + 100 or not any(
            len(column) == len(sample) and column.str.fullmatch(pattern).all() for column in filled[:2]
        ):
            return {}

        def merit(place: int, name: str) -> float:
            (pattern, stem), header = self.order[name], sample.columns[place]
            if filled[place].str.fullmatch(pattern).mean() < 0.9:
                return -1
            has_name = has_stem(header, stem) or header_key(header) == header_key(name)
            has_other = bool(stem) and stem_role(header) not in ("", "id", stem) and not has_name
            is_needed = name in self.signature and len(filled[place]) > 0
            return (
                1
                + _NAMED_SO * (has_name - has_other)
                + is_needed
                + (bool(stem) and len(filled[place]) > 0) / 4
            )

        @cache
        def best(place: int, slot: int) -> tuple[float, tuple[tuple[str, str], ...]]:
            if place == len(filled) or slot == len(names):
                return 0, ()
            score, pairs = best(place + 1, slot + 1)
            paired = score + merit(place, names[slot]), ((names[slot], sample.columns[place]), *pairs)
            return max(paired, best(place, slot + 1), best(place + 1, slot), key=lambda option: option[0])

        return dict(best(0, 0)[1])


CLEAN_TABLE = KnownExport(
    name="prodsim's clean table",
    signature=STANDARD_COLUMNS,
    columns={role: (role,) for role in COLUMN_ROLES},
    category_separator=">",
    decimal=".",
)
_LISTED = tomllib.loads((ASSETS / "layouts.toml").read_text(encoding="utf-8"))["layout"]
LAYOUTS = (CLEAN_TABLE, *map(KnownExport.model_validate, _LISTED))
HEADER_ROW_KEYS = frozenset(header_key(name) for layout in LAYOUTS for name in layout.header_row)


def layout_of(cells: pd.DataFrame) -> KnownExport:
    spelt = (layout.spelt_as(cells) if layout.spellings or layout.order else layout for layout in LAYOUTS)
    return next((layout for layout in spelt if layout.fits(cells.columns)), KnownExport())

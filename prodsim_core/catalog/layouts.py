"""Exports whose columns are known. `assets/layouts.toml` lists them."""

import tomllib
from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel

from prodsim_core.catalog.headers import COLUMN_ROLES, header_key
from prodsim_core.catalog.schema import STANDARD_COLUMNS
from prodsim_core.runtime.resources import ASSETS


class Variants(BaseModel, frozen=True, extra="forbid"):
    """How a row is known to be a variant. Without `parent`, `children` or `same_id`, its product stands above it."""

    parent: str = ""
    """The header under which a variant names its product."""
    children: tuple[str, str] | None = None
    """The header under which a product names its variants, and the pattern that finds each name."""
    referred_to_by: dict[str, str] = {}
    """Each header by which a row can be named, and the prefix that its value then carries."""
    same_id: bool = False
    only_where: tuple[str, str] | None = None
    """A header, and the pattern that its cell holds in a variant's row."""

    def can_fold(self, headers: Iterable[str]) -> bool:
        needed = filter(None, [self.parent, *(self.only_where or ())[:1], *(self.children or ())[:1]])
        return set(map(header_key, headers)).issuperset(map(header_key, needed))


class Layout(BaseModel, frozen=True, extra="forbid"):
    name: str = ""
    signature: tuple[str, ...] = ()
    """Headers that only this export has together."""
    columns: dict[str, tuple[str, ...]] = {}
    """Role -> headers, of which the first filled one counts. Other roles are found by their names."""
    spellings: dict[str, tuple[str, ...]] = {}
    """What a header is called in the system's other versions and languages."""
    variants: Variants | None = None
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

    def spelt_as(self, headers: Iterable[str]) -> Self:
        """With each header in the spelling that this file has."""
        keys = set(map(header_key, headers))

        def spelt(name: str) -> str:
            return next(
                (one for one in (name, *self.spellings.get(name, ())) if header_key(one) in keys), name
            )

        variants = self.variants and self.variants.model_copy(
            update={
                "parent": spelt(self.variants.parent),
                "referred_to_by": {spelt(name): mark for name, mark in self.variants.referred_to_by.items()},
                "only_where": (where := self.variants.only_where) and (spelt(where[0]), where[1]),
            }
        )
        columns = {role: tuple(map(spelt, names)) for role, names in self.columns.items()}
        signature = tuple(map(spelt, self.signature))
        return self.model_copy(update={"signature": signature, "columns": columns, "variants": variants})


CLEAN_TABLE = Layout(
    name="prodsim's clean table",
    signature=STANDARD_COLUMNS,
    columns={role: (role,) for role in COLUMN_ROLES},
    category_separator=">",
    decimal=".",
)
_LISTED = tomllib.loads((ASSETS / "layouts.toml").read_text(encoding="utf-8"))["layout"]
LAYOUTS = (CLEAN_TABLE, *map(Layout.model_validate, _LISTED))
HEADER_ROW_KEYS = frozenset(header_key(name) for layout in LAYOUTS for name in layout.header_row)


def layout_of(headers: Iterable[str]) -> Layout:
    headers = list(headers)
    keys = set(map(header_key, headers))
    spelt = (layout.spelt_as(headers) if layout.spellings else layout for layout in LAYOUTS)
    return next((layout for layout in spelt if keys.issuperset(map(header_key, layout.signature))), Layout())

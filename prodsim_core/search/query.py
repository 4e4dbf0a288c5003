"""One product to find neighbours for: a listed one, a bare title, or a title with other fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.schema import CATEGORY_LEVELS, VARIANTS, as_products
from prodsim_core.indexes.filters import as_text, find_category
from prodsim_core.indexes.searcher import UNLISTED
from prodsim_core.runtime.errors import ProdsimError, UnknownProduct, unknown_choice
from prodsim_core.vectors.encoding import Encoding

LONGEST_FIELD = 10_000


@dataclass(frozen=True, eq=False)
class Query:
    build: Build
    row: int = UNLISTED
    given: Mapping[str, Any] = field(default_factory=dict)
    """The fields of a product that is not listed."""

    @cached_property
    def products(self) -> pd.DataFrame:
        """A product table of one row. Making it takes longer than most searches."""
        return self.build.take([self.row]) if self.listed else as_products([self.given])

    @property
    def product(self) -> pd.Series:
        return self.products.iloc[0]

    def value(self, column: str) -> Any:
        if self.listed:
            return values_at(self.build, column, np.array([self.row]))[0]
        return self.product[column] if column in CATEGORY_LEVELS else self.given.get(column, "")

    @property
    def title(self) -> str:
        return str(self.value("title"))

    @property
    def listed(self) -> bool:
        return self.row != UNLISTED

    @property
    def is_photo(self) -> bool:
        return "image" in self.given

    def encode(self, build: Build, method: str) -> Encoding:
        if self.listed:
            return build.encoding(method).take(np.array([self.row]))
        return build.method(method).encode(self.products)


def values_at(build: Build, column: str, rows: np.ndarray) -> list[Any]:
    """Some products' values, from memory. `Build.take` reads a large catalog's rows from disk."""
    facets = build.facets
    coded = {"brand": (facets.brand, facets.brands), "category": (facets.category, facets.categories)}
    if column in coded:
        codes, names = coded[column]
        return [names[code] for code in codes[rows].tolist()]
    return list((facets.price if column == "price" else build.column(column).array).take(rows).tolist())


def listed_query(build: Build, product_id: str | int) -> Query:
    row = int(build.rows_of([as_text(product_id)])[0])
    if row < 0:
        raise UnknownProduct(f"No product in this build has the id '{product_id}'.")
    return Query(build, row)


def photo_query(build: Build, photo: str | Path | bytes) -> Query:
    from prodsim_core.pictures.collection import photo_image

    require_photo_method(build)
    return Query(build, given={"image": photo_image(build.thumbnails, photo)})


def require_photo_method(build: Build) -> str:
    if not build.photo_methods:
        raise ProdsimError("This build cannot search by photo. Build with --methods hybrid,picture.")
    return build.photo_methods[0]


def query_fields(build: Build) -> list[str]:
    """What a typed query may give besides its title."""
    unasked = ("id", "title", "image", VARIANTS, *CATEGORY_LEVELS)
    return [name for name in build.table.columns if name not in unasked]


def typed_query(build: Build, title: str, fields: Mapping[str, object] | None = None) -> Query:
    """Fields go by the clean table's names or by the file's headers, in any letter case."""
    if not title.strip():
        raise ProdsimError("The query is empty. Type a product's title.")
    names = {name.casefold(): name for name in query_fields(build)}
    for role, header in build.manifest.catalog.columns.items():
        if role in names:
            names.setdefault(header.casefold(), role)
    record: dict[str, object] = {}
    for given, value in {"title": title, **(fields or {})}.items():
        text = "" if value is None else str(value).strip()
        if len(text) > LONGEST_FIELD:
            raise ProdsimError(f"The query's {given} is longer than {LONGEST_FIELD:,} characters.")
        if given != "title" and given.casefold() not in names:
            raise unknown_choice("field", given, query_fields(build))
        if text:
            name = names.get(given.casefold(), "title")
            record[name] = _as_in_catalog(build, name, text)
    return Query(build, given=record)


def _as_in_catalog(build: Build, name: str, text: str) -> str | float:
    if name == "category":
        return find_category(build.facets, text)
    if name == "brand" and (codes := build.facets.brand_codes.get(text.casefold())):
        return build.facets.brands[codes[0]]
    if not build.table.is_numeric(name):
        return text
    try:
        number = float(text)
    except ValueError:
        number = np.nan
    if not np.isfinite(number):
        raise ProdsimError(f"The {name} must be a plain number such as 12.5, not '{text}'.")
    return number

"""Products from outside a build, to price, match or add: a second catalog file, or pasted lines."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.columns.precedent import Precedent
from prodsim_core.catalog.formats.any_file import SUFFIXES, TableSource
from prodsim_core.catalog.schema import as_products, other_columns
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.search.query import LONGEST_FIELD

_FILE_NAME = re.compile(rf"(?i)[^\n]+\.(?:{'|'.join(SUFFIXES)})")

Products: TypeAlias = TableSource | Iterable[str]
"""A file or a DataFrame; or titles, as a list or as lines of text."""


def read_outside(
    build: Build,
    source: TableSource | Catalog,
    columns: Mapping[str, str] | None = None,
    progress: Progress = silent,
    is_update: bool = False,
) -> Catalog:
    """Read a second file as the build's own was read, where it has the same columns."""
    from prodsim_core.catalog.reader import CatalogFile

    if isinstance(source, Catalog):
        return source
    precedent = precedent_of(build, is_update)
    return CatalogFile(source, {**precedent.columns, **(columns or {})}, progress).read(
        columns, progress, precedent
    )


def read_with_pictures(
    build: Build,
    source: TableSource | Catalog,
    columns: Mapping[str, str] | None = None,
    progress: Progress = silent,
    keep: bool = True,
) -> Catalog:
    """The same with its pictures, if the build compares them. `keep` stores their thumbnails."""
    from prodsim_core.pictures.collection import with_pictures

    catalog = read_outside(build, source, columns)
    return with_pictures(catalog, build.thumbnails, progress, fetch=bool(build.pictures), keep=keep)


def precedent_of(build: Build, is_update: bool = False) -> Precedent:
    """How a later file is to be read."""
    record, table = build.manifest.catalog, build.table
    is_numeric = {name: table.is_numeric(name) for name in other_columns(table.columns)}
    return Precedent(record.columns, record.layout, record.decimal, is_numeric, is_update)


def read_wanted(
    build: Build,
    products: Products | Catalog,
    columns: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> Catalog | list[str]:
    """A table as a catalog, and titles as lines. Text that ends like a file's name is one."""
    if isinstance(products, str) and not _FILE_NAME.fullmatch(products):
        return products.splitlines()
    if isinstance(products, str | Path | pd.DataFrame | Catalog):
        return read_outside(build, products, columns, progress)
    return ["" if pd.isna(line) else str(line) for line in products]


def every_row(build: Build, products: Products) -> pd.DataFrame:
    """The clean table with one row for each that was given: none is folded or left out."""
    from prodsim_core.catalog.reader import clean_rows

    if isinstance(products, str) and not _FILE_NAME.fullmatch(products):
        products = [products]
    if not isinstance(products, str | Path | pd.DataFrame):
        return clean_rows(pd.DataFrame({"title": list(products)}), Precedent())
    return clean_rows(products, precedent_of(build))


def read_lines(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ProdsimError(f"Cannot read {path}: {error.strerror or error}.") from error
    except UnicodeError:
        raise ProdsimError(f"{path.name} is not text in UTF-8. Save it so, or leave out --lines.") from None


def products_of_lines(build: Build, lines: Iterable[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """A line is a listed product's id, or else a title. Also gives each one's catalog row, or -1."""
    numbered = {number: line.strip() for number, line in enumerate(lines, start=1) if line.strip()}
    if not numbered:
        raise ProdsimError("The list is empty. Give one id or title a line.")
    for number, line in numbered.items():
        if len(line) > LONGEST_FIELD:
            raise ProdsimError(
                f"Line {number} is longer than {LONGEST_FIELD:,} characters. Give one title a line."
            )
    rows = build.rows_of(numbered.values())
    typed = pd.DataFrame({"id": [f"line {number}" for number in numbered], "title": list(numbered.values())})
    listed = build.take(rows[rows >= 0]).set_axis(np.flatnonzero(rows >= 0))
    return as_products(pd.concat([listed, typed[rows < 0]]).sort_index()), rows

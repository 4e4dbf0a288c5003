"""Products from outside a build, to price, match or add: a second catalog file, or pasted lines."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.schema import as_products
from prodsim_core.querying.query import LONGEST_FIELD
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent


def read_outside(
    build: Build, path: Path, columns: Mapping[str, str] | None = None, progress: Progress = silent
) -> Catalog:
    """Read a second catalog. Headers that the build's own file had too keep their roles and spelling."""
    from prodsim_core.catalog.reader import catalog_from, catalog_name, load_rows

    built, given = build.manifest.catalog, dict(columns or {})
    table = load_rows(path, built.columns | given, progress)
    headers = set(table.cells.columns) - set(given.values())
    inherited = {role: header for role, header in built.columns.items() if header in headers}
    catalog = catalog_from(table, catalog_name(path.name), inherited | given, progress)
    spelling = {name.casefold(): name for name in build.table.columns if name not in catalog.products}
    catalog.products.columns = [spelling.pop(name.casefold(), name) for name in catalog.products.columns]
    return catalog


def read_lines(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ProdsimError(f"Cannot read {path}: {error.strerror or error}.") from error
    except UnicodeError:
        raise ProdsimError(f"{path.name} is not text in UTF-8. Save it so, or leave out --lines.") from None


def products_of_lines(build: Build, text: str) -> tuple[pd.DataFrame, np.ndarray]:
    """A line is a listed product's id, or else a title. Also gives each one's catalog row, or -1."""
    numbered = {
        number: line.strip() for number, line in enumerate(text.splitlines(), start=1) if line.strip()
    }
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

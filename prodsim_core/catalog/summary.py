"""How a file was read, for the command and the page to show."""

import pandas as pd

from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.columns.attributes import role_headers
from prodsim_core.catalog.columns.headers import ATTRIBUTE_ROLES, COLUMN_ROLES
from prodsim_core.catalog.formats.table import cell_text
from prodsim_core.catalog.schema import other_columns


def column_summary(catalog: Catalog) -> pd.DataFrame:
    """`role, column, filled, example`: the roles first, then the file's other columns."""
    rows = []
    attributes = {
        header: role
        for role in ATTRIBUTE_ROLES
        for header in role_headers(catalog.columns.get(role, ""), list(catalog.products.columns))
    }
    for name in (*COLUMN_ROLES, *other_columns(catalog.products)):
        cells = catalog.products[name]
        numeric = cells.dtype.kind == "f"
        filled = cells.notna() if numeric else cells != ""
        example = cell_text(cells.iloc[filled.argmax()].item()) if numeric else cells.iloc[filled.argmax()]
        other_role = attributes.get(name, "other number" if numeric else "other text")
        role, header = (name, catalog.columns.get(name, "")) if name in COLUMN_ROLES else (other_role, name)
        rows.append((role, header, int(filled.sum()), " ".join(example.split())[:60]))
    return pd.DataFrame(rows, columns=["role", "column", "filled", "example"])

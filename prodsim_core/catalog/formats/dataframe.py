"""A DataFrame, read as the cells of a file so that the same code cleans both."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa

from prodsim_core.catalog.formats.parquet import column_text
from prodsim_core.catalog.formats.table import Table, TableBuilder, cell_text, unique_headers


def read_dataframe(frame: pd.DataFrame) -> Table:
    """A named index, such as `set_index("id")` leaves, is a column. Rows are counted from 1."""
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    builder = TableBuilder("row")
    cells = {}
    for header, (_, column) in zip(unique_headers(list(map(str, frame.columns))), frame.items(), strict=True):
        if column.dtype == "str" or column.dtype.kind in "fiu":
            cells[header] = column_text(pa.table({"cells": column})["cells"].combine_chunks())
            fractional = column.dtype.kind == "f"
        else:
            values = column.astype(object).where(column.notna(), None).tolist()
            cells[header] = [cell_text(_plain(value)) for value in values]
            fractional = any(isinstance(value, float | Decimal) for value in values)
        if fractional:
            builder.stored_as_numbers.add(header)
    builder.add_columns(range(1, len(frame) + 1), cells)
    return builder.finish([])


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value

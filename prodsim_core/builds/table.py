"""The product table on disk, from which a few rows are read without reading it all."""

from bisect import bisect_left
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from prodsim_core.builds.manifest import reading
from prodsim_core.catalog.formats.table import cell_text
from prodsim_core.vectors.segments import Layout

_FILE = "products.parquet"
_ROWS_A_GROUP, _ROWS_AT_ONCE = 1_000, 100_000
_KEPT_IN_MEMORY_UP_TO = 100_000
_FEW_IDS, _SCANS_BEFORE_SORTING = 100, 8


class TableFile:
    """One segment."""

    def __init__(self, folder: Path) -> None:
        self.path = path = folder / _FILE
        with reading(path):
            self.metadata = pq.read_metadata(path)
        self.columns: list[str] = self.metadata.schema.names

    @staticmethod
    def write(folder: Path, products: pd.DataFrame) -> None:
        table = pa.Table.from_pandas(products, preserve_index=False).replace_schema_metadata()
        pq.write_table(table, folder / _FILE, row_group_size=_ROWS_A_GROUP, write_statistics=False)

    def read(self, columns: list[str] | None = None, rows: np.ndarray | None = None) -> pa.Table:
        # A reader of its own for each call: visitors read from several threads.
        with reading(self.path), pq.ParquetFile(self.path, metadata=self.metadata, pre_buffer=False) as file:
            if rows is None:
                return file.read(columns)
            order, parts = np.argsort(rows, kind="stable"), []
            # Many rows are read stretch by stretch, so that the rows between them are never all held.
            cuts = np.flatnonzero(np.diff(rows[order] // _ROWS_AT_ONCE) * (len(rows) > _ROWS_A_GROUP)) + 1
            for some in np.split(rows[order], cuts):
                groups, places = np.unique(some // _ROWS_A_GROUP, return_inverse=True)
                parts.append(
                    file.read_row_groups(groups.tolist(), columns, False).take(
                        places * _ROWS_A_GROUP + some % _ROWS_A_GROUP
                    )
                )
        return _in_order(pa.concat_tables(parts), np.argsort(order))


class ProductTable:
    """A whole catalog's."""

    def __init__(self, folder: Path, layout: Layout) -> None:
        self._layout = layout
        self._files = [TableFile(each) for each in layout.folders(folder)]
        self.columns = self._files[0].columns
        self._columns: dict[str, pd.Series] = {}
        self._lookups = 0

    def __len__(self) -> int:
        return len(self._layout)

    def is_numeric(self, name: str) -> bool:
        column = self._files[0].metadata.schema.column(self.columns.index(name))
        return bool(column.physical_type != "BYTE_ARRAY")

    @cached_property
    def whole(self) -> pd.DataFrame:
        return self._every_row(None)

    def column(self, name: str) -> pd.Series:
        if name not in self._columns:
            self._columns[name] = self._every_row([name])[name]
        return self._columns[name]

    def take(self, rows: np.ndarray) -> pd.DataFrame:
        if len(self) <= _KEPT_IN_MEMORY_UP_TO:
            return self.whole.take(rows).reset_index(drop=True)
        if self._layout.is_plain:
            return _frame(self._files[0].read(rows=rows))
        taken, order = self._layout.gather(rows, lambda number, own: self._files[number].read(rows=own))
        return _frame(_in_order(pa.concat_tables(taken, promote_options="permissive"), order))

    def rows_of(self, ids: list[str] | pd.Series) -> np.ndarray:
        """-1 for an id that is not in the catalog."""
        if not (isinstance(ids, pd.Series) and ids.dtype == "str"):
            ids = [cell_text(one.item() if isinstance(one, np.generic) else one) for one in ids]
        self._lookups += 1
        # Sorting the ids costs as much as many scans, so it waits until a process keeps asking.
        if isinstance(ids, list) and len(ids) <= _FEW_IDS and self._lookups > _SCANS_BEFORE_SORTING:
            return np.array(list(map(self._row_of, ids)), dtype=np.int64)
        listed = pa.array(self.column("id"))
        wanted = pa.array(ids, listed.type)
        # Hashing the few wanted ids beats hashing the whole catalog's.
        rows = np.flatnonzero(pc.is_in(listed, wanted))
        places = pc.index_in(wanted, listed.take(rows)).fill_null(len(rows)).to_numpy()
        return np.append(rows, -1)[places]

    @cached_property
    def _by_id(self) -> tuple[pa.Array | pa.ChunkedArray, np.ndarray]:
        listed = pa.array(self.column("id"))
        return listed, pc.sort_indices(listed).to_numpy().astype(np.int64)

    def _row_of(self, wanted: str) -> int:
        listed, order = self._by_id
        place = bisect_left(order, wanted, key=lambda row: listed[row].as_py())
        return int(order[place]) if place < len(order) and listed[order[place]].as_py() == wanted else -1

    def _every_row(self, columns: list[str] | None) -> pd.DataFrame:
        table = pa.concat_tables([file.read(columns) for file in self._files], promote_options="permissive")
        return _frame(table.combine_chunks() if self._layout.is_plain else table.take(self._layout.places))


def _in_order(table: pa.Table, order: np.ndarray) -> pa.Table:
    return table if (np.diff(order) > 0).all() else table.take(order)


def _frame(table: pa.Table) -> pd.DataFrame:
    products: pd.DataFrame = table.to_pandas()
    return products

"""The product table on disk, from which a few rows are read without reading it all."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from prodsim_core.builds.manifest import reading

_ROWS_A_GROUP = 1_000
_KEPT_IN_MEMORY_UP_TO = 100_000


class ProductTable:
    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path):
            self.metadata = pq.read_metadata(path)
        self.columns: list[str] = self.metadata.schema.names
        self._columns: dict[str, pd.Series] = {}

    @staticmethod
    def write(path: Path, products: pd.DataFrame) -> None:
        table = pa.Table.from_pandas(products, preserve_index=False).replace_schema_metadata()
        pq.write_table(table, path, row_group_size=_ROWS_A_GROUP, write_statistics=False)

    def __len__(self) -> int:
        return int(self.metadata.num_rows)

    def is_numeric(self, name: str) -> bool:
        return bool(self.metadata.schema.column(self.columns.index(name)).physical_type != "BYTE_ARRAY")

    @cached_property
    def whole(self) -> pd.DataFrame:
        return self._read(None, None)

    def column(self, name: str) -> pd.Series:
        if name not in self._columns:
            self._columns[name] = self._read(None, [name])[name]
        return self._columns[name]

    def take(self, rows: np.ndarray) -> pd.DataFrame:
        if len(self) <= _KEPT_IN_MEMORY_UP_TO:
            return self.whole.take(rows).reset_index(drop=True)
        groups, places = np.unique(rows // _ROWS_A_GROUP, return_inverse=True)
        return self._read(groups.tolist(), None, places * _ROWS_A_GROUP + rows % _ROWS_A_GROUP)

    def rows_of(self, ids: list[str]) -> np.ndarray:
        """-1 for an id that is not in the catalog."""
        listed = pa.array(self.column("id"))
        wanted = pa.array(ids, listed.type)
        # Hashing the few wanted ids beats hashing the whole catalog's.
        rows = np.flatnonzero(pc.is_in(listed, wanted))
        places = pc.index_in(wanted, listed.take(rows)).fill_null(len(rows)).to_numpy()
        return np.append(rows, -1)[places]

    def _read(
        self, groups: list[int] | None, columns: list[str] | None, rows: np.ndarray | None = None
    ) -> pd.DataFrame:
        # A reader of its own for each call: visitors read from several threads.
        with reading(self.path), pq.ParquetFile(self.path, metadata=self.metadata, pre_buffer=False) as file:
            table = file.read(columns) if groups is None else file.read_row_groups(groups, columns, False)
        products: pd.DataFrame = (table.combine_chunks() if rows is None else table.take(rows)).to_pandas()
        return products

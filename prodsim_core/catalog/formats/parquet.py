"""Parquet."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from prodsim_core.catalog import limits
from prodsim_core.catalog.formats.table import Table, TableBuilder, cell_text, unique_headers
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress

# Few rows at a time: one long value repeated takes no room in the file, and a lot once read.
_BATCH_ROWS = 256


def parquet_files(folder: Path) -> list[Path]:
    return sorted(
        path for path in folder.iterdir() if path.suffix.lower() == ".parquet" and path.name[0] != "."
    )


def count_rows(files: Sequence[Path]) -> int:
    """0 if one is damaged, which reading it will report."""
    try:
        return sum(pq.read_metadata(file).num_rows for file in files)
    except (pa.ArrowException, OSError):
        return 0


def read_parquet(parts: Sequence[IO[bytes] | Path], name: str, progress: Progress) -> Table:
    """One table from one or several files, with the rows counted on through them."""
    try:
        return _read(parts, name, progress)
    except MemoryError:  # Arrow's is also an ArrowException, but says nothing of the file.
        raise
    except pa.ArrowException as error:
        raise ProdsimError(f"{name} is not valid Parquet: {error} Export it again.") from error


def _read(parts: Sequence[IO[bytes] | Path], name: str, progress: Progress) -> Table:
    described = [pq.read_metadata(part) for part in parts]
    total = sum(part.num_rows for part in described)
    subject, limit = f"The unpacked size of {name}", limits.IN_MEMORY_BYTES
    for file in described:
        limits.check_shape(file.num_rows, file.num_columns)
        groups = map(file.row_group, range(file.num_row_groups))
        limits.check_bytes(subject, sum(group.total_byte_size for group in groups), limit)
    if len(parts) > 1:
        limits.check_folder(name, total)
    builder = TableBuilder("row")
    rows = 0
    for part in parts:
        builder.start_file()
        size = 0
        for batch in pq.ParquetFile(part).iter_batches(_BATCH_ROWS, use_threads=False):
            flat = pa.Table.from_batches([batch]).flatten()
            cells = {}
            for header, column in zip(unique_headers(flat.column_names), flat.columns, strict=True):
                if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
                    builder.stored_as_numbers.add(header)
                cells[header] = as_text(column.combine_chunks())
                size += cells[header].nbytes
                limits.check_bytes(subject, size, limit)
            builder.add_columns(range(rows + 1, rows + len(batch) + 1), cells)
            rows += len(batch)
            progress("Reading the file", rows / total)
    return builder.finish([])


def as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_float32(column.type):
        column = column.cast(pa.string()).cast(pa.float64())
    # Arrow would write a barcode that was stored as a float with an exponent.
    if pa.types.is_nested(column.type) or pa.types.is_floating(column.type):
        return pa.array(map(cell_text, column.to_pylist()), pa.large_string())
    try:
        return pc.cast(column, pa.large_string())
    except pa.ArrowInvalid:  # Bytes that are not text, such as a picture.
        return pa.nulls(len(column), pa.large_string())

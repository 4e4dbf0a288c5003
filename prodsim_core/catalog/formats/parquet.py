"""Parquet."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from prodsim_core.catalog import limits
from prodsim_core.catalog.formats.source import Source
from prodsim_core.catalog.formats.table import Table, TableBuilder, cell_text, unique_headers
from prodsim_core.errors import ProdsimError

# Few rows at a time: one long value repeated takes no room in the file, and a lot once read.
_BATCH_ROWS = 256


def read_parquet(source: Source) -> Table:
    try:
        return _read(pq.ParquetFile(source.stream), source)
    except pa.ArrowException as error:
        raise ProdsimError(f"{source.name} is not valid Parquet: {error} Export it again.") from error


def _read(file: pq.ParquetFile, source: Source) -> Table:
    total = file.metadata.num_rows
    subject = f"The unpacked size of {source.name}"
    limits.check_shape(total, file.metadata.num_columns)
    stored = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
    limits.check_bytes(subject, stored, limits.IN_MEMORY_BYTES)
    builder = TableBuilder("row")
    rows = size = 0
    for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
        flat = pa.Table.from_batches([batch]).flatten()
        columns = dict(zip(unique_headers(flat.column_names), flat.columns, strict=True))
        builder.stored_as_numbers.update(
            name
            for name, column in columns.items()
            if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)
        )
        cells = {name: _as_text(column.combine_chunks()) for name, column in columns.items()}
        size += sum(column.nbytes for column in cells.values())
        limits.check_bytes(subject, size, limits.IN_MEMORY_BYTES)
        builder.add_columns(range(rows + 1, rows + len(batch) + 1), cells)
        rows += len(batch)
        source.progress("Reading the file", rows / total)
    return builder.finish([])


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_float32(column.type):
        column = column.cast(pa.string()).cast(pa.float64())
    # Arrow would write a barcode that was stored as a float with an exponent.
    if pa.types.is_nested(column.type) or pa.types.is_floating(column.type):
        return pa.array(map(cell_text, column.to_pylist()), pa.large_string())
    try:
        return pc.cast(column, pa.large_string())
    except pa.ArrowInvalid:  # Bytes that are not text, such as a picture.
        return pa.nulls(len(column), pa.large_string())

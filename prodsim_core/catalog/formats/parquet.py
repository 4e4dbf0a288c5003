"""Parquet."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from prodsim_core.catalog import limits
from prodsim_core.catalog.formats.source import READING
from prodsim_core.catalog.formats.table import Table, TableBuilder, cell_text, unique_headers
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress

# Few rows at a time: one long value repeated takes no room in the file, and a lot once read.
_BATCH_ROWS, _JOINED_BYTES = 256, 8_000_000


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
        for batch in _batches(pq.ParquetFile(part)):
            flat = batch.flatten()
            cells = {}
            for header, column in zip(unique_headers(flat.column_names), flat.columns, strict=True):
                if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
                    builder.stored_as_numbers.add(header)
                cells[header] = column_text(column.combine_chunks())
                size += cells[header].nbytes
                limits.check_bytes(subject, size, limit)
            builder.add_columns(range(rows + 1, rows + len(batch) + 1), cells)
            rows += len(batch)
            progress(READING, rows / total)
    return builder.finish([])


def _batches(file: pq.ParquetFile) -> Iterator[pa.Table]:
    """Small ones are joined, unless they hold dictionaries, whose true size shows only as text."""
    most = 0 if any("dictionary" in str(kind) for kind in file.schema_arrow.types) else _JOINED_BYTES
    held, size = [], 0
    for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
        held.append(batch)
        size += batch.get_total_buffer_size()
        if size > most:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)


def column_text(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        numbers = column.cast(pa.float32() if pa.types.is_float16(column.type) else column.type)
        encoded = numbers.dictionary_encode()
        distinct = encoded.dictionary
        if pa.types.is_float32(column.type):
            distinct = distinct.cast(pa.string()).cast(pa.float64())
        # Arrow would write a barcode that was stored as a float with an exponent.
        return pa.array(map(cell_text, distinct.to_pylist()), pa.large_string()).take(encoded.indices)
    if pa.types.is_nested(column.type):
        return pa.array(map(cell_text, column.to_pylist()), pa.large_string())
    try:
        return pc.cast(column, pa.large_string())
    except pa.ArrowInvalid:  # Bytes that are not text, such as a picture.
        return pa.nulls(len(column), pa.large_string())

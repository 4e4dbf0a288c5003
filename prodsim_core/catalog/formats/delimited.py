"""CSV and its relatives, with any usual separator."""

import csv
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prodsim_core.catalog import limits
from prodsim_core.catalog.exports import unguard_formulas
from prodsim_core.catalog.formats.records import NO_SEPARATOR, Records
from prodsim_core.catalog.formats.source import CHUNK, READING, Source, pieces
from prodsim_core.catalog.formats.table import (
    HEADER_SEARCH_ROWS,
    Table,
    TableBuilder,
    find_header,
    header_at,
    places,
    unique_headers,
)
from prodsim_core.runtime.errors import ProdsimError

_SEPARATORS = ",\t;|"


@dataclass(frozen=True)
class _Shape:
    separator: str
    header_line: int
    headers: list[str]


def read_delimited(source: Source, known: Collection[str]) -> Table:
    csv.field_size_limit(limits.LINE_CHARACTERS)
    lines = _lines(source.utf8())
    top = lines[:HEADER_SEARCH_ROWS].to_pylist()
    shape = _find_shape(top, known)
    notes = source.notes
    if above := [
        number
        for number, line in enumerate(top[: shape.header_line - 1], 1)
        if line.strip(" \n" + _SEPARATORS)
    ]:
        notes.append(f"The header is on line {shape.header_line}. Skipped above it: {places('line', above)}.")

    records = Records(lines[shape.header_line :], shape.separator, len(shape.headers))
    builder, first_line = TableBuilder("line", shape.headers), shape.header_line + 1
    for rows, columns in records.batches():
        builder.add_columns(rows + first_line, dict(zip(shape.headers, columns, strict=True)))
        source.progress(READING, rows.max(initial=0) / len(lines))
    builder.broken = [replace(row, line=row.line + first_line) for row in records.broken]
    if too_short := [row + first_line for row in records.too_short]:
        builder.omits_blanks = True
        notes.append(
            f"Fewer fields than the header in {places('line', too_short)}: the last ones were taken "
            "as empty. Check there for a lost separator or a line break outside quotes."
        )
    del records, lines
    table = builder.finish(notes)
    return replace(table, cells=table.cells.apply(unguard_formulas))


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.rstrip("\n")], delimiter=separator, skipinitialspace=True), [])


def _find_shape(top: list[str], known: Collection[str]) -> _Shape:
    def fit(separator: str) -> tuple[tuple[int, bool, int], _Shape]:
        rows = [_split(line[:100_000], separator) for line in top]
        header = find_header(rows, known)
        names, place = header_at(rows, header.place, known) if header.filled else ([], 0)
        alike = sum(len(row) == len(names) for row in rows)
        return (header.known_names, len(names) > 1, alike), _Shape(separator, place + 1, names)

    _, shape = max(map(fit, _SEPARATORS), key=lambda fitted: fitted[0])
    if not shape.headers:
        raise ProdsimError(f"The first {HEADER_SEARCH_ROWS} lines of the file are empty. Export it again.")
    separator = shape.separator if len(shape.headers) > 1 else NO_SEPARATOR
    names = unguard_formulas(pd.Series(shape.headers, dtype="str")).tolist()
    return _Shape(separator, shape.header_line, unique_headers(names))


def _lines(content: bytes) -> pa.Array:
    """With their line ends."""
    codes = np.frombuffer(content, dtype=np.uint8)
    ends = [
        np.flatnonzero(codes[at : at + CHUNK] == ord("\n")) + at + 1 for at in range(0, len(codes), CHUNK)
    ]
    unended = np.full(int(not content.endswith(b"\n")), len(content))
    offsets = np.concatenate([[0], *ends, unended], dtype=np.int64)
    lines = pieces(content, offsets)
    for line in np.flatnonzero(np.diff(offsets) >= limits.LINE_CHARACTERS).tolist():
        if pc.utf8_length(lines[line]).as_py() >= limits.LINE_CHARACTERS:
            raise limits.line_too_long(line + 1)
    return lines

"""Excel workbooks."""

import re
import zipfile
from collections.abc import Collection
from functools import partial, reduce
from itertools import islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from prodsim_core.catalog import limits
from prodsim_core.catalog.formats.source import CHUNK, Source
from prodsim_core.catalog.formats.table import (
    BATCH_ROWS,
    HEADER_SEARCH_ROWS,
    HeaderGuess,
    Table,
    TableBuilder,
    cell_text,
    find_header,
    unique_headers,
)
from prodsim_core.runtime.errors import ProdsimError

_FILLED_CELL = re.compile(rb"""[<:]c [^<>]*?\br=["']([A-Z]+)(\d+)["'][^<>/]*>""")


def read_workbook(source: Source, known: Collection[str]) -> Table:
    if source.head(2) == b"PK":
        _check_size(source)
    source.stream.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(source.stream)
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except CalamineError as error:
        raise ProdsimError(
            f"{source.name} cannot be opened as a workbook: {error}. Save it again as xlsx, without a password."
        ) from error
    headers = {sheet: _find_header(sheet, known) for sheet in sheets if sheet.height}
    if not headers:
        raise ProdsimError(f"{source.name} is empty. Export it again.")
    sheet = max(headers, key=lambda sheet: headers[sheet].known_names)
    if others := [f"'{other.name}'" for other in headers if other is not sheet]:
        source.notes.append(f"Only the sheet '{sheet.name}' was read, not {', '.join(others)}.")
    return _read_sheet(sheet, headers[sheet].place, source)


def _find_header(sheet: CalamineSheet, known: Collection[str]) -> HeaderGuess:
    top = islice(sheet.iter_rows(), HEADER_SEARCH_ROWS)
    return find_header([[cell_text(cell) for cell in row] for row in top], known)


def _read_sheet(sheet: CalamineSheet, header_place: int, source: Source) -> Table:
    rows = enumerate(sheet.iter_rows(), start=1)
    *above, (header_row, names) = islice(rows, header_place + 1)
    if any(cell != "" for _, row in above for cell in row):
        source.notes.append(f"The header is in row {header_row}. The rows above it were skipped.")
    headers = unique_headers([cell_text(name) for name in names])
    builder = TableBuilder("row", headers)
    while batch := dict(islice(rows, BATCH_ROWS)):
        columns = dict(zip(headers, zip(*batch.values(), strict=True), strict=True))
        builder.stored_as_numbers.update(
            header for header, cells in columns.items() if float in map(type, cells)
        )
        builder.add_columns(
            list(batch), {header: list(map(cell_text, cells)) for header, cells in columns.items()}
        )
        source.progress("Reading the file", min(1, max(batch) / sheet.height))
    return builder.finish(source.notes)


def _check_size(source: Source) -> None:
    """The parser lays out every cell up to the farthest one, and aborts the process if that cannot fit."""
    archive = zipfile.ZipFile(source.stream)
    unpacked = sum(member.file_size for member in archive.infolist())
    limits.check_bytes(f"The unpacked size of {source.name}", unpacked, limits.IN_MEMORY_BYTES)
    cells = 0
    for member in archive.infolist():
        width = height = 0
        with archive.open(member) as part:
            overlap = b""
            for chunk in iter(partial(part.read, CHUNK), b""):
                if len(chunk) == CHUNK and b"<" not in chunk + overlap and member.filename.endswith(".xml"):
                    raise limits.cell_too_long(source.name)
                if found := _FILLED_CELL.findall(overlap + chunk):
                    letters, numbers = zip(*found, strict=True)
                    width = max(width, *map(_column_number, set(letters)))
                    height = max(height, *map(int, set(numbers)))
                overlap = chunk[-200:]
                if cells + width * height > limits.SHEET_CELLS:
                    raise limits.TooLarge(
                        f"The used area of {source.name}",
                        f"{limits.SHEET_CELLS:,} cells",
                        "Delete stray cells far from the table, or save it as CSV.",
                    )
        cells += width * height


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, letters, 0)

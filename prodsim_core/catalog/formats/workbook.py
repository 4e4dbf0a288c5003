"""Excel workbooks."""

import re
import zipfile
from collections.abc import Collection, Iterator
from functools import partial, reduce
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from prodsim_core.catalog import limits
from prodsim_core.catalog.columns.choice import listed
from prodsim_core.catalog.columns.headers import SHEET
from prodsim_core.catalog.formats.source import CHUNK, Source
from prodsim_core.catalog.formats.table import (
    BATCH_ROWS,
    HEADER_SEARCH_ROWS,
    Table,
    TableBuilder,
    cell_text,
    find_header,
    header_at,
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
        sheets = [book.get_sheet_by_name(name, load_merged_cells=True) for name in names]
    except CalamineError as error:
        raise ProdsimError(
            f"{source.name} cannot be opened as a workbook: {error}. Save it again as xlsx, without a password."
        ) from error
    tops = {
        sheet: [list(map(cell_text, row)) for row in islice(_rows(sheet, False), HEADER_SEARCH_ROWS)]
        for sheet in sheets
        if sheet.height
    }
    if not tops:
        raise ProdsimError(f"{source.name} is empty. Export it again.")
    guesses = {sheet: find_header(top, known) for sheet, top in tops.items()}
    headers = {sheet: header_at(top, guesses[sheet].place, known) for sheet, top in tops.items()}
    best = max(guesses, key=lambda sheet: guesses[sheet].known_names)
    # A price list often has a sheet for each category.
    alike = [sheet for sheet in headers if headers[sheet][0] == headers[best][0]]
    if others := [sheet.name for sheet in headers if sheet not in alike]:
        source.notes.append(
            f"Only {listed([sheet.name for sheet in alike])} was read, not the sheet {listed(others)}."
        )
    if any(map(any, tops[best][: guesses[best].place])):
        source.notes.append(
            f"The header is in row {guesses[best].place + 1}. The rows above it were skipped."
        )
    *names, sheet_header = unique_headers([*headers[best][0], SHEET])
    builder = TableBuilder("row", names)
    for sheet in alike:
        rows = islice(enumerate(_rows(sheet, True), start=1), headers[sheet][1] + 1, None)
        while batch := dict(islice(rows, BATCH_ROWS)):
            columns = dict(zip(names, zip(*batch.values(), strict=True), strict=True))
            builder.stored_as_numbers.update(
                name for name, cells in columns.items() if float in map(type, cells)
            )
            texts = {name: list(map(cell_text, cells)) for name, cells in columns.items()}
            if len(alike) > 1:
                texts[sheet_header] = [sheet.name * any(cell != "" for cell in row) for row in batch.values()]
            builder.add_columns(list(batch), texts)
            source.progress("Reading the file", min(1, max(batch) / sheet.height))
    return builder.finish(source.notes)


def _rows(sheet: CalamineSheet, filled_down: bool) -> Iterator[list[Any]]:
    """A cell that is merged downwards speaks for each of its rows."""
    left = (sheet.start or (0, 0))[1]
    above: list[Any] = []
    merged: dict[int, list[int]] = {}
    for (top, column), (bottom, _) in (sheet.merged_cell_ranges or ()) if filled_down else ():
        for row in range(top + 1, min(bottom, (sheet.end or (0, 0))[0]) + 1):
            merged.setdefault(row, []).append(column - left)
    for number, cells in enumerate(sheet.iter_rows()):
        for column in merged.get(number, ()):
            if 0 <= column < len(above) and any(cell != "" for cell in cells):
                cells[column] = above[column]
        yield (above := cells)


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

"""The most that is read from one file. All are well above what shops export."""

import psutil

from prodsim_core.runtime.errors import ProdsimError

FILE_BYTES = 2_000_000_000
"""Of the file, and of what it unpacks to."""
IN_MEMORY_BYTES = 1_000_000_000
"""Of a workbook or Parquet file once unpacked: their size shows only as they fill memory."""
JSON_BYTES = 300_000_000
"""Of one JSON document, which is parsed whole. JSON Lines has the usual limit."""
ROWS = 5_000_000
COLUMNS = 2_000
CELLS = 100_000_000
SHEET_CELLS = 30_000_000
CELL_CHARACTERS = 1_000_000
LINE_CHARACTERS = 10_000_000
NESTING = 32
HTML_TAGS = 20_000
BUILD_BYTES_A_ROW = 2_000
"""What each further product adds to a default build's peak memory. It limits a folder of files."""


class TooLarge(ProdsimError):
    def __init__(self, subject: str, limit: str, advice: str = "Split the file, or export less.") -> None:
        super().__init__(f"{subject} is past the limit of {limit}. {advice}")


def check_bytes(subject: str, size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(subject, f"{limit / 1e6:,.0f} MB")


def check_shape(rows: int, columns: int) -> None:
    for count, limit, unit in (
        (rows, ROWS, "rows"),
        (columns, COLUMNS, "columns"),
        (rows * columns, CELLS, "cells"),
    ):
        if count > limit:
            raise TooLarge("The table", f"{limit:,} {unit}")


def check_folder(name: str, rows: int) -> None:
    most = psutil.virtual_memory().total // BUILD_BYTES_A_ROW
    if rows > most:
        limit = f"{most:,} rows that this machine's memory can build"
        raise TooLarge(f"{name}, with {rows:,} rows,", limit, "Use a larger machine, or a part of the files.")


def cell_too_long(place: str) -> TooLarge:
    return TooLarge(
        f"A cell in {place}", f"{CELL_CHARACTERS:,} characters", "Shorten it, or close its quote."
    )


def too_deep(place: str) -> TooLarge:
    return TooLarge(f"The nesting in {place}", f"{NESTING} levels", "Export a flat list of products.")


def line_too_long(number: int) -> TooLarge:
    return TooLarge(f"Line {number:,}", f"{LINE_CHARACTERS:,} characters", "Shorten it.")

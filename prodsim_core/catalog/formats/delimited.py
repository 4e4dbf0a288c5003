"""CSV and its relatives, with any usual separator."""

import csv
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import pandas as pd

from prodsim_core.catalog import limits
from prodsim_core.catalog.exports import unguard_formulas
from prodsim_core.catalog.formats.source import Source, lines_of
from prodsim_core.catalog.formats.table import (
    BATCH_ROWS,
    HEADER_SEARCH_ROWS,
    BrokenRow,
    Table,
    TableBuilder,
    find_header,
    places,
    unique_headers,
)
from prodsim_core.runtime.errors import ProdsimError

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class _Shape:
    separator: str
    header_line: int
    headers: list[str]


def read_delimited(source: Source, known: Collection[str]) -> Table:
    csv.field_size_limit(limits.LINE_CHARACTERS)
    lines = lines_of(source.text)
    top = list(islice(lines, HEADER_SEARCH_ROWS))
    shape = _find_shape(top, known)
    notes = source.notes
    if above := [
        number
        for number, line in enumerate(top[: shape.header_line - 1], 1)
        if line.strip(" \n" + _SEPARATORS)
    ]:
        notes.append(f"The header is on line {shape.header_line}. Skipped above it: {places('line', above)}.")

    builder = TableBuilder("line", shape.headers)
    records = _Records(chain(top[shape.header_line :], lines), shape)
    rows = iter(records)
    while batch := list(islice(rows, BATCH_ROWS)):
        builder.add_rows(*zip(*batch, strict=True))
        source.report_progress()
    builder.broken = records.too_long
    if records.too_short:
        notes.append(
            f"Fewer fields than the header in {places('line', records.too_short)}: the last ones were taken "
            "as empty. Check there for a lost separator or a line break outside quotes."
        )
    table = builder.finish(notes)
    return replace(table, cells=table.cells.apply(unguard_formulas))


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.rstrip("\n")], delimiter=separator, skipinitialspace=True), [])


def _find_shape(top: list[str], known: Collection[str]) -> _Shape:
    def fit(separator: str) -> tuple[tuple[int, bool, int], _Shape]:
        rows = [_split(line[:100_000], separator) for line in top]
        header = find_header(rows, known)
        names = rows[header.place] if header.filled else []
        alike = sum(len(row) == len(names) for row in rows)
        return (header.known_names, len(names) > 1, alike), _Shape(separator, header.place + 1, names)

    _, shape = max(map(fit, _SEPARATORS), key=lambda fitted: fitted[0])
    if not shape.headers:
        raise ProdsimError(f"The first {HEADER_SEARCH_ROWS} lines of the file are empty. Export it again.")
    separator = shape.separator if len(shape.headers) > 1 else _NO_SEPARATOR
    names = unguard_formulas(pd.Series(shape.headers, dtype="str")).tolist()
    return _Shape(separator, shape.header_line, unique_headers(names))


class _Records:
    """Each record's first line and its fields, as many as the header has.

    Many programs write TSV without quoting, where a title that opens with a quote would swallow the
    rows after it. So the lines of each record are kept until it proves sound, to be read again if not.
    """

    def __init__(self, lines: Iterator[str], shape: _Shape) -> None:
        self.too_long: list[BrokenRow] = []
        self.too_short: list[int] = []
        self._lines = lines
        self._separator = shape.separator
        self._width = len(shape.headers)
        self._first_line = shape.header_line + 1
        self._taken: list[str] = []
        self._again: list[str] = []

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        line, taken, width = self._first_line, self._taken, self._width
        reader = self._reader()
        for _ in range(limits.ROWS + 1):
            try:
                fields = next(reader)
                sound = len(taken) == 1 or not self._swallowed_rows()
            except StopIteration:
                return
            except csv.Error:
                sound = False
            if not sound:
                fields = self._first_line_alone(line)
                reader = self._reader()
            if len(fields) == width or (fields := self._fitted(fields, line)):
                yield line, fields
            line += len(taken)
            taken.clear()
        limits.check_shape(limits.ROWS + 1, width)

    def _reader(self) -> Iterator[list[str]]:
        return csv.reader(self._feed(), delimiter=self._separator, skipinitialspace=True, strict=True)

    def _feed(self) -> Iterator[str]:
        while line := self._again.pop() if self._again else next(self._lines, ""):
            self._taken.append(line)
            yield line

    def _swallowed_rows(self) -> bool:
        """Tabs are rare in text, so lines that each have the header's tabs are rows, not one quoted cell."""
        if self._separator != "\t":
            return False
        return all(line.count("\t") == self._width - 1 for line in self._taken if line.strip())

    def _first_line_alone(self, line: int) -> list[str]:
        """Read the first of the lines taken with its stray quotes as text, and put the others back."""
        text, *others = self._taken
        fields = [_unquoted(cell) for cell in text.rstrip("\n").split(self._separator)]
        if others and (self._separator not in ("\t", _NO_SEPARATOR) or len(fields) < self._width):
            raise ProdsimError(
                f'A quote on line {line} is not closed properly. Close it, or write a quote within quotes as "".'
            )
        self._again.extend(reversed(others))
        del self._taken[1:]
        return fields if len(fields) <= self._width else _split(text, self._separator)

    def _fitted(self, fields: list[str], line: int) -> list[str]:
        if not any(map(str.strip, fields)):
            return []
        if len(fields) < self._width:
            self.too_short.append(line)
            return fields + [""] * (self._width - len(fields))
        if not any(map(str.strip, fields[self._width :])):
            return fields[: self._width]
        reason = f"has more than the header's {self._width} fields; put quotes around text that holds the separator"
        self.too_long.append(BrokenRow(line, reason, "".join(self._taken).rstrip("\n")))
        return []


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    whole = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if whole else cell

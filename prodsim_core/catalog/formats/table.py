"""Text cells with their places in the file, collected a batch at a time."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from statistics import median_low
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray

from prodsim_core.catalog import limits
from prodsim_core.catalog.columns.headers import KEYS, header_key
from prodsim_core.runtime.workers import LOCAL

BATCH_ROWS = 1_000
HEADER_SEARCH_ROWS = 50
_SAMPLE, _THREADS_FROM = 1_000, 100_000
_AMOUNT = re.compile(r"\W{0,3}[0-9][0-9., ]{0,20}\W{0,3}")
_Rows = TypeVar("_Rows", pd.DataFrame, pd.Series)


@dataclass(frozen=True)
class BrokenRow:
    line: int
    reason: str
    text: str


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame
    """Text, "" where empty, indexed by `line`. Headers are unique."""
    unit: str
    """What `line` counts: "line", "row" or "record"."""
    broken: list[BrokenRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stored_as_numbers: frozenset[str] = frozenset()
    """Headers whose cells the file itself types as numbers, so that their point is a decimal point."""
    omits_blanks: bool = False
    """A record may leave a field out, which reads like an empty one."""
    nested: str = ""
    """What the headers of nested variants begin with. Each has a row below its product's."""

    def places(self, lines: Sequence[int] | pd.Index) -> str:
        return places(self.unit, lines)


def sample_of(rows: _Rows, size: int = _SAMPLE) -> _Rows:
    return rows.iloc[:: len(rows) // size + 1]


def in_batches(rows: _Rows, size: int) -> Iterator[_Rows]:
    """Each counts its rows from 0. No rows give one empty batch."""
    for start in range(0, max(len(rows), 1), size):
        yield rows.iloc[start : start + size].reset_index(drop=True)


def places(unit: str, lines: Sequence[int] | pd.Index) -> str:
    """Such as "lines 4, 9, 12 and 30 more"."""
    more = f" and {len(lines) - 3:,} more" if len(lines) > 3 else ""
    return f"{unit}{'s' * (len(lines) > 1)} {', '.join(str(line) for line in lines[:3])}{more}"


@dataclass(frozen=True)
class HeaderGuess:
    place: int
    known_names: int
    filled: int


def find_header(rows: Sequence[Sequence[str]], known: Collection[str]) -> HeaderGuess:
    """The row with the most known names; failing that, the first that is as full as the rows usually are."""
    guesses = [
        HeaderGuess(
            place,
            len({header_key(cell) for cell in filled if len(cell) < 100}.intersection(known)),
            len(filled),
        )
        for place, row in enumerate(rows)
        if (filled := [cell for cell in row if cell.strip()])
    ]
    if not guesses:
        return HeaderGuess(0, 0, 0)
    usual = median_low(guess.filled for guess in guesses)
    first_full = next(guess for guess in guesses if guess.filled >= usual)
    # A product called "Brand" must not turn the rows above it into a title.
    named = [
        g for g in guesses if g.known_names > (g.filled <= first_full.filled and g.place > first_full.place)
    ]
    return max(named, key=lambda guess: (guess.known_names, guess.filled), default=first_full)


def header_at(rows: Sequence[Sequence[str]], place: int, known: Collection[str]) -> tuple[list[str], int]:
    """The headers, and the place of their last row. A merged cell such as "Price" may stand over "Net" and "Gross"."""
    for top in (place, place - 1)[: place + 1]:
        upper, lower = ([cell.strip() for cell in row] for row in [*rows[top : top + 2], []][:2])
        pairs = list(zip(upper, lower, strict=False))
        numeric = {
            n for row in rows[top + 2 : top + 6] for n, cell in enumerate(row) if _AMOUNT.fullmatch(cell)
        }
        parts = [not above and below and n in numeric for n, (above, below) in enumerate(pairs)]
        spans = any(above and not below for above, below in pairs) or any(
            header_key(c) in known for c in upper[1:]
        )
        # Amounts such as "10+" may head a scale of prices, but a row of data has its title too.
        untitled = any(header_key(above) in KEYS["title"] and not below for above, below in pairs)
        is_data = any(map(_AMOUNT.fullmatch, lower)) and not (untitled and any(parts[1:]))
        if any(parts) and spans and any(upper[1:]) and not is_data:
            over = [next(filter(None, upper[place::-1]), "") for place in range(len(upper))]
            names = (
                below if header_key(below) in known else f"{group} {below}" if below else above
                for group, (above, below) in zip(over, pairs, strict=False)
            )
            return list(names), top + 1
    return list(rows[place]), place


def unique_headers(names: Sequence[str]) -> list[str]:
    """A repeated header becomes "Name (2)", and a blank one "Unnamed: 3", counted from 0 as pandas does."""
    headers: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for place, name in enumerate(names):
        header = name = " ".join(name.replace("\ufeff", "").split()) or f"Unnamed: {place}"
        while header in headers:
            seen[name] += 1
            header = f"{name} ({seen[name] + 1})"
        headers[header] = None
    return list(headers)


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


class TableBuilder:
    """Keeps cells in Arrow, where text takes a fraction of the memory that it takes in Python."""

    def __init__(self, unit: str, headers: Sequence[str] = ()) -> None:
        limits.check_shape(0, len(headers))
        self.unit = unit
        self.broken: list[BrokenRow] = []
        self.stored_as_numbers: set[str] = set()
        self.omits_blanks = False
        self._lines: list[np.ndarray] = []
        self.rows = self._rows_of_earlier_files = 0
        self._columns: dict[str, list[pa.Array]] = {header: [] for header in headers}

    def start_file(self) -> None:
        """The limits count anew for each file of a folder."""
        self._rows_of_earlier_files = self.rows

    def add_records(self, lines: Sequence[int], records: Sequence[Mapping[str, str]]) -> None:
        self.omits_blanks = True
        headers = dict.fromkeys(header for record in records for header in record)
        limits.check_shape(len(records), len(headers))
        self.add_columns(
            lines, {header: [record.get(header, "") for record in records] for header in headers}
        )

    def add_columns(
        self, lines: Sequence[int] | np.ndarray, columns: Mapping[str, Sequence[str] | pa.Array]
    ) -> None:
        rows = self.rows - self._rows_of_earlier_files + len(lines)
        limits.check_shape(rows, len(self._columns.keys() | columns.keys()))
        for header in columns:
            if header not in self._columns:
                self._columns[header] = [_blanks(self.rows)]
        for header, chunks in self._columns.items():
            cells = _as_arrow(columns[header]) if header in columns else _blanks(len(lines))
            if len(cells) and pc.max(pc.binary_length(cells)).as_py() > limits.CELL_CHARACTERS:
                lengths = pc.utf8_length(cells).to_numpy()
                if lengths.max() > limits.CELL_CHARACTERS:
                    raise limits.cell_too_long(f"{self.unit} {lines[lengths.argmax()]}")
            chunks.append(cells)
        self._lines.append(np.array(lines, dtype=np.int64))
        self.rows += len(lines)

    def finish(self, notes: list[str]) -> Table:
        """Without the rows that hold nothing."""
        headers = dict(zip(self._columns, unique_headers(list(self._columns)), strict=True))
        trimmed = LOCAL.map(_trimmed, self._columns, headers, threads=self.rows > _THREADS_FROM)
        columns = dict(zip(headers.values(), trimmed, strict=True))
        lines = pd.Index(np.concatenate([np.empty(0, np.int64), *self._lines]), name="line")
        cells = pd.DataFrame(columns, index=lines, copy=False)
        filled = (cells != "").any(axis="columns")
        numbers = frozenset(headers[name] for name in self.stored_as_numbers)
        return Table(
            cells if filled.all() else cells[filled],
            self.unit,
            self.broken,
            notes,
            numbers,
            self.omits_blanks,
        )


def _trimmed(columns: dict[str, list[pa.Array]], name: str) -> ExtensionArray:
    """Its batches are taken out, to free their memory."""
    cells = pa.chunked_array(columns.pop(name), pa.large_string()).combine_chunks()
    return pd.array(pc.utf8_trim_whitespace(cells), dtype="str")


def _blanks(count: int) -> pa.Array:
    return pa.repeat(pa.scalar("", pa.large_string()), count)


def _as_arrow(cells: Sequence[str] | pa.Array) -> pa.Array:
    if isinstance(cells, pa.Array):
        return cells.cast(pa.large_string()).fill_null("")
    try:
        return pa.array(cells, pa.large_string())
    except UnicodeEncodeError:  # JSON can hold half an emoji, where a shop cut a title short.
        return pa.array([cell.encode(errors="ignore").decode() for cell in cells], pa.large_string())

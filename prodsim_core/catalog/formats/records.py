"""A delimited file's lines -> its records. Arrow parses the lines that are plainly one record, `csv` the rest."""

import csv
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from prodsim_core.catalog.formats.table import BrokenRow
from prodsim_core.runtime.workers import LOCAL

NO_SEPARATOR = "\x1f"
_BATCH_BYTES, _BATCH_LINES = 8_000_000, 50_000
_BAD_QUOTE = 'has a quote that is not closed properly; write a quote within quotes as ""'


class Records:
    """Lines are counted from 0. A record that does not prove sound never swallows the lines after it."""

    def __init__(self, lines: pa.Array, separator: str, width: int) -> None:
        self.broken: list[BrokenRow] = []
        self.too_short: list[int] = []
        self._lines, self._separator, self._width = lines, separator, width
        self._texts: dict[int, str] = {}
        self._after_bad_quote = -1
        self._is_ended = "".join(lines[-1:].to_pylist()).endswith("\n")

    def batches(self) -> Iterator[tuple[np.ndarray, list[pa.Array]]]:
        """The records' first lines, and their columns."""
        size = int(np.clip(_BATCH_BYTES * len(self._lines) // max(self._lines.nbytes, 1), 1, _BATCH_LINES))
        starts, end = range(0, len(self._lines), size), 0
        batches = (self._lines[start : start + size] for start in starts)
        parsed = LOCAL.map(Records._parsed, self, batches, threads=len(starts) > 1)
        for start, (sound, columns) in zip(starts, parsed, strict=True):
            odd, is_record = np.flatnonzero(~sound) + start, sound.copy()
            is_record[: max(end - start, 0)] = False
            texts = pc.utf8_rtrim(self._lines.take(odd), "\n").to_pylist()
            self._texts, records = dict(zip(odd.tolist(), texts, strict=True)), {}
            for line in self._texts:
                if line >= end:
                    fields, taken = self._record_at(line)
                    end = line + len(taken)
                    is_record[line - start : end - start] = False
                    if len(fields) == self._width or (fields := self._fitted(fields, line, taken)):
                        records[line] = fields
            rows = np.r_[np.flatnonzero(is_record) + start, list(records)].astype(np.int64)
            if not is_record.all():
                places = np.r_[np.flatnonzero(is_record[sound]), sound.sum() + np.arange(len(records))]
                places = places[np.argsort(rows)]
                others = list(zip(*records.values(), strict=True)) or [()] * self._width
                columns = [
                    pa.concat_arrays([column, pa.array(cells, column.type)]).take(places)
                    for column, cells in zip(columns, others, strict=True)
                ]
            yield np.sort(rows), columns

    def _parsed(self, lines: pa.Array) -> tuple[np.ndarray, list[pa.Array]]:
        """Which lines have the header's fields and no doubtful quote, and those lines' columns."""
        mark = f"\\x{ord(self._separator):02x}"
        cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}]*|[^" \x{{feff}}{mark}][^{mark}]*)'
        quoted = pc.match_substring_regex(lines, '"')
        sound = (pc.binary_length(lines).to_numpy() > 1) | (self._width == 1)
        well_quoted = pc.match_substring_regex(lines.filter(quoted), rf"^{cell}(?:{mark}{cell})*\n?$")
        sound[np.asarray(quoted)] = np.asarray(well_quoted)
        if not sound.any():
            return sound, [lines[:0]] * self._width
        kept, misfits = lines if sound.all() else lines.filter(sound), []

        def skip(row: pyarrow.csv.InvalidRow) -> str:
            misfits.append(row.number - 1)
            return "skip"

        _, offsets, content = kept.buffers()
        first, last = np.frombuffer(offsets, np.int64)[[kept.offset, kept.offset + len(kept)]].tolist()
        names = list(map(str, range(self._width)))
        table = pyarrow.csv.read_csv(
            content[first:last],
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=last - first + 1),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator, ignore_empty_lines=False, invalid_row_handler=skip
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, lines.type), check_utf8=False),
        )
        sound[np.flatnonzero(sound)[misfits]] = False
        return sound, [column.chunk(0) for column in table.combine_chunks().columns]

    def _record_at(self, line: int) -> tuple[list[str], list[str]]:
        """Its fields, and the lines that it takes."""
        fields, taken = self._read(line)
        if (len(fields or ()) != self._width or len(taken) > 1) and any('\\"' in text for text in taken):
            # PHP and MySQL put a backslash before a quote.
            escaped, lines = self._read(line, backslashes=True)
            if len(escaped or ()) == self._width and (
                len(fields or ()) != self._width or len(lines) < len(taken)
            ):
                fields, taken = escaped, lines
        if fields is not None and not self._swallowed_rows(taken):
            return fields, taken
        text = taken[0]
        fields = [_unquoted(cell) for cell in text.split(self._separator)]
        # Many programs write TSV without quoting, so there a stray quote is text.
        if len(taken) > 1 and (self._separator not in ("\t", NO_SEPARATOR) or len(fields) < self._width):
            self._leave_out(line, text)
            return [], [text]
        if len(fields) > self._width:
            fields = next(csv.reader([text], delimiter=self._separator, skipinitialspace=True))
        return fields, [text]

    def _read(self, line: int, backslashes: bool = False) -> tuple[list[str] | None, list[str]]:
        taken: list[str] = []

        def feed() -> Iterator[str]:
            for place in range(line, len(self._lines)):
                taken.append(self._texts.get(place) or self._lines[place].as_py().removesuffix("\n"))
                yield (taken[-1].replace('\\"', '""') if backslashes else taken[-1]) + "\n"

        try:
            return next(
                csv.reader(feed(), delimiter=self._separator, skipinitialspace=True, strict=True)
            ), taken
        except csv.Error:
            return None, taken

    def _swallowed_rows(self, taken: list[str]) -> bool:
        """Lines that each have the header's separators are rows between two stray quotes, not one quoted cell."""
        fewest = 2 if self._separator == "\t" else 4
        return (
            len(taken) >= fewest
            and (self._width > 2 or self._separator == "\t")
            and all(text.count(self._separator) == self._width - 1 for text in taken if text.strip())
        )

    def _leave_out(self, line: int, text: str) -> None:
        self.broken.append(BrokenRow(line, _BAD_QUOTE, text))
        self._after_bad_quote = line + 1

    def _fitted(self, fields: list[str], line: int, taken: list[str]) -> list[str]:
        if not any(map(str.strip, fields)):
            self._after_bad_quote += line == self._after_bad_quote
            return []
        if len(fields) < self._width and line == self._after_bad_quote:
            self._leave_out(line, "\n".join(taken))  # The rest of its text, not a product.
            return []
        is_last = line + len(taken) == len(self._lines)
        if len(fields) < self._width and is_last and not (self._is_ended or self.too_short):
            self.broken.append(BrokenRow(line, "ends in the middle, as if the file were cut off", taken[0]))
            return []
        if len(fields) < self._width:
            self.too_short.append(line)
            return fields + [""] * (self._width - len(fields))
        if not any(map(str.strip, fields[self._width :])):
            return fields[: self._width]
        reason = f"has more than the header's {self._width} fields; put quotes around text that holds the separator"
        self.broken.append(BrokenRow(line, reason, "\n".join(taken)))
        return []


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    whole = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if whole else cell

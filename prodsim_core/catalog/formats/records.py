"""A delimited file's lines -> its records. Arrow splits the lines without quotes, and `csv` reads the others."""

import csv
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prodsim_core.catalog.formats.table import BrokenRow

NO_SEPARATOR = "\x1f"
_BATCH_BYTES, _BATCH_LINES = 8_000_000, 50_000
_BAD_QUOTE = 'has a quote that is not closed properly; write a quote within quotes as ""'


class Records:
    """Lines are counted from 0. A record that does not prove sound never swallows the lines after it."""

    def __init__(self, lines: pa.Array, separator: str, width: int, is_ended: bool) -> None:
        self.broken: list[BrokenRow] = []
        self.too_short: list[int] = []
        self._lines, self._separator, self._width = lines, separator, width
        self._texts: dict[int, str] = {}
        self._after_bad_quote, self._is_ended = -1, is_ended

    def batches(self) -> Iterator[tuple[np.ndarray, list[pa.Array]]]:
        """The records' first lines, and their columns."""
        size = int(np.clip(_BATCH_BYTES * len(self._lines) // max(self._lines.nbytes, 1), 1, _BATCH_LINES))
        start = 0
        while start < len(self._lines):
            lines = self._lines[start : start + size]
            split = pc.split_pattern(lines, self._separator)
            plain = pc.list_value_length(split).to_numpy() == self._width
            plain &= ~pc.match_substring_regex(lines, '"').to_numpy(zero_copy_only=False)
            odd = np.flatnonzero(~plain)
            self._texts = dict(zip((odd + start).tolist(), lines.take(odd).to_pylist(), strict=True))
            records, end = {}, start
            for line in self._texts:
                if line >= end:
                    fields, taken = self._record_at(line)
                    end = line + len(taken)
                    if len(taken) > 1:
                        plain[line - start : end - start] = False
                    if len(fields) == self._width or (fields := self._fitted(fields, line, taken)):
                        records[line] = fields
            others = pa.array(list(records.values()), split.type)
            rows = np.r_[np.flatnonzero(plain) + start, list(records)].astype(np.int64)
            places = np.r_[np.flatnonzero(plain), len(split) + np.arange(len(records))][np.argsort(rows)]
            whole = pa.concat_arrays([split, others])
            firsts = whole.offsets.to_numpy()[places]
            yield np.sort(rows), [whole.values.take(firsts + column) for column in range(self._width)]
            start = max(end, start + size)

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
                taken.append(self._texts.get(place) or self._lines[place].as_py())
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

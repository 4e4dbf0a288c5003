"""Tables for people to take away. No text in them can run as a spreadsheet formula."""

import io
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Literal, cast, get_args

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.files import replacing

TableFormat = Literal["csv", "json", "jsonl", "xlsx", "parquet"]
FORMATS: tuple[TableFormat, ...] = get_args(TableFormat)

# Text that already opens with apostrophes gets one more, so that taking one off is always right.
# Spaces are spelt out because pandas leaves Arrow for Python at the sight of `\s`.
_FORMULA_START = "'*(?:[\t\r]|[ \t\r\n\xa0\u3000]*[-=+@＝＋－＠])"
_ROWS_PER_BATCH = 100_000
_XLSX_ROWS = 1_048_575
_XLSX_CELL = 32_767


def guard_formulas(cells: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run."""
    risky = cells.str.contains(f"^{_FORMULA_START}", na=False)
    return cells.mask(risky, "'" + cells) if risky.any() else cells


def unguard_formulas(cells: pd.Series) -> pd.Series:
    if not cells.str.startswith("'").any():
        return cells
    guarded = cells.str.contains(f"^'{_FORMULA_START}", na=False)
    return cells.mask(guarded, cells[guarded].str.slice(1)) if guarded.any() else cells


def table_bytes(table: pd.DataFrame, format: TableFormat) -> bytes:
    buffer = io.BytesIO()
    _WRITERS[format](table, buffer)
    return buffer.getvalue()


def format_of(path: Path) -> TableFormat:
    """The format that `write_table` would use. Ask before long work, so that a wrong name fails at once."""
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        endings = ", ".join(f".{format}" for format in FORMATS)
        raise ProdsimError(
            f"Cannot tell which format to write from '{path.name}'. End the name with one of: {endings}."
        )
    return cast(TableFormat, suffix)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """In the format that the file's name ends with."""
    write_parts([table], path)


def write_parts(parts: Iterable[pd.DataFrame], path: Path) -> int:
    """One table from several. CSV and JSON Lines are written part by part. Gives the number of rows."""
    format, rows = format_of(path), 0
    try:
        with replacing(path) as draft, draft.open("wb") as file:
            for place, part in enumerate(parts if format in ("csv", "jsonl") else [pd.concat(parts)]):
                _write_csv(part, file, False) if format == "csv" and place else _WRITERS[format](part, file)
                rows += len(part)
        return rows
    except OSError as error:
        raise ProdsimError(
            f"Cannot write {path}: {error.strerror or error}. Choose another place."
        ) from error


def _write_csv(table: pd.DataFrame, file: IO[bytes], header: bool = True) -> None:
    names = guard_formulas(pd.Series(table.columns, dtype="str"))
    columns = [
        column if pd.api.types.is_numeric_dtype(column) else guard_formulas(column.astype("str").fillna(""))
        for _, column in table.items()
    ]
    texts = [column for column in columns if not pd.api.types.is_numeric_dtype(column)]
    options = csv.WriteOptions(
        include_header=header, quoting_style=_quoting(texts), quoting_header=_quoting([names])
    )
    csv.write_csv(pa.table(list(map(pa.array, columns)), names.tolist()), file, options)


def _quoting(texts: list[pd.Series]) -> str:
    """Arrow quotes all texts or none. Semicolons and tabs count too: some spreadsheets split on them."""
    return "needed" if any(text.str.contains('[",;\t\r\n]').any() for text in texts) else "none"


def _with_short_decimals(table: pd.DataFrame) -> pd.DataFrame:
    """A float32 0.1 would otherwise be written as 0.10000000149."""
    widened = table.copy(deep=False)
    for name, column in table.select_dtypes("float32").items():
        widened[name] = pa.array(column).cast(pa.string()).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return widened


def _write_json(table: pd.DataFrame, file: IO[bytes], lines: bool = False) -> None:
    text = _with_short_decimals(table).to_json(
        orient="records", lines=lines, force_ascii=False, date_format="iso"
    )
    file.write(text.encode())


def _write_jsonl(table: pd.DataFrame, file: IO[bytes]) -> None:
    for start in range(0, len(table), _ROWS_PER_BATCH):
        _write_json(table.iloc[start : start + _ROWS_PER_BATCH], file, lines=True)


def _write_xlsx(table: pd.DataFrame, file: IO[bytes]) -> None:
    import xlsxwriter

    if len(table) > _XLSX_ROWS:
        raise ProdsimError(
            f"A spreadsheet holds {_XLSX_ROWS:,} rows, and there are {len(table):,}. Write CSV or Parquet."
        )
    columns = [
        column if pd.api.types.is_numeric_dtype(column) else column.astype("str")
        for _, column in _with_short_decimals(table).items()
    ]
    with xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        # A cell typed as a string is never run, so it needs no apostrophe.
        for place, name in enumerate(table.columns):
            sheet.write_string(0, place, str(name), book.add_format({"bold": True}))
        values = [column.astype(object).where(column.notna(), "").tolist() for column in columns]
        for row, cells in enumerate(zip(*values, strict=True), start=1):
            for place, cell in enumerate(cells):
                if not isinstance(cell, str):
                    sheet.write(row, place, cell)
                elif len(cell) > _XLSX_CELL:
                    raise ProdsimError(
                        f"A spreadsheet cell holds {_XLSX_CELL:,} characters, and row {row} has more in "
                        f"'{table.columns[place]}'. Write CSV or Parquet."
                    )
                elif cell:
                    sheet.write_string(row, place, cell)


def _write_parquet(table: pd.DataFrame, file: IO[bytes]) -> None:
    table.to_parquet(file, index=False)


_WRITERS: dict[TableFormat, Callable[[pd.DataFrame, IO[bytes]], None]] = {
    "csv": _write_csv,
    "json": _write_json,
    "jsonl": _write_jsonl,
    "xlsx": _write_xlsx,
    "parquet": _write_parquet,
}

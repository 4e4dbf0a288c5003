"""Any table file -> text cells, however it was saved."""

import zipfile
import zlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from prodsim_core.catalog.columns.headers import header_key
from prodsim_core.catalog.formats.dataframe import read_dataframe
from prodsim_core.catalog.formats.delimited import read_delimited
from prodsim_core.catalog.formats.feed import read_feed
from prodsim_core.catalog.formats.json_records import read_json
from prodsim_core.catalog.formats.parquet import parquet_files, read_parquet
from prodsim_core.catalog.formats.source import Source, is_workbook, open_source
from prodsim_core.catalog.formats.table import Table
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent

SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xls", "json", "jsonl", "ndjson", "xml", "parquet", "gz", "zip")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


TableSource: TypeAlias = str | Path | pd.DataFrame
"""Whatever takes a file takes a DataFrame too."""


def source_name(source: TableSource) -> str:
    """What a message calls it."""
    return "DataFrame" if isinstance(source, pd.DataFrame) else Path(source).name


def read_table(
    source: TableSource, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> pd.DataFrame:
    """Text cells ("" where empty), indexed by each row's line in the file.

    The headers named here are found in any case and spacing, and come back spelt as given.
    """
    spelling = {header_key(name): name for name in (*required, *optional)}
    table, file = load_table(source, spelling), source_name(source)
    if table.broken:
        row = table.broken[0]
        raise ProdsimError(f"In {file}, {table.unit} {row.line} {row.reason}.")
    renamed: dict[str, str] = {}
    for header in table.cells.columns:
        if name := spelling.get(header_key(header)):
            if name in renamed.values():
                raise ProdsimError(f"{file} has two columns named '{name}'. Remove or rename one.")
            renamed[header] = name
    if missing := [f"'{name}'" for name in required if name not in renamed.values()]:
        raise ProdsimError(
            f"{file} has no column named {', '.join(missing)}. Its columns are: "
            f"{', '.join(table.cells.columns[:30]) or 'none'}. Add a header row that names {', '.join(required)}."
        )
    return table.cells.rename(columns=renamed)


def load_table(
    file: TableSource,
    known: Collection[str],
    progress: Progress = silent,
    encoding: str = "",
    member: str = "",
) -> Table:
    """`known` holds the `header_key`s by which the header row is told from a title above it."""
    if isinstance(file, pd.DataFrame):
        return read_dataframe(file)
    path = Path(file).expanduser()
    try:
        if path.is_dir():
            return _read_folder(path, progress)
        with open_source(path, progress, member) as source:
            return _read(replace(source, encoding=encoding), known)
    except FileNotFoundError:
        raise ProdsimError(f"There is no file {path}. Check the name and the folder.") from None
    except UnicodeError as error:
        cause = f"is not {encoding}" if encoding else "mixes text encodings"
        raise ProdsimError(f"{path.name} {cause} ({error}). Save it as UTF-8.") from error
    except (EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise ProdsimError(
            f"{path.name} cannot be unpacked: {error}. Export or download it again."
        ) from error
    except OSError as error:
        raise ProdsimError(f"Cannot read {path}: {error.strerror or error}.") from error
    except MemoryError:
        raise ProdsimError(
            f"{path.name} does not fit in memory. Split it, or export fewer columns."
        ) from None


def _read_folder(folder: Path, progress: Progress) -> Table:
    parts = parquet_files(folder)
    if not parts:
        raise ProdsimError(f"{folder} is a folder with no Parquet files in it. Name the file to read.")
    return read_parquet(parts, folder.name, progress)


def _read(source: Source, known: Collection[str]) -> Table:
    head = source.head(1000)
    if head.startswith(b"PAR1"):
        return read_parquet([source.stream], source.name, source.progress)
    if head.startswith(_OLD_EXCEL) or is_workbook(source):
        from prodsim_core.catalog.formats.workbook import read_workbook

        return read_workbook(source, known)
    first = b"" if source.suffix in (".csv", ".tsv") else head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
    if source.suffix in (".json", ".jsonl", ".ndjson") or first in (b"[", b"{"):
        return read_json(source, known)
    if source.suffix == ".xml" or first == b"<":
        return read_feed(source, known)
    return read_delimited(source, known)

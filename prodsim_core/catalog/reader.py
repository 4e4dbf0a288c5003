"""A user's file -> a Catalog."""

import re
import unicodedata
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import pandas as pd

from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.columns.choice import Choice
from prodsim_core.catalog.columns.headers import KNOWN
from prodsim_core.catalog.columns.layouts import HEADER_ROW_KEYS
from prodsim_core.catalog.columns.precedent import Precedent
from prodsim_core.catalog.columns.roles import ENCODING, TABLE, header_names
from prodsim_core.catalog.formats.any_file import SUFFIXES, TableSource, load_table, source_name
from prodsim_core.catalog.formats.nested import with_variant_rows
from prodsim_core.catalog.products import Interpretation
from prodsim_core.catalog.schema import PICTURE_SUFFIXES
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent

_KNOWN = KNOWN | HEADER_ROW_KEYS
_ENDINGS = re.compile(rf"(?i)(?<=.)(?:\.(?:{'|'.join(SUFFIXES)}))+$")


def read_catalog(
    path: TableSource, columns: Mapping[str, str] | None = None, progress: Progress = silent
) -> Catalog:
    """Read and clean a catalog file or a DataFrame.

    `columns` maps a role to a header, to "a + b" (joined), to "a | b" (the first filled) or to "" (none).
    It also takes `decimal`, `dates`, `rates` (such as "USD=0.9 GBP=1.2"), `encoding` and `table`.
    """
    return CatalogFile(path, columns, progress).read(columns, progress)


def catalog_name(file_name: str) -> str:
    return _ENDINGS.sub("", file_name)


class CatalogFile:
    """A file's cells, loaded once, on which several choices of columns can be tried."""

    def __init__(
        self, source: TableSource, columns: Mapping[str, str] | None = None, progress: Progress = silent
    ) -> None:
        """The headers in `columns` help to tell the header row from a title above it."""
        columns = columns or {}
        known, options = _KNOWN | header_names(columns), (columns.get(name, "") for name in (ENCODING, TABLE))
        self._table = table = with_variant_rows(load_table(source, known, progress, *options))
        if table.broken and len(table.broken) > len(table.cells):
            row = table.broken[0]
            raise ProdsimError(
                f"Most of {source_name(source)} cannot be read: {table.unit} {row.line} {row.reason}."
            )
        if table.cells.empty:
            raise ProdsimError(f"{source_name(source)} has no products: there are no rows below a header.")
        paths = () if isinstance(source, pd.DataFrame) else (Path(source), Path(source).resolve())
        self._path = paths[0].expanduser().absolute() if paths else None
        self._names = tuple(dict.fromkeys(path.name for path in paths))

    @property
    def cells(self) -> pd.DataFrame:
        """As text, under the file's own headers."""
        return self._table.cells

    def choices(self, columns: Mapping[str, str], precedent: Precedent | None = None) -> dict[str, Choice]:
        """The headers that `read` would take for each role."""
        return Interpretation(self._table, columns, precedent or Precedent()).chosen

    def read(
        self,
        columns: Mapping[str, str] | None = None,
        progress: Progress = silent,
        precedent: Precedent | None = None,
    ) -> Catalog:
        """The clean products; with a `precedent`, as that catalog's own file was read."""
        name = catalog_name(self._names[0]) if self._names else "catalog"
        catalog = Interpretation(self._table, columns or {}, precedent or Precedent()).catalog(name, progress)
        notes = [*catalog.notes, *_unfound_pictures(self._path, catalog.products["image"])]
        return replace(catalog, notes=notes, file_names=self._names, file=self._path)


def _unfound_pictures(file: Path | None, images: pd.Series) -> list[str]:
    """Said before a build, which would find out only after it has begun."""
    if not file or file.suffix.lower() != ".zip":
        return []
    with zipfile.ZipFile(file) as archive:
        held = {_file_key(name) for name in archive.namelist() if name.lower().endswith(PICTURE_SUFFIXES)}
    wanted = images[(images != "") & ~images.str.contains("://")]
    if len(wanted) and held.isdisjoint(map(_file_key, wanted.tolist())):
        return [f"None of the pictures that the file names, such as '{wanted.iloc[0][:60]}', is in the zip."]
    if held and wanted.empty:
        return [f"None of the zip's {len(held):,} pictures is used, as no product names one as its image."]
    return []


def _file_key(path: str) -> str:
    return unicodedata.normalize("NFC", PureWindowsPath(path.partition("#picture=")[0]).name).casefold()


def clean_rows(source: TableSource, precedent: Precedent) -> pd.DataFrame:
    """Each row as a product, in its place, with or without a title."""
    if isinstance(source, pd.DataFrame) and source.empty:
        raise ProdsimError("There are no products: give at least one title.")
    table = load_table(source, _KNOWN | header_names(precedent.columns))
    if table.broken:
        raise ProdsimError(
            f"In {source_name(source)}, {table.places([table.broken[0].line])} {table.broken[0].reason}."
        )
    if isinstance(source, pd.DataFrame):
        table = replace(table, cells=table.cells.reindex(range(1, len(source) + 1), fill_value=""))
    return Interpretation(with_variant_rows(table), {}, precedent).every_row()

"""Reading a folder of Parquet files one file at a time, so that no machine holds the whole catalog."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

from prodsim_core.builds.integrity import checksum
from prodsim_core.builds.table import ProductTable, TableFile
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.columns.precedent import Precedent
from prodsim_core.catalog.formats.parquet import count_rows, parquet_files
from prodsim_core.catalog.lasting_ids import are_made, family_of
from prodsim_core.catalog.reader import CatalogFile
from prodsim_core.catalog.schema import other_columns
from prodsim_core.features.relistings import title_hashes
from prodsim_core.pictures.collection import with_pictures
from prodsim_core.pictures.thumbnails import Thumbnails
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.runtime.workers import Workers
from prodsim_core.vectors.segments import Layout, segment_folder

TRAINING_ROWS = 1_500_000
"""Methods learn from a sample of a larger catalog."""
_MOST_NOTES = 30


@dataclass(frozen=True)
class Rows:
    """All of a catalog's products, in memory or on disk."""

    table: pd.DataFrame | ProductTable
    title_hashes: np.ndarray
    checksums: tuple[str, ...] = ()

    @classmethod
    def of(cls, products: pd.DataFrame) -> "Rows":
        return cls(products, title_hashes(products["title"]))

    def __len__(self) -> int:
        return len(self.table)

    def take(self, rows: np.ndarray | slice) -> pd.DataFrame:
        if isinstance(self.table, pd.DataFrame):
            return self.table.iloc[rows].reset_index(drop=True)
        return self.table.take(np.arange(len(self))[rows])


def training_sample(products: int) -> np.ndarray | slice:
    """The rows to train on."""
    if products <= TRAINING_ROWS:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(products, TRAINING_ROWS, replace=False))


class _Job(NamedTuple):
    scratch: Path
    columns: Mapping[str, str]
    precedent: Precedent
    fetch: bool


class _Part(NamedTuple):
    catalog: Catalog
    """Without its products, but with their columns."""
    ids: np.ndarray
    titles: np.ndarray
    """Hashes, as `ids` are."""
    checksum: str
    own_ids: bool


def _clean(job: _Job, task: tuple[int, Path]) -> _Part:
    number, file = task
    catalog = CatalogFile(file, {**job.precedent.columns, **job.columns}).read(
        job.columns, silent, job.precedent
    )
    catalog = with_pictures(catalog, Thumbnails(job.scratch.parent), silent, fetch=job.fetch)
    products, folder = catalog.products, segment_folder(job.scratch, number)
    folder.mkdir(parents=True, exist_ok=True)
    TableFile.write(folder, products)
    ids = products["id"]
    return _Part(
        replace(catalog, products=products[:0].copy()),
        pd.util.hash_array(ids.to_numpy(dtype=object), categorize=False),
        title_hashes(products["title"]),
        checksum(TableFile(folder).path),
        not (are_made(ids) | (family_of(ids) != ids)).any() and not catalog.layout,
    )


@contextmanager
def spooled(
    source: object,
    columns: Mapping[str, str],
    workspace: Path,
    fetch: bool,
    workers: Workers,
    progress: Progress,
) -> Iterator[tuple[Catalog, Rows] | None]:
    """A catalog that has only the training sample as its products, and all its rows on disk.

    None where the folder is small, or where a product's meaning depends on other files: it is then read whole.
    """
    folder = Path(source).expanduser().absolute() if isinstance(source, str | Path) else None
    files = parquet_files(folder) if folder and folder.is_dir() else []
    if not folder or len(files) < 2 or not (workers.is_remote or count_rows(files) > TRAINING_ROWS):
        yield None
        return
    workspace.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=workspace, prefix=".prodsim-", ignore_cleanup_errors=True) as scratch:
        progress("Reading the files", 0.0)
        job = _Job(Path(scratch), columns, Precedent(), fetch)
        parts = list(workers.map(_clean, job, [(0, files[0])]))
        first = parts[0].catalog
        is_numeric = {name: first.products[name].dtype != "str" for name in other_columns(first.products)}
        job = job._replace(precedent=Precedent(first.columns, first.layout, first.decimal, is_numeric))
        for part in workers.map(_clean, job, list(enumerate(files))[1:] if parts[0].own_ids else []):
            parts.append(part)
            progress("Reading the files", len(parts) / len(files))
        yield _joined(parts, files, Path(scratch)) if _stand_alone(parts) else None


def _stand_alone(parts: list[_Part]) -> bool:
    """Whether all files were read alike, and each id is one product's own."""
    first, ids = parts[0].catalog, np.sort(np.concatenate([part.ids for part in parts]))
    return bool(np.diff(ids).all()) and all(
        part.own_ids
        and (part.catalog.columns, part.catalog.currency) == (first.columns, first.currency)
        and part.catalog.products.dtypes.equals(first.products.dtypes)
        for part in parts
    )


def _joined(parts: list[_Part], files: list[Path], scratch: Path) -> tuple[Catalog, Rows]:
    sizes, catalogs = tuple(len(part.ids) for part in parts), [part.catalog for part in parts]
    table = ProductTable(scratch, Layout(sizes, len(sizes), np.array([[0, sum(sizes)]])))
    rows = Rows(
        table, np.concatenate([part.titles for part in parts]), tuple(part.checksum for part in parts)
    )
    befores = np.cumsum([0, *(catalog.rows_read for catalog in catalogs)])
    left_out = [
        catalog.left_out.assign(line=catalog.left_out["line"] + before)
        for catalog, before in zip(catalogs, befores, strict=False)
    ]
    first_in = {
        note: file.name
        for file, catalog in reversed(list(zip(files, catalogs, strict=True)))
        for note in catalog.notes
    }
    notes = sorted(f"In {name}: {note}" for note, name in first_in.items())[:_MOST_NOTES]
    folder = files[0].parent
    catalog = replace(
        catalogs[0],
        products=rows.take(training_sample(len(rows))),
        name=folder.name,
        file_names=(folder.name,),
        rows_read=int(befores[-1]),
        left_out=pd.concat(left_out, ignore_index=True),
        notes=notes,
        picture_notes=[],
    )
    return catalog, rows

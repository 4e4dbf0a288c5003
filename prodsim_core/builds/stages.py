"""The parts of a build, each written whole or not at all, so that an interrupted build can resume."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
import pandas as pd

from prodsim_core.builds.build import PICTURES, READER
from prodsim_core.builds.catalogs import KnownCatalog
from prodsim_core.builds.manifest import MANIFEST, TRAINING, UNFINISHED, CatalogRecord, Manifest, MethodRecord
from prodsim_core.builds.parquet_folder import Rows
from prodsim_core.builds.table import ProductTable, TableFile
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.features.reading import ROWS_A_READING, Reader
from prodsim_core.features.relistings import groups_of
from prodsim_core.indexes.facets import Facets
from prodsim_core.indexes.keywords import Keywords
from prodsim_core.indexes.setup import (
    SearchRecord,
    is_approximate,
    measure_search,
    open_segments,
    write_index,
)
from prodsim_core.methods.contract import ROWS_AT_ONCE, Method, TrainingReport
from prodsim_core.methods.registry import method_label
from prodsim_core.methods.supplied import Supplied
from prodsim_core.pictures.encoder import PictureEncoder
from prodsim_core.pictures.thumbnails import Thumbnails
from prodsim_core.runtime.errors import CannotTrain
from prodsim_core.runtime.files import discard_folder, move_folder, write_text
from prodsim_core.runtime.progress import Progress
from prodsim_core.runtime.workers import LOCAL, Workers
from prodsim_core.vectors.encoding import Encoding
from prodsim_core.vectors.segments import Layout, joined_encoding
from prodsim_core.vectors.storage import load_encoding, load_parts, save_encoding, save_parts

RECORD = "record.json"
_FEWEST_TASKS = 16


_FEATURES: list[Callable[[Path], None]] = []


def feature_stage(write: Callable[[Path], None]) -> Callable[[Path], None]:
    """Have `write` called with each trained or migrated draft, to add a feature's own files where it lacks them."""
    _FEATURES.append(write)
    return write


def write_features(draft: Path) -> None:
    """The last stage of a training."""
    for write in _FEATURES:
        write(draft)
    write_text(draft / TRAINING, uuid4().hex)


@contextmanager
def stage(folder: Path) -> Iterator[Path]:
    """Yield a folder that gets the name `folder` once it is complete."""
    unfinished = folder.with_name(f"{folder.name}.{uuid4().hex[:8]}{UNFINISHED}")
    for stale in folder.parent.glob(f"{folder.name}.*{UNFINISHED}*"):
        discard_folder(stale)
    unfinished.mkdir(parents=True)
    try:
        yield unfinished
        move_folder(unfinished, folder)
    finally:
        discard_folder(unfinished)


def write_catalog(draft: Path, catalog: Catalog, rows: Rows, held_out: np.ndarray, reader: Reader) -> None:
    layout, hashes = Layout.in_shards(len(rows)), rows.title_hashes
    groups = groups_of(hashes)
    with stage(draft / "catalog") as folder:
        reader.save(folder / Path(READER).name)
        catalog.left_out.to_parquet(folder / "left_out.parquet", index=False)
        for segment, own in zip(layout.folders(folder), layout.shard_slices, strict=True):
            write_rows(segment, rows.take(own), hashes[own], groups[own], held_out[own])
        layout.save(folder)


def write_rows(
    segment: Path, products: pd.DataFrame, hashes: np.ndarray, groups: np.ndarray, held_out: np.ndarray
) -> None:
    Facets.of(products, groups).save(segment / "facets")
    TableFile.write(segment, products)
    save_parts(segment / "split", [{"held_out": held_out, "title_hash": hashes}])


def write_text_indexes(folder: Path, products: int, workers: Workers) -> None:
    """For the catalog's segments that lack them, once their rows are written."""
    segments = [
        each for each in Layout.load(folder, products).folders(folder) if not (each / "keywords").exists()
    ]
    for _ in workers.map(_write_texts, (folder / Path(READER).name, products), segments):
        pass


def _write_texts(catalog: tuple[Path, int], segment: Path) -> None:
    reader, table = Reader.load(catalog[0]), TableFile(segment)
    # A slice at a time, so that a large catalog's descriptions are never all in memory.
    slices = np.array_split(np.arange(table.metadata.num_rows), table.metadata.num_rows // ROWS_A_READING + 1)
    with _replaced(segment / "reading") as folder:
        save_parts(folder, (reader.read(table.read(rows=rows).to_pandas()) for rows in slices))
    with _replaced(segment / "keywords") as folder:
        products = table.read(Keywords.columns(table.columns, catalog[1])).to_pandas()
        Keywords.of(products, reader, load_parts(segment / "reading")).save(folder)


@contextmanager
def _replaced(folder: Path) -> Iterator[Path]:
    """For a task that a cluster may run a second time."""
    discard_folder(folder)
    with stage(folder) as unfinished:
        yield unfinished


def write_pictures(draft: Path, pictures: PictureEncoder) -> None:
    with _replaced(draft / PICTURES) as folder:
        pictures.save(folder)


def write_method(
    draft: Path,
    name: str,
    method: Method,
    report: TrainingReport,
    chunks: Iterable[Encoding] | None,
    products: int,
    progress: Progress,
    started: float,
    workers: Workers = LOCAL,
) -> None:
    """`chunks` is the catalog's encoding. Without it, or on a cluster, the draft's table is encoded in shards."""
    with stage(draft / "methods" / name) as folder:
        (folder / "model").mkdir()
        method.save(folder / "model")
        if chunks is None or workers.is_remote:
            size = min(ROWS_AT_ONCE, -(-products // _FEWEST_TASKS))
            tasks = (np.arange(start, min(start + size, products)) for start in range(0, products, size))
            chunks = workers.map(encode_rows, Encoder(draft, folder / "model", type(method), products), tasks)
        vectors = write_vectors(
            folder, name, method, Layout.in_shards(products), 0, chunks, None, progress, workers
        )
        _opened.cache_clear()
        if not vectors.represented and not isinstance(method, Supplied):
            raise CannotTrain("it can represent none of the products")
        write_record(folder, method, report, vectors, started)


class Encoder(NamedTuple):
    """What a node needs to encode a draft's products."""

    draft: Path
    model: Path
    kind: type[Method]
    products: int


def encode_rows(encoder: Encoder, rows: np.ndarray) -> Encoding:
    method, table = _opened(encoder)
    return method.encode(table.take(rows))


@lru_cache(1)
def _opened(encoder: Encoder) -> tuple[Method, ProductTable]:
    draft, method = encoder.draft, encoder.kind.load(encoder.model)
    if (draft / PICTURES).exists():
        method = method.with_pictures(PictureEncoder.load(draft / PICTURES, Thumbnails(draft.parent.parent)))
    return method, ProductTable(draft / "catalog", Layout.load(draft / "catalog", encoder.products))


class Vectors(NamedTuple):
    search: SearchRecord
    represented: int
    dimensions: int


def write_vectors(
    folder: Path,
    name: str,
    method: Method,
    layout: Layout,
    kept: int,
    chunks: Iterable[Encoding],
    search: SearchRecord | None,
    progress: Progress,
    workers: Workers,
) -> Vectors:
    """`chunks` fill the segments after the first `kept`. Without a record of the `search`, it is measured."""
    doing, folders = f"{method_label(name)}: storing vectors", layout.folders(folder)
    source, rest, done = iter(chunks), None, 0

    def next_rows(count: int) -> Iterator[Encoding]:
        nonlocal rest, done
        while count:
            progress(doing, 0.9 * done / sum(layout.sizes[kept:]))
            chunk = rest or next(source)
            chunk, rest = (
                (chunk.take(slice(count)), chunk.take(slice(count, None)))
                if len(chunk) > count
                else (chunk, None)
            )
            count, done = count - len(chunk), done + len(chunk)
            yield chunk

    for segment, size in list(zip(folders, layout.sizes, strict=True))[kept:]:
        save_encoding(segment / "vectors", next_rows(size))
    layout.save(folder)
    segments = [load_encoding(segment / "vectors") for segment in folders]
    encoding = joined_encoding(segments, layout)
    represented = int(encoding.known.sum())
    approximate = (
        is_approximate(represented, method.searched_roughly) if search is None else search.effort is not None
    )
    for _ in workers.map(_write_index, approximate, folders[kept:]):
        pass
    indexes = [segment / "index" for segment in folders]
    search = search or measure_search(partial(open_segments, indexes, method, segments, layout))
    progress(doing, 1.0)
    return Vectors(search, represented, encoding.take(slice(0)).vectors.shape[1])


def _write_index(approximate: bool, segment: Path) -> None:
    with _replaced(segment / "index") as folder:
        write_index(folder, load_encoding(segment / "vectors"), approximate)


def write_record(
    folder: Path, method: Method, report: TrainingReport, vectors: Vectors, started: float
) -> None:
    record = MethodRecord(
        training=report,
        supplied=method.kind if isinstance(method, Supplied) else "",
        seconds=round(time.perf_counter() - started, 2),
        **vectors._asdict(),
    )
    write_text(folder / RECORD, record.model_dump_json())


def describe(catalog: Catalog, known: KnownCatalog, products: int) -> CatalogRecord:
    return CatalogRecord(
        id=known.id,
        name=known.name,
        partition=known.partition,
        file_names=list(catalog.file_names),
        layout=catalog.layout,
        decimal=catalog.decimal,
        products=products,
        rows_read=catalog.rows_read,
        rows_left_out=len(catalog.left_out),
        columns=catalog.columns,
        notes=catalog.notes,
        currency=catalog.currency,
        generated=catalog.generated,
    )


def write_manifest(
    draft: Path,
    origin: str,
    catalog: CatalogRecord,
    settings: dict[str, Any],
    left_out: dict[str, str],
    started: float,
    updated_from: str = "",
) -> None:
    records = sorted(
        path for path in (draft / "methods").glob(f"*/{RECORD}") if UNFINISHED not in path.parent.name
    )
    manifest = Manifest(
        created=datetime.now(UTC),
        origin=origin,
        catalog=catalog,
        settings=settings,
        methods={path.parent.name: MethodRecord.model_validate_json(path.read_bytes()) for path in records},
        left_out=left_out,
        updated_from=updated_from,
        seconds=round(time.perf_counter() - started, 2),
    )
    write_text(draft / MANIFEST, manifest.model_dump_json(indent=1))


def write_manifest_like(draft: Path, origin: str, old: Manifest, started: float) -> None:
    """For a build of the same products."""
    write_manifest(draft, origin, old.catalog, old.settings, old.left_out, started)

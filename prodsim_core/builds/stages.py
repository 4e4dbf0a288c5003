"""The parts of a build, each written whole or not at all, so that an interrupted build can resume."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from prodsim_core.builds import cluster
from prodsim_core.builds.build import PICTURES, SEARCH_WEIGHTS
from prodsim_core.builds.catalogs import KnownCatalog
from prodsim_core.builds.manifest import MANIFEST, UNFINISHED, CatalogRecord, Manifest, MethodRecord
from prodsim_core.builds.table import ProductTable
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.methods.contract import Method, TrainingReport
from prodsim_core.methods.registry import method_label
from prodsim_core.methods.supplied import Supplied
from prodsim_core.pictures.encoder import PictureEncoder
from prodsim_core.runtime.errors import CannotTrain
from prodsim_core.runtime.files import discard_folder, move_folder, write_text
from prodsim_core.runtime.progress import Progress
from prodsim_core.search.facets import Facets
from prodsim_core.search.finder import Finder
from prodsim_core.search.keywords import Keywords
from prodsim_core.search.setup import write_indexes
from prodsim_core.vectors.encoding import Encoding
from prodsim_core.vectors.storage import load_encoding, save_encoding, save_parts

RECORD = "record.json"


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


def write_catalog(draft: Path, catalog: Catalog, title_groups: np.ndarray, held_out: np.ndarray) -> None:
    with stage(draft / "catalog") as folder:
        ProductTable.write(folder / "products.parquet", catalog.products)
        catalog.left_out.to_parquet(folder / "left_out.parquet", index=False)
        Facets.of(catalog.products, title_groups).save(folder / "facets")
        if (draft / SEARCH_WEIGHTS).exists():
            Keywords.write(folder / "keywords", catalog.products)
        Finder.write(folder / "finder", catalog.products["title"])
        save_parts(folder / "split", [{"held_out": held_out}])


def write_pictures(draft: Path, pictures: PictureEncoder) -> None:
    discard_folder(draft / PICTURES)
    with stage(draft / PICTURES) as folder:
        pictures.save(folder)


def write_method(
    draft: Path,
    name: str,
    method: Method,
    report: TrainingReport,
    chunks: Iterable[Encoding],
    products: int,
    progress: Progress,
    started: float,
    ray_address: str | None = None,
) -> None:
    """`chunks` is the catalog's encoding; with a `ray_address` it stays unread and the cluster encodes."""
    label = method_label(name)

    def reported(chunks: Iterable[Encoding]) -> Iterator[Encoding]:
        done = 0
        progress(f"{label}: storing vectors", 0.0)
        for chunk in chunks:
            yield chunk
            done += len(chunk)
            progress(f"{label}: storing vectors", 0.9 * done / products)

    with stage(draft / "methods" / name) as folder:
        (folder / "model").mkdir()
        method.save(folder / "model")
        if ray_address and not isinstance(method, Supplied) and not (draft / PICTURES).exists():
            chunks = cluster.encode_on_cluster(
                draft / "catalog" / "products.parquet", type(method), folder / "model"
            )
        save_encoding(folder / "vectors", reported(chunks))
        encoding = load_encoding(folder / "vectors")
        if not encoding.known.any() and not isinstance(method, Supplied):
            raise CannotTrain("it can represent none of the products")
        record = MethodRecord(
            training=report,
            supplied=method.kind if isinstance(method, Supplied) else "",
            search=write_indexes(folder / "index", method, encoding),
            represented=int(encoding.known.sum()),
            dimensions=encoding.vectors.shape[1],
            seconds=round(time.perf_counter() - started, 2),
        )
        (folder / RECORD).write_text(record.model_dump_json(), encoding="utf-8")
    progress(f"{label}: storing vectors", 1.0)


def describe(catalog: Catalog, known: KnownCatalog, updated: bool = False) -> CatalogRecord:
    return CatalogRecord(
        id=known.id,
        name=known.name,
        partition=known.partition,
        file_names=list(catalog.file_names),
        layout=catalog.layout,
        decimal=catalog.decimal,
        products=len(catalog.products),
        rows_read=catalog.rows_read,
        rows_left_out=len(catalog.left_out),
        columns=catalog.columns,
        notes=catalog.notes,
        currency=catalog.currency,
        generated=catalog.generated,
        updated=updated,
    )


def write_manifest(
    draft: Path,
    origin: str,
    catalog: CatalogRecord,
    settings: dict[str, Any],
    left_out: dict[str, str],
    started: float,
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
        seconds=round(time.perf_counter() - started, 2),
    )
    write_text(draft / MANIFEST, manifest.model_dump_json(indent=1))


def write_manifest_like(draft: Path, origin: str, old: Manifest, started: float) -> None:
    """For a build of the same products."""
    write_manifest(draft, origin, old.catalog, old.settings, old.left_out, started)

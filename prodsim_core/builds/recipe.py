"""A new build from its recipe, stage by stage."""

import hashlib
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, cast

import pyarrow as pa

from prodsim_core.builds import stages
from prodsim_core.builds.build import Build
from prodsim_core.builds.catalogs import KnownCatalog
from prodsim_core.builds.manifest import PREVIEW, UNTRAINED, DamagedWorkspace
from prodsim_core.builds.parquet_folder import Rows, training_sample
from prodsim_core.builds.recognition import Recognition
from prodsim_core.builds.store import BuildStore
from prodsim_core.builds.trainer import LONG_FROM, Trainer
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.formats.table import in_batches
from prodsim_core.features.reading import Reader
from prodsim_core.features.relistings import groups_of
from prodsim_core.methods.contract import Training, TrainingReport
from prodsim_core.methods.holdout import hold_out
from prodsim_core.methods.registry import LARGE_CATALOG, default_methods, reads_pictures, registered
from prodsim_core.methods.settings import Settings
from prodsim_core.methods.supplied import Supplied
from prodsim_core.pictures.encoder import PictureEncoder
from prodsim_core.pictures.thumbnails import Thumbnails, digests_of
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress
from prodsim_core.runtime.workers import Workers


class Recipe(NamedTuple):
    catalog: Catalog
    spool: Rows | None
    """With these, the catalog's products are only their sample."""
    recognition: Recognition
    methods: list[str]
    supplied: dict[str, Supplied]
    settings: Settings


def train_build(store: BuildStore, recipe: Recipe, workers: Workers, progress: Progress) -> None:
    """Call it while `store.writing`. What users added to the catalog's last build is carried over."""
    started, known, names = time.perf_counter(), recipe.recognition.known, recipe.methods
    supplied = _supplied_before(store, known) | recipe.supplied
    settings = recipe.settings.model_dump(mode="json")
    with store.draft(_fingerprint(recipe), progress) as draft:
        progress("Preparing the catalog", 0.0)
        catalog, trainer = _prepare(draft, recipe, workers, progress)
        record = stages.describe(catalog, known, trainer.products)

        def begin() -> None:
            stages.write_text_indexes(draft / "catalog", trainer.products, workers)
            trainer.use_stored_reading()
            progress("Preparing the catalog", 1.0)
            if _has_preview(store, recipe) and not trainer.train(names[:1]):
                with store.preview(draft, ["catalog", f"methods/{names[0]}"]) as preview:
                    stages.write_features(preview)
                    later = dict.fromkeys(names[1:], UNTRAINED)
                    stages.write_manifest(preview, PREVIEW, record, settings, later, started)
                    store.catalogs.save(known, catalog.products)

        # A small catalog's preview is seconds away, and a second process would only hold it up.
        if is_small := trainer.products <= LARGE_CATALOG:
            begin()
        with trainer.helped_with(names) as own:
            if not is_small:
                begin()
            trainer.train(own)
        left_out = trainer.train(names)
        for name, method in supplied.items():
            shutil.rmtree(draft / "methods" / name, ignore_errors=True)
            now = time.perf_counter()
            stages.write_method(draft, name, method, TrainingReport(), None, trainer.products, progress, now)
        if len(left_out) == len(names) and not supplied:
            reasons = " ".join(f"{name}: {reason.rstrip('.')}." for name, reason in left_out.items())
            raise ProdsimError(
                " ".join(["No method could be built.", reasons, *(catalog.picture_notes or ())])
            )
        stages.write_features(draft)
        stages.write_manifest(draft, "trained", record, settings, left_out, started)
        store.catalogs.save(known, catalog.products)


def _prepare(draft: Path, recipe: Recipe, workers: Workers, progress: Progress) -> tuple[Catalog, Trainer]:
    """Writes the rows and the pictures, which every method starts from."""
    catalog, settings = recipe.catalog, recipe.settings
    rows = recipe.spool or Rows.of(catalog.products)
    held_out, sample = hold_out(groups_of(rows.title_hashes), settings.seed), training_sample(len(rows))
    products = catalog.products if recipe.spool else rows.take(sample)
    reader = Reader.fit(products, catalog.columns, catalog.language or None)
    training = Training(products, held_out[sample], settings, progress, reader=reader)
    if len(products) < len(rows):
        note = f"The methods learnt from a sample of {len(products):,} products. All products are encoded."
        catalog = replace(catalog, notes=[*catalog.notes, note])
    if reads_pictures(recipe.methods) and (digests_of(catalog.products["image"]) != "").any():
        thumbnails, device = Thumbnails(draft.parent.parent), settings.network_settings().device
        training.pictures = PictureEncoder.fit(
            catalog.products, thumbnails, settings.picture_model, device, progress
        )
        stages.write_pictures(draft, training.pictures)
    if not (draft / "catalog").exists():
        stages.write_catalog(draft, catalog, rows, held_out, reader)
    for name in recipe.methods:
        if (draft / "methods" / name).exists():
            progress(f"{registered(name).label}: kept from the interrupted build", 1.0)
    return catalog, Trainer(draft, training, len(rows), workers)


def _has_preview(store: BuildStore, recipe: Recipe) -> bool:
    """Whether the first method is put to use while the others train.

    Not where users have a build of this catalog, whose methods they would lose; nor where a method may yet refuse.
    """
    names, is_first = recipe.methods, not recipe.recognition.earlier and not store.index_uri
    is_long = len(recipe.catalog.products) >= LONG_FROM and len(names) > 1
    return is_first and is_long and set(names) <= set(default_methods(0)) and not recipe.supplied


def _supplied_before(store: BuildStore, known: KnownCatalog) -> dict[str, Supplied]:
    last = next((build for build in store.readable_builds() if build.manifest.catalog.id == known.id), None)
    found = {}
    for name in last.supplied if last else ():
        with suppress(DamagedWorkspace):  # Building again is the way out of a damaged build.
            found[name] = cast(Supplied, cast(Build, last).method(name))
    return found


def _fingerprint(recipe: Recipe) -> str:
    """Equal only for builds that would come out the same."""
    products, checksums = recipe.catalog.products, recipe.spool and recipe.spool.checksums
    asked = recipe.methods, recipe.settings.model_dump_json(), list(products.columns), recipe.catalog.columns
    digest = hashlib.sha256(repr((version("prodsim"), asked, checksums)).encode())
    for rows in in_batches(products, 100_000):
        for batch in pa.Table.from_pandas(rows, preserve_index=False).combine_chunks().to_batches():
            digest.update(batch.serialize())
    return digest.hexdigest()[:16]

"""Training a new build from a catalog."""

import hashlib
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from typing import NamedTuple, cast

import pandas as pd

from prodsim_core.builds import stages
from prodsim_core.builds.build import Build
from prodsim_core.builds.catalogs import KnownCatalog
from prodsim_core.builds.manifest import DamagedWorkspace
from prodsim_core.builds.parquet_folder import Rows
from prodsim_core.builds.recognition import Recognition
from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.features.reading import Reader
from prodsim_core.features.relistings import groups_of
from prodsim_core.methods.contract import Training, TrainingReport
from prodsim_core.methods.holdout import hold_out
from prodsim_core.methods.registry import method_entry, reads_pictures
from prodsim_core.methods.settings import Settings
from prodsim_core.methods.supplied import Supplied
from prodsim_core.pictures.encoder import PictureEncoder
from prodsim_core.pictures.thumbnails import Thumbnails, digests_of
from prodsim_core.runtime.errors import CannotTrain, ProdsimError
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
    catalog, spool, recognition, names, supplied, settings = recipe
    known = recognition.known
    started = time.perf_counter()
    classes = {name: method_entry(name).load_class() for name in names}
    supplied = _supplied_before(store, known) | supplied
    with store.draft(_fingerprint(catalog, spool, names, settings), progress) as draft:
        progress("Preparing the catalog", 0.0)
        rows = spool or Rows.of(catalog.products)
        held_out, sample = hold_out(groups_of(rows.title_hashes), settings.seed), rows.sample
        products = catalog.products if spool else rows.take(sample)
        reader = Reader.fit(products, catalog.columns, catalog.language or None)
        training = Training(products, held_out[sample], settings, progress, reader=reader)
        sampled = len(products) < len(rows)
        if sampled:
            note = (
                f"The methods learnt from a sample of {len(products):,} products. All products are encoded."
            )
            catalog = replace(catalog, notes=[*catalog.notes, note])
        if reads_pictures(names) and (digests_of(catalog.products["image"]) != "").any():
            device = settings.network_settings().device
            training.pictures = PictureEncoder.fit(
                catalog.products, Thumbnails(store.folder), settings.picture_model, device, progress
            )
            stages.write_pictures(draft, training.pictures)
        if not (draft / "catalog").exists():
            stages.write_catalog(draft, catalog, rows, held_out, workers, reader)
        progress("Preparing the catalog", 1.0)
        left_out = {}
        for name, method_class in classes.items():
            if (draft / "methods" / name).exists():
                progress(f"{method_entry(name).label}: kept from the interrupted build", 1.0)
                continue
            method_started = time.perf_counter()
            try:
                method, report = method_class.fit(training)
                chunks = None if sampled else method.encode_catalog(products)
                stages.write_method(
                    draft, name, method, report, chunks, len(rows), progress, method_started, workers
                )
                del method, chunks  # Or it would hold its memory while the next one trains.
            except CannotTrain as reason:
                left_out[name] = str(reason)
        for name, own in supplied.items():
            shutil.rmtree(draft / "methods" / name, ignore_errors=True)
            stages.write_method(
                draft, name, own, TrainingReport(), None, len(rows), progress, time.perf_counter()
            )
        if len(left_out) == len(names) and not supplied:
            reasons = " ".join(f"{name}: {reason.rstrip('.')}." for name, reason in left_out.items())
            raise ProdsimError(
                " ".join(["No method could be built.", reasons, *(catalog.picture_notes or ())])
            )
        stages.write_features(draft)
        record = stages.describe(catalog, known, len(rows))
        stages.write_manifest(draft, "trained", record, settings.model_dump(mode="json"), left_out, started)
        store.catalogs.save(known, catalog.products)


def _supplied_before(store: BuildStore, known: KnownCatalog) -> dict[str, Supplied]:
    last = next((build for build in store.readable_builds() if build.manifest.catalog.id == known.id), None)
    found = {}
    for name in last.supplied if last else ():
        with suppress(DamagedWorkspace):  # Building again is the way out of a damaged build.
            found[name] = cast(Supplied, cast(Build, last).method(name))
    return found


def _fingerprint(catalog: Catalog, spool: Rows | None, methods: list[str], settings: Settings) -> str:
    """Equal only for builds that would come out the same."""
    products = catalog.products
    recipe = (
        version("prodsim"),
        methods,
        settings.model_dump_json(),
        list(products.columns),
        catalog.columns,
        spool and spool.checksums,
    )
    digest = hashlib.sha256(repr(recipe).encode())
    for start in range(0, len(products), 100_000):
        rows = products.iloc[start : start + 100_000]
        digest.update(pd.util.hash_pandas_object(rows, index=False, categorize=False).to_numpy().tobytes())
    return digest.hexdigest()[:16]

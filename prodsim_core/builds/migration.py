"""Bringing a build of an earlier format up to date, as a new build beside it.

The reading of the listings, the word indexes, `hybrid` and `tuned` are made again from the stored products. The other
methods keep their files.
"""

import json
import shutil
import time
from pathlib import Path

import numpy as np

from prodsim_core.builds import stages
from prodsim_core.builds.build import Build
from prodsim_core.builds.derived_builds import copy_build
from prodsim_core.builds.manifest import MANIFEST, read_manifest
from prodsim_core.builds.parquet_folder import Rows, training_sample
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.features.reading import Reader
from prodsim_core.features.relistings import title_hashes
from prodsim_core.methods.contract import Method, Training, TrainingReport
from prodsim_core.methods.hybrid.method import Hybrid
from prodsim_core.methods.settings import Settings
from prodsim_core.methods.tuned.method import Tuned
from prodsim_core.methods.tuned.preferences import Preferences
from prodsim_core.methods.tuned.traits import TitleFacts, word_presence
from prodsim_core.runtime.files import write_text
from prodsim_core.runtime.progress import Progress
from prodsim_core.runtime.workers import LOCAL
from prodsim_core.vectors.encoding import Encoding, stacked

_REDESIGNED = ("hybrid", "tuned")
_CHANGED = "catalog/changed.parquet"


def write_migrated(old: Build, draft: Path, progress: Progress) -> None:
    started, manifest = time.perf_counter(), old.manifest
    progress("Upgrading the build", 0.0)
    copy_build(old, draft, ["catalog", "prices", "matching", *(f"methods/{name}" for name in _REDESIGNED)])
    rows = Rows(old.table, title_hashes(old.column("title")))
    products = rows.take(training_sample(len(rows)))
    reader = Reader.fit(products, manifest.catalog.columns)
    stages.write_catalog(
        draft, Catalog(products, left_out=old.rows_file("left_out")), rows, old.held_out, reader
    )
    stages.write_text_indexes(draft / "catalog", len(rows), LOCAL)
    if (old.folder / _CHANGED).exists():
        shutil.copyfile(old.folder / _CHANGED, draft / _CHANGED)
    progress("Upgrading the build", 1.0)

    if redesigned := [name for name in _REDESIGNED if name in manifest.methods]:
        settings = Settings(seed=manifest.seed)
        training = Training(
            products, old.held_out[training_sample(len(rows))], settings, progress, old.pictures, reader
        )
        hybrid, report = Hybrid.fit(training)
        methods: dict[str, tuple[Method, TrainingReport]] = {"hybrid": (hybrid, report)}
        if "tuned" in redesigned:
            tuned = _tuned(old, hybrid, rows)
            methods["tuned"] = tuned, tuned.report
        for name in redesigned:
            method, report = methods[name]
            chunks = method.encode_catalog(products) if len(products) == len(rows) else None
            stages.write_method(draft, name, method, report, chunks, len(rows), progress, time.perf_counter())
    stages.write_features(draft)
    was_tuned = (old.folder / "matching" / "tuning.json").exists()
    notes = ["The same-product decision was redesigned. Run `prodsim tune` on your pairs again."] * was_tuned
    record = manifest.catalog.model_copy(update={"notes": [*manifest.catalog.notes, *notes]})
    origin = f"{manifest.origin}; upgraded"
    stages.write_manifest(draft, origin, record, manifest.settings, manifest.left_out, started)
    written = read_manifest(draft).model_copy(update={"migrated_from": old.name})
    write_text(draft / MANIFEST, written.model_dump_json(indent=1))


def _tuned(old: Build, hybrid: Hybrid, rows: Rows) -> Tuned:
    """What was learnt from the labels is kept."""
    facts = json.loads((old.folder / "methods/tuned/model/tuning.json").read_text(encoding="utf-8"))
    products, preferences = rows.take(training_sample(len(rows))), Preferences(**facts["taste"])
    stored = stacked(list(hybrid.encode_catalog(products)))
    if preferences.words:
        hashes = favoured_words(old.encoding("tuned").take(training_sample(len(rows))), stored)
        preferences.words = dict(zip(hashes.tolist(), preferences.words.values(), strict=True))
    return Tuned(
        hybrid,
        TitleFacts.of(hybrid.shop, products, stored),
        preferences,
        frozenset(facts["tuned_on"]),
        stored,
    )


def favoured_words(old: Encoding, new: Encoding) -> np.ndarray:
    """The old build knew each by a hash of its own. It is the word that the same products have."""
    hashes = np.unique(new.parts["words"].indices)
    had, has = old.parts["favoured_words"].sign(), word_presence(new, hashes)
    both = (had.T @ has).tocoo()
    both.data /= had.sum(axis=0)[both.row] + has.sum(axis=0)[both.col] - both.data
    return np.asarray(hashes[both.tocsr().argmax(axis=1)])

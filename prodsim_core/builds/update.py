"""Adding, changing and removing products without training again. Only new segments are written."""

import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core.builds import stages
from prodsim_core.builds.derived_builds import derived_draft
from prodsim_core.builds.store import BuildStore
from prodsim_core.builds.update_plan import UpdatePlan
from prodsim_core.features.relistings import groups_of, title_hashes
from prodsim_core.methods.contract import ROWS_AT_ONCE, Method
from prodsim_core.pictures.encoder import PictureEncoder
from prodsim_core.runtime.files import discard_folder
from prodsim_core.runtime.progress import Progress
from prodsim_core.runtime.workers import LOCAL, Workers
from prodsim_core.vectors.encoding import Encoding, stacked
from prodsim_core.vectors.segments import Layout, segment_folder


def apply_update(
    store: BuildStore, plan: UpdatePlan, keep_builds: int, workers: Workers, progress: Progress
) -> None:
    """Encode what is new or changed with the trained models, and keep the other products' vectors."""
    started, base, catalog = time.perf_counter(), plan.base, plan.revision.catalog
    manifest, known = base.manifest, store.known_catalog(base)
    # Of a method that cannot run here only the model is kept, as its vectors would be out of date.
    parts = ("vectors", "index", "segments", "layout", stages.RECORD)
    unregistered = sorted(manifest.methods.keys() - set(base.methods))
    stale = [f"methods/{name}/{part}" for name in unregistered for part in parts]
    left_out = manifest.left_out | dict.fromkeys(unregistered, "it was not registered at the last update")
    with derived_draft(
        store, base, [*stale, "catalog/left_out.parquet", "catalog/changed.parquet"], progress
    ) as draft:
        update = _Update(plan, draft, workers, progress)
        new_titles = update.write_catalog()
        pictures, unchanged = update.write_pictures()
        for name in base.methods:
            update.write_method(name, pictures, unchanged)
        history = {"updated": True, "new_titles": manifest.catalog.new_titles + new_titles}
        record = stages.describe(catalog, known, len(plan.old_rows)).model_copy(update=history)
        origin = f"updated: {plan.changes}"
        stages.write_manifest(draft, origin, record, manifest.settings, left_out, started, base.name)
        for products in (plan.before, catalog.products):
            store.catalogs.add_borrowers(known.id, products)
        whole = len(plan.before) == len(base) or not known.sample
        store.catalogs.save(known.with_sample(catalog.products) if whole else known)
        store.prune_updates(known.id, keep_builds)


@dataclass(frozen=True)
class _Update:
    """The draft starts with all of the old build's files, some of them shared, so none may be written over."""

    plan: UpdatePlan
    draft: Path
    workers: Workers
    progress: Progress

    def write_catalog(self) -> int:
        """Gives how many products are new or retitled."""
        plan, base, folder = self.plan, self.plan.base, self.draft / "catalog"
        old_rows, changed = plan.old_rows, np.flatnonzero(~plan.unchanged)
        hashes = base.title_hashes[old_rows]
        fresh = plan.take(changed)
        fresh[["id"]].to_parquet(folder / "changed.parquet", index=False)
        hashes[changed] = title_hashes(fresh["title"])
        retitled = changed[
            (old_rows[changed] < 0) | (hashes[changed] != base.title_hashes[old_rows[changed]])
        ]
        groups, held_out = base.facets.title_group[old_rows], (old_rows >= 0) & base.held_out[old_rows]
        groups[retitled] = _groups(hashes[retitled], base.title_hashes, base.facets.title_group)

        types = [(name, cells.dtype != "str") for name, cells in plan.revision.catalog.products.items()]
        stored = [(name, base.table.is_numeric(name)) for name in base.table.columns]
        reusable = types == stored
        layout, kept = base.layout.after(np.where(plan.unchanged & reusable, old_rows, -1))
        _clear(
            folder,
            base.layout,
            kept,
            ("products.parquet", "facets", "split", "finder", "reading", "keywords"),
        )
        for segment, rows in list(zip(layout.folders(folder), layout.rows, strict=True))[kept:]:
            stages.write_rows(segment, plan.take(rows), hashes[rows], groups[rows], held_out[rows])
        layout.save(folder)
        stages.write_text_indexes(folder, len(layout), self.workers)
        plan.revision.catalog.left_out.to_parquet(folder / "left_out.parquet", index=False)
        return len(retitled)

    def write_pictures(self) -> tuple[PictureEncoder | None, np.ndarray]:
        """Also gives which products are unchanged, as a picture may now have proved to be a placeholder."""
        plan, before = self.plan, self.plan.base.pictures
        if not before:
            return None, plan.unchanged
        digests = before.digests(plan.base.column("image")).take(plan.old_rows)
        brought = before.digests(plan.take(np.flatnonzero(~plan.unchanged))["image"])
        sharing = digests.isin(brought[brought != ""]).to_numpy()
        pictures = before.updated(plan.take(np.flatnonzero(~plan.unchanged | sharing)), self.progress)
        stages.write_pictures(self.draft, pictures)
        return pictures, plan.unchanged & ~digests.isin(pictures.record.placeholders).to_numpy()

    def write_method(self, name: str, pictures: PictureEncoder | None, unchanged: np.ndarray) -> None:
        started, plan, folder = time.perf_counter(), self.plan, self.draft / "methods" / name
        method = plan.base.method(name)
        stored = plan.base.encoding(name)
        record = plan.base.manifest.methods[name]
        if type(method).updated is not Method.updated:
            unchanged = unchanged & stored.known[plan.old_rows]  # New words may be just what these lacked.
            method = method.updated(plan.take(np.flatnonzero(~unchanged)))
            shutil.rmtree(folder / "model")
            (folder / "model").mkdir()
            method.save(folder / "model")
        method = method.with_pictures(pictures) if pictures else method
        reused, old_layout = np.where(unchanged, plan.old_rows, -1), plan.base.segments(name)[1]
        layout, kept = old_layout.after(reused)
        _clear(folder, old_layout, kept, ("vectors", "index"))
        written = np.concatenate([np.empty(0, dtype=np.int32), *layout.rows[kept:]])
        parts = [written[start : start + ROWS_AT_ONCE] for start in range(0, len(written), ROWS_AT_ONCE)]
        fresh = [rows[reused[rows] < 0] for rows in parts]
        if self.workers.is_remote:
            encoder = stages.Encoder(self.draft, folder / "model", type(method), len(reused))
            encoded = self.workers.map(stages.encode_rows, encoder, filter(len, fresh))
        else:
            encoded = LOCAL.map(lambda own, rows: own.encode(plan.take(rows)), method, filter(len, fresh))
        chunks = (_reusing(stored, reused[rows], encoded) for rows in parts)
        search = record.search if kept else None
        vectors = stages.write_vectors(
            folder, name, method, layout, kept, chunks, search, self.progress, self.workers
        )
        stages.write_record(folder, method, record.training, vectors, started)


def _groups(hashes: np.ndarray, known_hashes: np.ndarray, known_groups: np.ndarray) -> np.ndarray:
    """The title groups of these hashes, with new numbers for those that the catalog lacks."""
    rows = np.flatnonzero(pd.Series(known_hashes).isin(hashes))
    known = pd.Series(known_groups[rows], known_hashes[rows]).groupby(level=0).first()
    places = known.index.get_indexer(pd.Index(hashes))
    return np.where(places >= 0, np.append(known, 0)[places], known_groups.max() + 1 + groups_of(hashes))


def _clear(folder: Path, layout: Layout, kept: int, parts: tuple[str, ...]) -> None:
    """Take the layout, and all segments but the first `kept`, out of the draft."""
    later = [segment_folder(folder, number) for number in range(max(kept, 1), len(layout.sizes))]
    for path in (folder / "layout", *later, *(folder / part for part in parts if not kept)):
        path.unlink() if path.is_file() else discard_folder(path)


def _reusing(stored: Encoding, reused: np.ndarray, encoded: Iterator[Encoding]) -> Encoding:
    kept, fresh = np.flatnonzero(reused >= 0), np.flatnonzero(reused < 0)
    encoding = stored.take(reused[kept])
    return stacked([encoding, next(encoded)]).take(np.argsort(np.r_[kept, fresh])) if len(fresh) else encoding

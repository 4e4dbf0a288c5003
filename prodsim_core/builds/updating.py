"""Adding, changing and removing products without training again."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prodsim_core.builds import cluster, stages
from prodsim_core.builds.build import Build
from prodsim_core.builds.deriving import derived_draft
from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.currencies import may_be_one
from prodsim_core.catalog.money import on_one_scale
from prodsim_core.catalog.revision import Changes, Revision, revise, stated_columns
from prodsim_core.features.relistings import title_groups
from prodsim_core.methods.contract import ROWS_AT_ONCE, Method
from prodsim_core.pictures.gathering import with_pictures
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress
from prodsim_core.vectors.encoding import Encoding, stacked

_FILE_NAMES_KEPT = 50


@dataclass(frozen=True)
class UpdatePlan:
    """What an update would do. Pass it to `Workspace.update` to apply it."""

    base: Build
    revision: Revision

    @property
    def changes(self) -> Changes:
        return self.revision.changes

    @property
    def missing(self) -> int:
        """How many of the catalog's products the file lacks."""
        return self.revision.missing

    @property
    def notes(self) -> list[str]:
        return self.revision.catalog.notes

    def __str__(self) -> str:
        changes = self.changes
        return (
            f"This update adds {changes.added:,}, changes {changes.changed:,} and removes {changes.removed:,} "
            f"of the {len(self.base):,} products."
        )


def plan_update(
    store: BuildStore, base: Build, file: Catalog, keep_missing: bool, progress: Progress
) -> UpdatePlan:
    fetch, keep = base.pictures is not None, not store.read_only
    file = with_pictures(
        file, base.thumbnails, progress, fetch=fetch, keep=keep, earlier=base.column("image")
    )
    record = base.manifest.catalog
    revision = revise(base.products, store.catalogs.borrowers(record.id), file, keep_missing)
    taken = [
        f"{name} (from '{header}')" if (header := file.columns.get(name, name)) != name else name
        for name in stated_columns(file)
        if file.stated is None or name in file.stated
    ]
    catalog = replace(
        revision.catalog,
        columns=file.columns
        | {role: text for role, text in record.columns.items() if text or role not in file.columns},
        notes=[f"Taken from the file: {', '.join(taken)}.", *revision.catalog.notes],
        currency=_currency_after(base, file, revision),
        generated=record.generated,
        file_names=tuple(dict.fromkeys([*file.file_names, *record.file_names]))[:_FILE_NAMES_KEPT],
        layout=record.layout,
        decimal=record.decimal or file.decimal,
    )
    return UpdatePlan(base, replace(revision, catalog=catalog))


def _currency_after(base: Build, file: Catalog, revision: Revision) -> str:
    ours, theirs = base.manifest.catalog.currency, file.currency
    if not base.facets.has_prices:
        return theirs
    advice = "Convert them, leave the prices as they are with --column price=, or build again."
    if not may_be_one(ours, theirs):
        raise ProdsimError(f"The file's prices are in {theirs}, and the catalog's in {ours}. {advice}")
    if theirs and not ours:
        changed = np.flatnonzero((revision.old_rows >= 0) & ~revision.unchanged)
        new, old = (
            revision.catalog.products["price"].to_numpy()[changed],
            base.facets.price[revision.old_rows[changed]],
        )
        if not on_one_scale(new, old):
            raise ProdsimError(
                f"The file's prices are in {theirs}. The catalog's name no currency, and are of another size. {advice}"
            )
    return ours


def apply_update(store: BuildStore, plan: UpdatePlan, ray_address: str | None, progress: Progress) -> None:
    """Encode what is new or changed with the trained models, and keep the other products' vectors."""
    started = time.perf_counter()
    if ray_address:
        cluster.connect(ray_address)
    base, catalog, old_rows = plan.base, plan.revision.catalog, plan.revision.old_rows
    products, manifest, known = catalog.products, base.manifest, store.known_catalog(base)
    # Of a method that cannot run here only the model is kept, as its vectors would be out of date.
    stale = [
        f"methods/{name}/{part}" for name in base.unregistered for part in ("vectors", "index", stages.RECORD)
    ]
    left_out = manifest.left_out | dict.fromkeys(
        base.unregistered, "it was not registered at the last update"
    )
    with derived_draft(
        store, base, ["catalog", *(f"methods/{name}" for name in base.methods), *stale], progress
    ) as draft:
        held_out = (old_rows >= 0) & base.held_out[old_rows]
        stages.write_catalog(draft, catalog, title_groups(products["title"]), held_out)
        pictures, unchanged = base.pictures, plan.revision.unchanged
        if base.pictures:
            digests = base.pictures.digests(products["image"])
            pictures = base.pictures.updated(products[digests.isin(digests[~unchanged])], progress)
            unchanged = unchanged & (pictures.digests(products["image"]) == digests).to_numpy()
            stages.write_pictures(draft, pictures)
        for name in base.methods:
            stored, report = base.encoding(name), manifest.methods[name].training
            reused = unchanged & stored.known[old_rows] & (name not in base.supplied)
            method, stored = base.method(name).updated(products[~reused], stored)
            method = method.with_pictures(pictures) if pictures else method
            chunks = _reusing(method, stored, products, np.where(reused, old_rows, -1))
            stages.write_method(
                draft, name, method, report, chunks, len(products), progress, time.perf_counter(), ray_address
            )
        record = stages.describe(catalog, known, updated=True)
        stages.write_manifest(draft, f"updated: {plan.changes}", record, manifest.settings, left_out, started)
        store.catalogs.save(known, base.products)
        store.catalogs.save(known, products)


def _reusing(
    method: Method, stored: Encoding, products: pd.DataFrame, old_rows: np.ndarray
) -> Iterator[Encoding]:
    for start in range(0, len(products), ROWS_AT_ONCE):
        rows = old_rows[start : start + ROWS_AT_ONCE]
        kept, fresh = np.flatnonzero(rows >= 0), np.flatnonzero(rows < 0)
        encoding = stored.take(rows[kept])
        if len(fresh):
            added = method.encode(products.take(start + fresh).reset_index(drop=True))
            encoding = stacked([encoding, added]).take(np.argsort(np.concatenate([kept, fresh])))
        yield encoding

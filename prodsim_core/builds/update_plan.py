"""What an update would do."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.builds.store import BuildStore
from prodsim_core.builds.table import ProductTable
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.cells.currencies import may_be_one, on_one_scale
from prodsim_core.catalog.revision import Changes, Revision, concerned, revise, stated_columns
from prodsim_core.catalog.schema import VARIANTS
from prodsim_core.pictures.collection import with_pictures
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress
from prodsim_core.vectors import segments

_FILE_NAMES_KEPT = 50


@dataclass(frozen=True)
class UpdatePlan:
    """What an update would do. Pass it to `Workspace.update` to apply it."""

    base: Build
    revision: Revision
    before: pd.DataFrame
    """The products that `revision` is about, under their rows in `base`: all, or those that the file concerns."""

    @property
    def changes(self) -> Changes:
        return self.revision.changes

    @property
    def missing(self) -> int:
        """How many of the catalog's products the file lacks."""
        return self.revision.missing

    @property
    def doubt(self) -> str:
        """Why `update` would ask for a second yes, or ""."""
        return self.revision.doubt

    @property
    def notes(self) -> list[str]:
        return self.revision.catalog.notes

    @cached_property
    def rows(self) -> np.ndarray:
        """In the new build, of the revision's products."""
        revised = len(self.revision.old_rows)
        if len(self.before) == len(self.base):
            return np.arange(revised)
        return np.concatenate([self.before.index, len(self.base) + np.arange(revised - len(self.before))])

    @cached_property
    def old_rows(self) -> np.ndarray:
        """For each product of the new build, its row in `base`, or -1."""
        old_rows = np.arange(len(self.base) + self.changes.added - self.changes.removed)
        old_rows[self.rows] = np.append(self.before.index, -1)[self.revision.old_rows]
        return old_rows

    @cached_property
    def unchanged(self) -> np.ndarray:
        unchanged = np.ones(len(self.old_rows), dtype=bool)
        unchanged[self.rows] = self.revision.unchanged
        return unchanged

    def take(self, rows: np.ndarray) -> pd.DataFrame:
        """Products of the new build."""
        revised = np.isin(rows, self.rows)
        products = self.revision.catalog.products.take(np.searchsorted(self.rows, rows[revised]))
        if not revised.all():
            others = self.base.take(rows[~revised]).set_axis(np.flatnonzero(~revised))
            products = pd.concat([products.set_axis(np.flatnonzero(revised)), others]).sort_index()
        return products.reset_index(drop=True)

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
    if (
        _lost_its_variants(record.notes)
        and file.stated is not None
        and not {"id", "title"} & set(file.stated)
    ):
        raise ProdsimError(
            "This build was made before variants were kept, so a barcode may be one variant's and the price "
            "another's. Update it with a full export once."
        )
    in_part = (
        keep_missing
        and len(base) > segments.REWRITTEN_UP_TO
        and all(_fits(base.table, name, file.products[name]) for name in file.products)
    )
    rows = (
        concerned(base.column("id"), base.column("title"), file, VARIANTS in base.table.columns)
        if in_part
        else None
    )
    before = base.products if rows is None else base.take(rows).set_axis(rows)
    former, categories = store.catalogs.borrowers(record.id), base.facets.categories
    revision = revise(
        before.reset_index(drop=True), record.columns, former, file, keep_missing, categories, len(base)
    )
    taken = [
        f"{name} (from '{header}')" if (header := file.columns.get(name, name)) != name else name
        for name in stated_columns(file)
        if file.stated is None or name in file.stated
    ]
    catalog = replace(
        revision.catalog,
        columns=revision.catalog.columns
        | {role: text for role, text in record.columns.items() if text or not file.columns.get(role)},
        notes=[f"Taken from the file: {', '.join(taken)}.", *revision.catalog.notes],
        currency=_currency_after(base, before, file, revision),
        generated=record.generated,
        file_names=tuple(dict.fromkeys([*file.file_names, *record.file_names]))[:_FILE_NAMES_KEPT],
        layout=record.layout,
        decimal=record.decimal or file.decimal,
    )
    return UpdatePlan(base, replace(revision, catalog=catalog), before)


def _lost_its_variants(notes: list[str]) -> bool:
    return any(note.endswith("A product has its lowest price.") for note in notes)


def _fits(table: ProductTable, name: str, cells: pd.Series) -> bool:
    """Otherwise every product gets a new column, or one of another type."""
    return name in table.columns and (cells.dtype != "str" or not table.is_numeric(name))


def _currency_after(base: Build, before: pd.DataFrame, file: Catalog, revision: Revision) -> str:
    ours, theirs = base.manifest.catalog.currency, file.currency
    if not base.facets.has_prices:
        return theirs
    advice = "Convert them, leave the prices as they are with --column price=, or build again."
    if not may_be_one(ours, theirs):
        raise ProdsimError(f"The file's prices are in {theirs}, and the catalog's in {ours}. {advice}")
    if theirs and not ours:
        changed = np.flatnonzero((revision.old_rows >= 0) & ~revision.unchanged)
        new = revision.catalog.products["price"].to_numpy()[changed]
        old = before["price"].to_numpy()[revision.old_rows[changed]]
        if not on_one_scale(new, old):
            raise ProdsimError(
                f"The file's prices are in {theirs}. The catalog's name no currency, and are of another size. {advice}"
            )
    return ours

"""New builds made from the current one without training it again."""

import shutil
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from prodsim_core.builds import cluster, stages
from prodsim_core.builds.build import Build
from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.schema import other_columns
from prodsim_core.methods.contract import ROWS_AT_ONCE, Method, TrainingReport
from prodsim_core.methods.holdout import title_groups
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress
from prodsim_core.vectors.encoding import Encoding


@dataclass(frozen=True)
class Changes:
    added: int
    changed: int
    removed: int
    unchanged: int

    def __str__(self) -> str:
        return (
            f"{self.added:,} added, {self.changed:,} changed, {self.removed:,} removed, "
            f"{self.unchanged:,} unchanged"
        )


def add_method(
    store: BuildStore, base: Build, name: str, method: Method, report: TrainingReport, progress: Progress
) -> None:
    started = time.perf_counter()
    with store.draft(uuid.uuid4().hex, progress) as draft:
        _require_current(store, base)
        _carry_over(
            base, draft, "catalog", "prices", *(f"methods/{kept}" for kept in base.methods if kept != name)
        )
        chunks = method.encode_catalog(base.products)
        stages.write_method(draft, name, method, report, chunks, len(base), progress, started)
        old = base.manifest
        stages.write_manifest(draft, f"{name} added", old.catalog, old.settings, old.left_out, started)


def update_products(
    store: BuildStore,
    base: Build,
    catalog: Catalog,
    keep_missing: bool,
    ray_address: str | None,
    progress: Progress,
) -> Changes:
    """Encode what is new or changed with the trained models, and keep the other products' vectors."""
    started = time.perf_counter()
    if ray_address:
        cluster.connect(ray_address)
    old = base.products
    products = _with_columns_of(old, catalog.products)
    if keep_missing:
        products = pd.concat([old[~old["id"].isin(products["id"])], products], ignore_index=True)
    old_rows = base.rows_of(products["id"].tolist())
    listed = old_rows >= 0
    before = old.take(old_rows).reset_index(drop=True)
    same = listed & ((products == before) | (products.isna() & before.isna())).all(axis=1).to_numpy()
    changes = Changes(
        int((~listed).sum()), int((listed & ~same).sum()), len(old) - int(listed.sum()), int(same.sum())
    )
    catalog = replace(catalog, products=products, name=base.manifest.catalog.name)
    with store.draft(uuid.uuid4().hex, progress) as draft:
        _require_current(store, base)
        _carry_over(base, draft, "prices")
        stages.write_catalog(
            draft, catalog, title_groups(products["title"]), listed & base.held_out[old_rows]
        )
        for name in base.methods:
            method, report = base.method(name), base.manifest.methods[name].training
            chunks = _reusing(method, base.encoding(name), products, np.where(same, old_rows, -1))
            stages.write_method(
                draft, name, method, report, chunks, len(products), progress, time.perf_counter(), ray_address
            )
        manifest = base.manifest
        origin = f"updated: {changes}"
        stages.write_manifest(
            draft, origin, stages.describe(catalog), manifest.settings, manifest.left_out, started
        )
    return changes


def _with_columns_of(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The trained models know the build's columns and their types, so the new rows take those."""
    new = new.copy()
    for name in other_columns(old):
        if pd.api.types.is_numeric_dtype(old[name]):
            new[name] = pd.to_numeric(new[name], errors="coerce").astype("float64") if name in new else np.nan
        else:
            new[name] = new[name].convert_dtypes().astype("str").fillna("") if name in new else ""
    return new[old.columns]


def _reusing(
    method: Method, stored: Encoding, products: pd.DataFrame, old_rows: np.ndarray
) -> Iterator[Encoding]:
    for start in range(0, len(products), ROWS_AT_ONCE):
        rows = old_rows[start : start + ROWS_AT_ONCE]
        kept, fresh = np.flatnonzero(rows >= 0), np.flatnonzero(rows < 0)
        encoding = stored.take(rows[kept])
        if len(fresh):
            added = method.encode(products.take(start + fresh).reset_index(drop=True))
            encoding = _stacked(encoding, added).take(np.argsort(np.concatenate([kept, fresh])))
        yield encoding


def _stacked(top: Encoding, bottom: Encoding) -> Encoding:
    parts = {
        name: sparse.vstack([part, bottom.parts[name]], format="csr")
        if sparse.issparse(part)
        else np.concatenate([part, bottom.parts[name]])
        for name, part in top.parts.items()
    }
    return Encoding(np.concatenate([top.known, bottom.known]), parts)


def _carry_over(base: Build, draft: Path, *parts: str) -> None:
    for part in parts:
        if (base.folder / part).exists():
            shutil.copytree(base.folder / part, draft / part)


def _require_current(store: BuildStore, base: Build) -> None:
    if store.current() != base.name:
        raise ProdsimError("Another build became current meanwhile, so nothing was changed. Try again.")

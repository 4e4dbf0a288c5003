"""The maps of one build: `Workspace.maps`."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from prodsim_core.builds.build import Build
from prodsim_core.maps.colouring import colour_by
from prodsim_core.maps.figure import figure_data
from prodsim_core.maps.layout import aligned
from prodsim_core.maps.naming import ClusterName
from prodsim_core.maps.product_map import PROJECTIONS, MapSpec, ProductMap, side_by_side
from prodsim_core.maps.quality import Quality
from prodsim_core.maps.reduction import fingerprints, principal_components
from prodsim_core.maps.sample import draw_sample, seed_of, vectors_of, well_filled_categories
from prodsim_core.methods.registry import method_entry
from prodsim_core.runtime.cache import NotComputed, Results
from prodsim_core.runtime.errors import CannotRepresent
from prodsim_core.runtime.jobs import Job, Worker
from prodsim_core.runtime.progress import Progress, silent

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_RECIPE = 1
"""Raise it when the same vectors would give another map."""
_PAIRS = (("cbow-avg", "cbow-wc"), ("word-embedding", "concat-layer"))
_KEPT_IN_MEMORY = 16
# One each, so that no t-SNE waits while UMAP compiles.
_WORKERS = {projection: Worker() for projection in PROJECTIONS}


@dataclass(frozen=True)
class _Plan:
    key: str
    preview: ProductMap
    guide: MapSpec | None


class Maps:
    def __init__(self, build: Build, cache_folder: Path, read_only: bool) -> None:
        self.build = build
        self._cache_folder = cache_folder
        self._read_only = read_only
        self._results = Results(cache_folder / "maps", read_only)
        self._workers = _WORKERS
        remember = lru_cache(_KEPT_IN_MEMORY)
        self._sample = remember(lambda categories: draw_sample(build, categories))
        self._plan = remember(self._make_plan)
        self._load = remember(self._read)

    @cached_property
    def default_categories(self) -> tuple[str, ...]:
        """Five well-filled ones, or none for the whole catalog."""
        return well_filled_categories(self.build)

    @cached_property
    def pairs(self) -> list[tuple[str, ...]]:
        """The methods worth seeing side by side; the Map page opens on the first."""
        built = self.build.methods
        return [pair for pair in _PAIRS if set(pair) <= set(built)] or [tuple(built[:2])]

    def get(self, spec: MapSpec, progress: Progress = silent) -> ProductMap:
        """From the cache, or computed in a worker process while this call waits.

        Raises `CannotRepresent` when the method leaves nothing to draw.
        """
        while (found := self.cached(spec)) is None:
            self.start(spec).wait(progress)
        return found

    def cached(self, spec: MapSpec) -> ProductMap | None:
        with suppress(NotComputed):
            return self._load(spec)
        return None

    def preview(self, spec: MapSpec) -> ProductMap:
        """The first two principal components, at once."""
        return self._plan(spec).preview

    def job(self, spec: MapSpec) -> Job:
        """The next step towards this map: its own job, or first that of the map it is arranged like."""
        spec = self._next_step(spec)
        return self._results.job(self._plan(spec).key, self._workers[spec.projection])

    def start(self, spec: MapSpec) -> Job:
        """Start that step, unless anyone has already."""
        spec = self._next_step(spec)
        plan, job = self._plan(spec), self.job(spec)
        if not job.running and self.cached(spec) is None:
            job.start(
                "prodsim_core.maps.computing:compute_map",
                build_folder=str(self.build.folder),
                method=spec.method,
                projection=spec.projection,
                categories=spec.categories,
                guide_file=plan.guide and str(self._results.find(self._plan(plan.guide).key)),
                target=str(self._results.path(plan.key)),
            )
        return job

    def figure(self, maps: Sequence[ProductMap], colour: str = "category") -> "Figure":
        """One map, or several of the same categories side by side in the same colours."""
        from plotly.graph_objects import Figure

        return Figure(figure_data(maps, colour_by(self.build, maps[0].sample, colour), self.currency))

    def with_vectors(self, shown: ProductMap) -> pd.DataFrame:
        """The map's table and `vector`. A sparse method gives its 50 principal components instead."""
        _, vectors = vectors_of(self.build, shown.sample, shown.spec.method)
        return shown.table.assign(
            vector=list(principal_components(vectors) if issparse(vectors) else vectors)
        )

    @property
    def currency(self) -> str:
        return self.build.manifest.catalog.currency

    def prepare_defaults(self, progress: Progress = silent, projection: str = "tsne") -> None:
        """Compute the maps that the Map page offers first."""
        specs = self._defaults(projection)
        for done, spec in enumerate(specs):
            progress("Drawing the maps", done / len(specs))
            self.get(spec)

    def start_default_umaps(self) -> None:
        """The same maps by UMAP, at low priority, in a process that outlives this one."""
        if not self._read_only and not all(map(self.cached, self._defaults("umap"))):
            folders = {"build_folder": str(self.build.folder), "cache_folder": str(self._cache_folder)}
            self._results.job("default-umaps").start(f"{__name__}:_prepare_default_umaps", **folders)

    def _defaults(self, projection: str) -> list[MapSpec]:
        specs = (side_by_side(pair, projection, self.default_categories) for pair in self.pairs)
        return [spec for pair in specs for spec in pair if self._can_draw(spec)]

    def _can_draw(self, spec: MapSpec) -> bool:
        with suppress(CannotRepresent):
            return bool(self._plan(spec))
        return False

    def _next_step(self, spec: MapSpec) -> MapSpec:
        guide = self._plan(spec).guide
        return guide if guide and self.cached(guide) is None else spec

    def _make_plan(self, spec: MapSpec) -> _Plan:
        sample = self._sample(tuple(spec.categories))
        products, vectors = vectors_of(self.build, sample, spec.method)
        prints = fingerprints(vectors)
        if len(prints) < 2 or (prints == prints[0]).all():
            raise CannotRepresent(self._why_no_map(spec.method, len(products), len(sample.products)))
        guide = replace(spec, method=spec.like, like=None) if spec.like else None
        guide = guide if guide and self._can_draw(guide) else None
        recipe = [_RECIPE, spec.projection, seed_of(self.build), guide and self._plan(guide).key]
        content = hashlib.sha256(json.dumps(recipe).encode())
        for part in (
            prints,
            products.index.to_numpy(),
            *(_bytes_of(products[c]) for c in ("title", "category")),
        ):
            content.update(np.ascontiguousarray(part).tobytes())
        first_look = principal_components(vectors, 2)
        if guide:
            first_look = aligned(
                first_look, self.preview(guide).points[["x", "y"]].reindex(products.index).to_numpy()
            )
        x, y = first_look.T
        notes = self._notes(spec.method, len(sample.products) - len(products))
        return _Plan(
            content.hexdigest()[:32], ProductMap(spec, sample, products.assign(x=x, y=y), notes), guide
        )

    def _read(self, spec: MapSpec) -> ProductMap:
        plan = self._plan(spec)
        result = self._results.load(plan.key)
        return replace(
            plan.preview,
            points=plan.preview.points.assign(**{axis: result.table[axis].to_numpy() for axis in "xy"}),
            quality=Quality(**result.summary["quality"]),
            names=[ClusterName(**name) for name in result.summary["names"]],
        )

    def _why_no_map(self, method: str, known: int, sampled: int) -> str:
        label = method_entry(method).label
        if sampled < 2:
            return "A map needs at least two products."
        if known < 2:
            cause = self.build.method(method).cannot_represent
            return f"{label} can represent {known} of these {sampled:,} products, too few for a map: {cause}."
        return f"To {label} these {known:,} products are all identical, so there is nothing to map."

    def _notes(self, method: str, unknown: int) -> list[str]:
        notes = []
        if unknown:
            notes.append(f"The method leaves out {unknown:,}: {self.build.method(method).cannot_represent}.")
        training = self.build.manifest.methods[method].training
        if any(self.build.facets.categories):
            if any(column.startswith("category") for column in training.inputs):
                notes.append("The category was an input to this method, which flatters its purity.")
            elif any(column.startswith("category") for column in training.learnt_from):
                notes.append("This method learnt from the categories, which flatters its purity.")
        return notes


def _bytes_of(texts: pd.Series) -> np.ndarray:
    return np.frombuffer("\0".join(texts.tolist()).encode(), dtype=np.uint8)


def _prepare_default_umaps(build_folder: str, cache_folder: str, progress: Progress) -> None:
    maps = Maps(Build(Path(build_folder)), Path(cache_folder), read_only=False)
    maps._workers = {"umap": Worker(low_priority=True)}
    maps.prepare_defaults(progress, "umap")

"""The maps of one build: `Workspace.maps`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from scipy.sparse import issparse

from prodsim_core.builds.build import Build
from prodsim_core.maps.colouring import colour_by
from prodsim_core.maps.figure import figure_data
from prodsim_core.maps.layout import aligned
from prodsim_core.maps.naming import ClusterName
from prodsim_core.maps.product_map import PROJECTIONS, MapSpec, ProductMap, side_by_side
from prodsim_core.maps.quality import MapQuality
from prodsim_core.maps.reduction import fingerprints, principal_components
from prodsim_core.maps.sample import draw_sample, seed_of, vectors_of, well_filled_categories
from prodsim_core.methods.registry import METHODS, method_label
from prodsim_core.runtime.cache import Cache, CacheEntry
from prodsim_core.runtime.errors import CannotRepresent
from prodsim_core.runtime.jobs import Job, Worker
from prodsim_core.runtime.progress import Progress, silent

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_CACHE_VERSION = 3
_KEPT_IN_MEMORY = 16
# One each, so that no t-SNE waits while UMAP compiles.
_WORKERS = {projection: Worker() for projection in PROJECTIONS}


@dataclass(frozen=True)
class _MapInputs:
    entry: CacheEntry
    preview: ProductMap
    guide: MapSpec | None


class Maps:
    """Two-dimensional pictures of one build. Each is computed once, in a worker process, and then cached."""

    def __init__(self, build: Build, cache_folder: Path, read_only: bool) -> None:
        self.build = build
        self._cache = Cache(cache_folder / "maps", _CACHE_VERSION, read_only)
        self._workers = _WORKERS
        remember = lru_cache(_KEPT_IN_MEMORY)
        self._sample = remember(lambda categories: draw_sample(build, categories))
        self._inputs = remember(self._gather_inputs)
        self._finished = remember(self._finish)

    @cached_property
    def default_categories(self) -> tuple[str, ...]:
        """Five well-filled ones, or none for the whole catalog."""
        return well_filled_categories(self.build)

    @cached_property
    def pairs(self) -> list[tuple[str, ...]]:
        """Two methods from each family that has several, the largest first. The Map page opens on the first."""
        families: dict[str, list[str]] = {}
        for name, entry in METHODS.items():
            if name in self.build.methods and not entry.adapts:
                families.setdefault(entry.family, []).append(name)
        pairs = [
            tuple(names[:2]) for names in sorted(families.values(), key=len, reverse=True) if len(names) > 1
        ]
        return pairs or [tuple(self.build.methods[:2])]

    def get(self, spec: MapSpec, progress: Progress = silent) -> ProductMap:
        """From the cache, or computed in a worker process while this call waits.

        Raises `CannotRepresent` when the method leaves nothing to draw.
        """
        while (found := self.cached(spec)) is None:
            self.start(spec).wait(progress)
        return found

    def cached(self, spec: MapSpec) -> ProductMap | None:
        """The finished map, or None while it has not been computed."""
        return self._finished(spec) if self._inputs(spec).entry.load() else None

    def preview(self, spec: MapSpec) -> ProductMap:
        """The first two principal components, at once."""
        return self._inputs(spec).preview

    def job(self, spec: MapSpec) -> Job:
        """The next step towards this map: its own job, or first that of the map it is arranged like."""
        spec = self._next_step(spec)
        return self._inputs(spec).entry.job(self._workers[spec.projection])

    def start(self, spec: MapSpec) -> Job:
        """Start that step, unless anyone has already."""
        spec = self._next_step(spec)
        inputs = self._inputs(spec)
        guide = inputs.guide and self._inputs(inputs.guide).entry
        return inputs.entry.start(
            "prodsim_core.maps.computing:compute_map",
            self._workers[spec.projection],
            build_folder=self.build.folder,
            method=spec.method,
            projection=spec.projection,
            categories=spec.categories,
            guide_entry=guide and asdict(guide),
        )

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

    def prepare_default_umaps(self, progress: Progress = silent) -> None:
        """The same maps by UMAP. From here on this object's workers have a low priority."""
        self._workers = {projection: Worker(low_priority=True) for projection in PROJECTIONS}
        self.prepare_defaults(progress, "umap")

    def _defaults(self, projection: str) -> list[MapSpec]:
        specs = (side_by_side(pair, projection, self.default_categories) for pair in self.pairs)
        return [spec for pair in specs for spec in pair if self._can_draw(spec)]

    def _can_draw(self, spec: MapSpec) -> bool:
        with suppress(CannotRepresent):
            return bool(self._inputs(spec))
        return False

    def _next_step(self, spec: MapSpec) -> MapSpec:
        guide = self._inputs(spec).guide
        return guide if guide and self.cached(guide) is None else spec

    def _gather_inputs(self, spec: MapSpec) -> _MapInputs:
        sample = self._sample(tuple(spec.categories))
        products, vectors = vectors_of(self.build, sample, spec.method)
        prints = fingerprints(vectors)
        if len(prints) < 2 or (prints == prints[0]).all():
            raise CannotRepresent(self._why_no_map(spec.method, len(products), len(sample.products)))
        guide = replace(spec, method=spec.like, like=None) if spec.like else None
        guide = guide if guide and self._can_draw(guide) else None
        entry = self._cache.entry(
            spec.projection,
            seed_of(self.build),
            guide and self._inputs(guide).entry.key,
            prints.tobytes(),
            products.index.to_numpy().tobytes(),
            products["title"].tolist(),
            products["category"].tolist(),
        )
        first_look = principal_components(vectors, 2)
        if guide:
            first_look = aligned(
                first_look, self.preview(guide).points[["x", "y"]].reindex(products.index).to_numpy()
            )
        x, y = first_look.T
        notes = self._notes(spec.method, len(sample.products) - len(products))
        return _MapInputs(entry, ProductMap(spec, sample, products.assign(x=x, y=y), notes), guide)

    def _finish(self, spec: MapSpec) -> ProductMap:
        preview, result = self.preview(spec), self._inputs(spec).entry.load()
        assert result
        return replace(
            preview,
            points=preview.points.assign(**{axis: result.table[axis].to_numpy() for axis in "xy"}),
            quality=MapQuality(**result.summary["quality"]),
            names=[ClusterName(**name) for name in result.summary["names"]],
        )

    def _why_no_map(self, method: str, known: int, sampled: int) -> str:
        label = method_label(method)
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

"""The maps of one build: `Workspace.maps`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from prodsim_core.builds.build import Build
from prodsim_core.indexes.filters import find_category
from prodsim_core.maps.figure import figure_data
from prodsim_core.maps.layout import aligned
from prodsim_core.maps.product_map import PROJECTIONS, MapSpec, ProductMap, side_by_side
from prodsim_core.maps.quality import MapQuality
from prodsim_core.maps.reduction import Reduction, spots_of
from prodsim_core.maps.scope import (
    SAMPLE_SIZE,
    in_categories,
    shuffled_rows,
    vectors_of,
    well_filled_categories,
)
from prodsim_core.maps.view import MapView
from prodsim_core.methods.registry import method_entry, method_label
from prodsim_core.runtime.cache import Cache, CacheEntry
from prodsim_core.runtime.errors import CannotRepresent
from prodsim_core.runtime.jobs import Job, Worker
from prodsim_core.runtime.progress import Progress, silent

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_CACHE_VERSION = 4
_KEPT_IN_MEMORY = 8
_WELL_COVERED = 0.9
# One each, so that no t-SNE waits while UMAP compiles.
_WORKERS = {projection: Worker() for projection in PROJECTIONS}


class Maps:
    """Two-dimensional pictures of one build. Each is computed once, in a worker process, and then cached."""

    def __init__(self, build: Build, cache_folder: Path, read_only: bool) -> None:
        self.build = build
        self._cache = Cache(cache_folder / "maps", _CACHE_VERSION, read_only)
        self._workers = _WORKERS
        remember = lru_cache(_KEPT_IN_MEMORY)
        self._previews = remember(self._first_look)
        self._finished = remember(self._finish)

    @cached_property
    def default_categories(self) -> tuple[str, ...]:
        """Five well-filled ones, or none for the whole catalog."""
        return well_filled_categories(self.build.facets)

    @cached_property
    def pairs(self) -> list[tuple[str, ...]]:
        """The methods to show side by side. The Map page opens on the first pair, which has the default method.

        Then come two from each family that has several, the largest first. A method that leaves many products out
        is in none.
        """
        build, families = self.build, dict[str, list[str]]()
        for name in build.methods:
            covers = build.manifest.methods[name].represented >= _WELL_COVERED * len(build)
            if covers and not method_entry(name).adapts:
                families.setdefault(method_entry(name).family, []).append(name)
        groups = [tuple(names[:2]) for names in sorted(families.values(), key=len, reverse=True)]
        first = next(
            (name for name in build.methods if any(name in names for names in groups)), build.default_method
        )
        others = [name for names in groups for name in names[::-1] if name != first]
        return list(dict.fromkeys([(first, *others[:1]), *(names for names in groups if len(names) > 1)]))

    def get(self, spec: MapSpec, progress: Progress = silent) -> ProductMap:
        """From the cache, or computed in a worker process while this call waits.

        Raises `CannotRepresent` when the method leaves nothing to draw.
        """
        while (found := self.cached(spec)) is None:
            self.start(spec).wait(progress)
        return found

    def cached(self, spec: MapSpec) -> ProductMap | None:
        """The finished map, or None while it has not been computed."""
        return self._finished(spec) if self._entry(spec).load() else None

    def preview(self, spec: MapSpec) -> ProductMap:
        """The first two principal components of a sample, at once."""
        return self._previews(spec)

    def job(self, spec: MapSpec) -> Job:
        """The next step towards this map: its own job, or first that of the map it is arranged like."""
        spec = self._next_step(spec)
        return self._entry(spec).job(self._workers[spec.projection])

    def start(self, spec: MapSpec) -> Job:
        """Start that step, unless anyone has already."""
        spec = self._next_step(spec)
        self.preview(spec)  # It raises if there is nothing to draw.
        guide = self._guide(spec)
        history = self._cache.entry(self.build.manifest.catalog.id, *self._identity(spec))
        return self._entry(spec).start(
            "prodsim_core.maps.computation:compute_map",
            self._workers[spec.projection],
            build_folder=self.build.folder,
            method=spec.method,
            projection=spec.projection,
            categories=spec.categories,
            guide_entry=guide and asdict(self._entry(guide)),
            history_entry=asdict(history),
        )

    def figure(self, maps: Sequence[ProductMap], colour: str = "category") -> "Figure":
        """One map, or several of the same categories side by side in the same colours, with up to 20,000 dots each."""
        from plotly.graph_objects import Figure

        return Figure(figure_data(MapView(maps, colour)))

    def with_vectors(self, shown: ProductMap) -> pd.DataFrame:
        """The map's table and `vector`. A sparse method gives its 50 principal components instead."""
        vectors = vectors_of(self.build.encoding(shown.spec.method), np.sort(shown.rows))
        if issparse(vectors):
            sample = vectors_of(self.build.encoding(shown.spec.method), shown.rows[:SAMPLE_SIZE])
            vectors = Reduction.of(sample).apply(vectors)
        return shown.table.assign(vector=list(vectors))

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
            return bool(self.cached(spec) or self.preview(spec))
        return False

    def _identity(self, spec: MapSpec) -> list[object]:
        paths = sorted({find_category(self.build.facets, category) for category in spec.categories})
        return [spec.method, spec.projection, paths, spec.like]

    def _entry(self, spec: MapSpec) -> CacheEntry:
        return self._cache.entry(
            self.build.name, self.build.manifest.created.isoformat(), *self._identity(spec)
        )

    def _guide(self, spec: MapSpec) -> MapSpec | None:
        guide = replace(spec, method=spec.like, like=None) if spec.like else None
        return guide if guide and self._can_draw(guide) else None

    def _next_step(self, spec: MapSpec) -> MapSpec:
        guide = self._guide(spec)
        return guide if guide and self.cached(guide) is None else spec

    def _first_look(self, spec: MapSpec) -> ProductMap:
        rows = shuffled_rows(self.build, spec.method, spec.categories)
        out_of, sample = int(in_categories(self.build.facets, spec.categories).sum()), rows[:SAMPLE_SIZE]
        encoding = self.build.encoding(spec.method)
        if len(rows) < 2 or len(spots_of(vectors := vectors_of(encoding, sample))[0]) < 2:
            raise CannotRepresent(self._why_no_map(spec.method, len(rows), out_of))
        positions = Reduction.of(vectors, 2).apply(vectors)
        if guide := self._guide(spec):
            first = self.preview(guide)
            positions = aligned(
                positions, pd.DataFrame(first.positions, first.rows).reindex(sample).to_numpy()
            )
        notes = self._notes(spec.method, out_of - len(rows))
        return ProductMap(self.build, spec, sample, positions, sample[:0], out_of, notes)

    def _finish(self, spec: MapSpec) -> ProductMap:
        result = self._entry(spec).load()
        assert result
        rows, positions = result.table["row"].to_numpy(), result.table[["x", "y"]].to_numpy()
        out_of = int(in_categories(self.build.facets, spec.categories).sum())
        notes, quality = self._notes(spec.method, out_of - len(rows)), MapQuality(**result.summary["quality"])
        return ProductMap(
            self.build, spec, rows, positions, rows[result.table["new"]], out_of, notes, quality
        )

    def _why_no_map(self, method: str, known: int, out_of: int) -> str:
        label = method_label(method)
        if out_of < 2:
            return "A map needs at least two products."
        if known < 2:
            cause = self.build.method(method).cannot_represent
            return f"{label} can represent {known} of these {out_of:,} products, too few for a map: {cause}."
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

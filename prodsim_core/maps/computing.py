"""The worker's side: from a build to a finished map."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.maps.layout import aligned, lay_out
from prodsim_core.maps.naming import name_clusters
from prodsim_core.maps.quality import measure
from prodsim_core.maps.reduction import principal_components, spots_of
from prodsim_core.maps.sample import draw_sample, seed_of, vectors_of
from prodsim_core.runtime.cache import CacheEntry, Result
from prodsim_core.runtime.progress import Progress
from prodsim_core.vectors.encoding import Matrix


def project(
    vectors: Matrix, projection: str, seed: int, progress: Progress, guide: np.ndarray | None = None
) -> np.ndarray:
    """Two coordinates a row. Equal rows are projected once, since UMAP would scatter them."""
    progress("Reducing to 50 dimensions", 0.0)
    firsts, spots = spots_of(vectors)
    points = principal_components(vectors[firsts])
    if guide is None:
        return lay_out(projection, points, points[:, :2], seed, progress)[spots]
    return aligned(lay_out(projection, points, np.nan_to_num(guide[firsts]), seed, progress)[spots], guide)


def compute_map(
    build_folder: str,
    method: str,
    projection: str,
    categories: list[str],
    guide_entry: dict[str, str] | None,
    progress: Progress,
) -> Result:
    build = Build(Path(build_folder))
    products, vectors = vectors_of(build, draw_sample(build, categories), method)
    guide = None
    if guide_entry and (drawn := CacheEntry.received(guide_entry).load()):
        guide = drawn.table.set_index("place").reindex(products.index).to_numpy()
    positions = project(vectors, projection, seed_of(build), progress, guide).astype(np.float32)
    progress("Measuring the map", 1.0)
    summary = {
        "quality": asdict(measure(vectors, positions, products["category"])),
        "names": [asdict(name) for name in name_clusters(positions, products)],
    }
    table = pd.DataFrame({"place": products.index, "x": positions[:, 0], "y": positions[:, 1]})
    return Result(table, summary)

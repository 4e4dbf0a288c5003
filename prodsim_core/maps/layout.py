"""t-SNE and UMAP of distinct points, both on one neighbour graph."""

import os
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from platformdirs import user_cache_path

from prodsim_core.maps.reduction import nearest
from prodsim_core.runtime.progress import Progress

_SMALL_MAP = 5_000
_FEWEST_POINTS = 4
"""Three points lie in a plane already."""


class _Stage(NamedTuple):
    steps: int
    exaggeration: float
    cell: float
    """The side of the grid's cells. Time goes with their number, and only the last steps need small ones."""


_TSNE_STAGES = (_Stage(100, 8, 3), _Stage(180, 1, 3), _Stage(40, 1, 1.5))
_GENTLE_FIRST_STAGE = _Stage(60, 2, 3)
_FEW_POINTS = 500
_STEPS_A_REPORT = 10

_UMAP_NEIGHBOURS = 15


def lay_out(
    projection: str, points: np.ndarray, start: np.ndarray, seed: int, progress: Progress, again: bool = False
) -> np.ndarray:
    """`start` gives rough positions. If the map is drawn `again`, they are its last ones, and are disturbed little."""
    if len(points) < _FEWEST_POINTS:
        return points[:, :2]
    scale = float(start.std() or 1)
    start = (start - start.mean(axis=0)) / scale
    # Points that start on one spot would feel the same forces for ever.
    start = start + np.random.default_rng(seed).normal(0, 0.01, start.shape)
    if projection == "umap":
        return _umap(points, start, seed, progress)
    if again:
        return _tsne(points, start * scale, (_GENTLE_FIRST_STAGE, *_TSNE_STAGES[1:]), seed, progress)
    return _tsne(points, start * 0.01, _TSNE_STAGES, seed, progress)


def aligned(positions: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """Turned, mirrored and moved to lie over `guide`, which is NaN for the products that it lacks."""
    shared = np.isfinite(guide[:, 0])
    if not shared.any():
        return positions
    centred, centre = positions - positions[shared].mean(axis=0), guide[shared].mean(axis=0)
    left, _, right = np.linalg.svd(centred[shared].T @ (guide[shared] - centre))
    return centred @ left @ right + centre


def _tsne(
    points: np.ndarray, start: np.ndarray, stages: Sequence[_Stage], seed: int, progress: Progress
) -> np.ndarray:
    from openTSNE import TSNEEmbedding
    from openTSNE.affinity import PerplexityBasedNN
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    progress("Finding neighbours", 0.0)
    perplexity = 30 if len(points) <= _SMALL_MAP else 15
    found, distances = nearest(points, min(3 * perplexity + 1, len(points)))
    graph = PrecomputedNeighbors(found[:, 1:], distances[:, 1:])
    affinities = PerplexityBasedNN(knn_index=graph, perplexity=graph.k / 3)
    embedding = TSNEEmbedding(
        start,
        affinities,
        negative_gradient_method="fft" if len(points) > _FEW_POINTS else "bh",
        min_num_intervals=10,
        momentum=0.8,
        random_state=seed,
    )
    schedule = [stage for stage in stages for _ in range(stage.steps // _STEPS_A_REPORT)]
    for done, stage in enumerate(schedule):
        progress("Arranging with t-SNE", done / len(schedule))
        embedding.optimize(
            _STEPS_A_REPORT, exaggeration=stage.exaggeration, ints_in_interval=stage.cell, inplace=True
        )
    return np.asarray(embedding)


def _umap(points: np.ndarray, start: np.ndarray, seed: int, progress: Progress) -> np.ndarray:
    progress("Finding neighbours", 0.0)
    neighbours = min(_UMAP_NEIGHBOURS, len(points) - 1)
    graph = nearest(points, neighbours)
    progress("Arranging with UMAP (compiled on first use)", 0.3)
    reducer = _import_umap().UMAP(
        n_neighbors=neighbours,
        n_epochs=300 if len(points) <= _SMALL_MAP else 130,
        precomputed_knn=graph,
        force_approximation_algorithm=True,
        init=start.astype(np.float32),
        optimizer="adam",  # The default is compiled anew in every process; this one is kept on disk.
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # That it cannot place new points.
        return np.asarray(reducer.fit_transform(points))


@cache
def _import_umap() -> Any:
    """Importing umap compiles every function that has a signature, for minutes; a map needs a handful."""
    os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("prodsim") / "numba"))
    import numba

    eager: Callable[..., Any] = numba.njit

    def on_first_call(function: object = None, **options: object) -> Callable[..., Any]:
        options["parallel"] = False  # Parallel loops take longer to compile than they ever save here.
        compiler: Callable[..., Any] = eager(function if hasattr(function, "__code__") else None, **options)
        return compiler

    # Neither library has a setting for this. Only a map's own worker process gets here.
    numba.njit = on_first_call  # type: ignore[assignment]
    try:
        import umap
    finally:
        numba.njit = eager
    return umap

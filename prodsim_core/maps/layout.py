"""t-SNE and UMAP of distinct points, both on a neighbour graph from faiss."""

import os
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any
from unittest.mock import patch

import numpy as np
from platformdirs import user_cache_path

from prodsim_core.maps.reduction import nearest
from prodsim_core.progress import Progress

_FEWEST_POINTS = 4
"""Three points lie in a plane already."""

_PERPLEXITY = 12
_EARLY_STEPS, _LATE_STEPS = 70, 180
_FEW_POINTS = 5_000
_STEPS_A_REPORT = 10

_UMAP_NEIGHBOURS = 15
_UMAP_EPOCHS = 200


def lay_out(
    projection: str, points: np.ndarray, start: np.ndarray, seed: int, progress: Progress
) -> np.ndarray:
    """`start` gives rough positions, which decide where the clusters end up."""
    if len(points) < _FEWEST_POINTS:
        return points[:, :2]
    start = (start - start.mean(axis=0)) / (start.std() or 1)
    # Points that start on one spot would feel the same forces for ever.
    start = start + np.random.default_rng(seed).normal(0, 0.01, start.shape)
    return (_tsne if projection == "tsne" else _umap)(points, start, seed, progress)


def aligned(positions: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """Turned, mirrored and moved to lie over `guide`, which is NaN for the products that it lacks."""
    from scipy.linalg import orthogonal_procrustes

    shared = np.isfinite(guide[:, 0])
    if not shared.any():
        return positions
    centred, centre = positions - positions[shared].mean(axis=0), guide[shared].mean(axis=0)
    turn, _ = orthogonal_procrustes(centred[shared], guide[shared] - centre)
    return centred @ turn + centre


def _tsne(points: np.ndarray, start: np.ndarray, seed: int, progress: Progress) -> np.ndarray:
    from openTSNE import TSNEEmbedding
    from openTSNE.affinity import PerplexityBasedNN
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    progress("Finding neighbours", 0.0)
    found, distances = nearest(points, min(3 * _PERPLEXITY + 1, len(points)))
    graph = PrecomputedNeighbors(found[:, 1:], distances[:, 1:])
    affinities = PerplexityBasedNN(knn_index=graph, perplexity=graph.k / 3)
    few = len(points) < _FEW_POINTS
    embedding = TSNEEmbedding(
        start * 0.01,
        affinities,
        negative_gradient_method="bh",
        theta=0.8 if few else 1.0,
        n_jobs=1 if few else -1,
        momentum=0.8,
        random_state=seed,
    )
    steps = _EARLY_STEPS + _LATE_STEPS
    for step in range(0, steps, _STEPS_A_REPORT):
        progress("Arranging with t-SNE", step / steps)
        embedding.optimize(_STEPS_A_REPORT, exaggeration=6 if step < _EARLY_STEPS else 1, inplace=True)
    return np.asarray(embedding)


def _umap(points: np.ndarray, start: np.ndarray, seed: int, progress: Progress) -> np.ndarray:
    progress("Finding neighbours", 0.0)
    neighbours = min(_UMAP_NEIGHBOURS, len(points) - 1)
    graph = nearest(points, neighbours)
    progress("Arranging with UMAP (compiled on first use)", 0.3)
    reducer = _import_umap().UMAP(
        n_neighbors=neighbours,
        n_epochs=_UMAP_EPOCHS,
        precomputed_knn=graph,
        force_approximation_algorithm=True,
        init=start.astype(np.float32),
        optimizer="adam",  # Unlike the default, it is reproducible on several cores.
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # That it cannot place new points.
        return np.asarray(reducer.fit_transform(points))


@cache
def _import_umap() -> Any:
    """Importing umap compiles every function that has a signature, for minutes; a map needs a handful."""
    os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("prodsim") / "numba"))
    import numba

    eager = numba.njit

    def on_first_call(function: object = None, **options: object) -> Callable[..., Any]:
        compiler: Callable[..., Any] = eager(function if hasattr(function, "__code__") else None, **options)
        return compiler

    with patch.object(numba, "njit", on_first_call):
        import umap
    return umap

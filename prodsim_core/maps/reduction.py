"""From a method's vectors to at most 50 principal components of the distinct ones."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from prodsim_core.features.algebra import leading_factors, main_directions
from prodsim_core.vectors.encoding import Matrix

COMPONENTS = 50
_FINGERPRINT_SIZE = 8
_SPARE_COMPONENTS = 6
_WIDEST_MADE_DENSE = 256
_WIDEST_FOR_COVARIANCE = 1_024


def fingerprints(vectors: Matrix) -> np.ndarray:
    """A few bytes a row, equal for equal vectors."""
    directions = np.random.default_rng(0).standard_normal((vectors.shape[1], _FINGERPRINT_SIZE))
    # Rounding joins vectors that differ only by the order of a sum.
    rounded = np.ascontiguousarray(np.round(vectors @ directions * 1e4), dtype=np.int64)
    return rounded.view(f"S{rounded.itemsize * _FINGERPRINT_SIZE}").ravel()


def spots_of(vectors: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct vector, and for every row its place among those."""
    spots, _ = pd.factorize(fingerprints(vectors))
    return np.unique(spots, return_index=True)[1], spots


def principal_components(vectors: Matrix, count: int = COMPONENTS) -> np.ndarray:
    """At least two columns, and no more than `count` or than the rows allow."""
    width = max(2, min(count, *vectors.shape))
    if issparse(vectors):
        used, columns = np.unique(vectors.indices, return_inverse=True)
        vectors = csr_array((vectors.data, columns, vectors.indptr), shape=(vectors.shape[0], len(used)))
    if issparse(vectors) and vectors.shape[1] <= _WIDEST_MADE_DENSE:
        vectors = vectors.toarray()
    elif issparse(vectors) or vectors.shape[1] > _WIDEST_FOR_COVARIANCE:
        # The spare directions hold the mean, which a sparse matrix cannot have subtracted beforehand.
        left, lengths = leading_factors(vectors, count + _SPARE_COMPONENTS, np.random.default_rng(0))
        vectors = left * lengths
    centred = vectors - vectors.mean(axis=0)
    components = centred @ main_directions(centred, min(count, width))[0]
    return np.pad(components, ((0, 0), (0, width - components.shape[1]))).astype(np.float32)


def nearest(points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's k nearest, itself first, and the distances to them."""
    from sklearn.neighbors import NearestNeighbors

    distances, found = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(points).kneighbors(points)
    squared = distances.astype(np.float32) ** 2
    # Rounding can rank a point behind others that almost coincide with it, or push it out of its own list.
    own = np.arange(len(points))
    squared[found == own[:, None]] = -1
    order = np.argsort(squared, axis=1, kind="stable")
    found, squared = np.take_along_axis(found, order, 1), np.take_along_axis(squared, order, 1)
    found[:, 0], squared[:, 0] = own, 0
    return found, np.sqrt(squared.clip(min=0))

"""From a method's vectors to at most 50 principal components of the distinct ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from prodsim_core.features.algebra import leading_factors, main_directions
from prodsim_core.vectors.encoding import Matrix

COMPONENTS = 50
_FINGERPRINT_SIZE = 8
_SPARE_COMPONENTS = 6
_WIDEST_MADE_DENSE = 256
_WIDEST_FOR_COVARIANCE = 1_024


def _fingerprints(vectors: Matrix) -> np.ndarray:
    """A few bytes a row, equal for equal vectors."""
    directions = np.random.default_rng(0).standard_normal((vectors.shape[1], _FINGERPRINT_SIZE))
    # Rounding joins vectors that differ only by the order of a sum.
    rounded = np.ascontiguousarray(np.round(vectors @ directions * 1e4), dtype=np.int64)
    return rounded.view(f"S{rounded.itemsize * _FINGERPRINT_SIZE}").ravel()


def spots_of(vectors: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct vector, and for every row its place among those."""
    spots, _ = pd.factorize(_fingerprints(vectors))
    return np.unique(spots, return_index=True)[1], spots


@dataclass(frozen=True)
class Reduction:
    """The principal directions of some vectors, which then serve for others too."""

    columns: np.ndarray | slice
    """Of sparse vectors, only those that are used."""
    directions: np.ndarray
    centre: np.ndarray

    @classmethod
    def of(cls, vectors: Matrix, count: int = COMPONENTS) -> "Reduction":
        """At least two, and no more than `count` or than the rows allow."""
        width = max(2, min(count, *vectors.shape))
        columns = np.unique(vectors.indices) if issparse(vectors) else slice(None)
        vectors = vectors[:, columns]
        if vectors.shape[1] > (_WIDEST_MADE_DENSE if issparse(vectors) else _WIDEST_FOR_COVARIANCE):
            # The spare directions hold the mean, which a sparse matrix cannot have subtracted beforehand.
            left, lengths = leading_factors(vectors, count + _SPARE_COMPONENTS, np.random.default_rng(0))
            basis = vectors.T @ (left / lengths)
        else:
            basis = np.eye(vectors.shape[1], dtype=np.float32)
        points = vectors @ basis
        directions = main_directions(points - points.mean(axis=0), min(count, width))[0]
        directions = np.pad(directions, ((0, 0), (0, width - directions.shape[1])))
        return cls(columns, basis @ directions, points.mean(axis=0) @ directions)

    def apply(self, vectors: Matrix) -> np.ndarray:
        return np.asarray(vectors[:, self.columns] @ self.directions - self.centre, dtype=np.float32)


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

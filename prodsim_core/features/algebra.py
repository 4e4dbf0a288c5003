"""The one IDF, ridge regression and SVD that all models share, in float32.

scikit-learn's take over three times as long, a second to import, and cannot fit all folds at once.
"""

import numpy as np

from prodsim_core.vectors.encoding import Matrix

_TINY = 1e-12


def idf(texts_with: np.ndarray, texts: int) -> np.ndarray:
    """Inverse document frequency, log(texts / texts with the feature). Add to both counts to smooth it."""
    return np.log(np.float32(texts) / np.maximum(texts_with, 1).astype(np.float32))


def ridge(
    features: Matrix,
    targets: np.ndarray,
    penalty: float,
    steps: int = 10,
    tolerance: float = 0,
    used: np.ndarray | None = None,
) -> np.ndarray:
    """Features × targets, by conjugate gradients scaled by the diagonal; SciPy's take one target at a time.

    It stops early once every residual is down to `tolerance` of its first length. `used`, shaped like
    `targets`, is 0 where a target must not learn from a row: that fits all folds at once.
    """

    def gathered(values: np.ndarray) -> np.ndarray:
        return features.T @ (values if used is None else used * values)

    squares = np.bincount(features.indices, features.data**2, features.shape[1])
    scaling = (1 / (squares + penalty)).astype(np.float32)[:, None]
    residual = gathered(targets.astype(np.float32))
    enough = tolerance**2 * np.einsum("ij,ij->j", residual, residual)
    weights, direction = np.zeros_like(residual), residual * scaling
    size = np.einsum("ij,ij->j", residual, direction)
    for _ in range(steps):
        if tolerance and (np.einsum("ij,ij->j", residual, residual) <= enough).all():
            break
        image = gathered(features @ direction) + np.float32(penalty) * direction
        step = size / (np.einsum("ij,ij->j", direction, image) + _TINY)
        weights += step * direction
        residual -= step * image
        scaled = residual * scaling
        size, previous = np.einsum("ij,ij->j", residual, scaled), size
        direction *= size / (previous + _TINY)
        direction += scaled
    return weights


def main_directions(rows: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading right singular vectors, as columns, and their singular values."""
    squares, directions = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    kept = np.flatnonzero(squares > 1e-6 * squares.max(initial=0) + _TINY)[::-1][:most]
    return directions[:, kept].astype(np.float32), np.sqrt(squares[kept]).astype(np.float32)


def leading_factors(matrix: Matrix, rank: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The leading left singular vectors and singular values, by subspace iteration."""
    basis = rng.standard_normal((matrix.shape[0], rank + 10), dtype=np.float32)
    for _ in range(3):
        basis = matrix @ (matrix.T @ basis)
        directions, lengths = main_directions(basis, basis.shape[1])
        basis = basis @ (directions / lengths)
    directions, values = main_directions(matrix.T @ basis, rank)
    return basis @ directions, values

"""Where embeddings start. A price teaches little about likeness, so tokens begin near those of similar titles."""

import numpy as np
from scipy.sparse import csr_array

from prodsim_core.features.algebra import idf
from prodsim_core.methods.network.layout import NetworkInputs, NetworkLayout
from prodsim_core.vectors.encoding import Matrix, unit_rows

_ROWS_TO_SKETCH = 200_000
# Keeps apart two tokens that always occur together.
_OWN_PART = 0.3


def _presence(matrix: Matrix) -> Matrix:
    return csr_array((np.ones_like(matrix.data), matrix.indices, matrix.indptr), shape=matrix.shape)


def _rarity(matrix: Matrix) -> np.ndarray:
    holders = np.bincount(matrix.indices, minlength=matrix.shape[1])
    return idf(holders + 1, matrix.shape[0] + 2)


def _sketch(matrix: Matrix, size: int, random: np.random.Generator) -> np.ndarray:
    """A random projection of the rows' TF-IDF, bent towards its main directions by one power iteration."""
    weighted = unit_rows(csr_array(_presence(matrix) * _rarity(matrix)))
    sketch = weighted @ random.standard_normal((matrix.shape[1], size), dtype=np.float32)
    sketch = weighted @ (weighted.T @ (sketch - sketch.mean(axis=0)))
    sketch -= sketch.mean(axis=0)
    variances, axes = np.linalg.eigh((sketch.T @ sketch).astype(np.float64))
    whitening = axes / np.sqrt(variances.clip(min=0) + 1e-3 * variances.mean() + 1e-12)
    return unit_rows(sketch @ whitening[:, ::-1].astype(np.float32))


def starting_tables(layout: NetworkLayout, features: NetworkInputs, seed: int) -> list[np.ndarray]:
    """One table a token input: the mean of the titles that a token occurs with, longer for rarer words."""
    random = np.random.default_rng(seed)
    sample = features.take(slice(_ROWS_TO_SKETCH))
    size = max(one.branch.embedding for one in layout.tokens)
    titles = _sketch(sample.tokens[layout.position("title", "words") or 0], size, random)
    tables = []
    for one, matrix in zip(layout.tokens, sample.tokens, strict=True):
        company = unit_rows(_presence(matrix).T @ titles[:, : one.branch.embedding])
        table = unit_rows(
            company + _OWN_PART * unit_rows(random.standard_normal(company.shape, dtype=np.float32))
        )
        if one.unit != "value":
            rarity = _rarity(matrix)
            table *= (rarity / (rarity[matrix.indices].mean() if matrix.nnz else 1))[:, None]
        tables.append(table)
    return tables

"""What a method makes of products, and pairs of such products to score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

Matrix: TypeAlias = Any
"""A NumPy array or a SciPy `csr_array`, with one row a product."""

_PAIRS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Encoding:
    """Row-aligned arrays for some products.

    The parts "dense" and "sparse" (float32, either or both) retrieve candidates by dot product and draw the
    maps. Any other part is there for the method's own score.
    """

    known: np.ndarray
    """False where the method cannot represent the product. Those rows are filler: never search or score them."""
    parts: Mapping[str, Matrix]

    def __len__(self) -> int:
        return len(self.known)

    @property
    def vectors(self) -> Matrix:
        """The dense vectors where there are any, else the sparse ones. Several segments are joined."""
        vectors = self.parts["dense" if "dense" in self.parts else "sparse"]
        return vectors if isinstance(vectors, np.ndarray) or issparse(vectors) else vectors[:]

    def take(self, rows: np.ndarray | slice) -> "Encoding":
        return Encoding(self.known[rows], {name: part[rows] for name, part in self.parts.items()})


@dataclass(frozen=True)
class Pairs:
    """Pair i is row `query_rows[i]` of `queries` with row `candidate_rows[i]` of `candidates`."""

    queries: Encoding
    query_rows: np.ndarray
    candidates: Encoding
    candidate_rows: np.ndarray

    @classmethod
    def aligned(cls, queries: Encoding, candidates: Encoding) -> "Pairs":
        rows = np.arange(len(queries))
        return cls(queries, rows, candidates, rows)

    def __len__(self) -> int:
        return len(self.query_rows)

    @property
    def known(self) -> np.ndarray:
        return self.queries.known[self.query_rows] & self.candidates.known[self.candidate_rows]

    def take(self, which: np.ndarray | slice) -> "Pairs":
        return Pairs(self.queries, self.query_rows[which], self.candidates, self.candidate_rows[which])

    def sides(self, part: str) -> tuple[Matrix, Matrix]:
        return self.queries.parts[part][self.query_rows], self.candidates.parts[part][self.candidate_rows]

    def in_place(self, part: str) -> tuple[Matrix, np.ndarray, Matrix, np.ndarray]:
        """Each side's plain matrix and its rows there. Only a part in several segments is copied."""
        left = _plain(self.queries.parts[part], self.query_rows)
        return *left, *_plain(self.candidates.parts[part], self.candidate_rows)

    def dot(self, part: str) -> np.ndarray:
        products = np.empty(len(self), dtype=np.float32)
        for start in range(0, len(self), _PAIRS_AT_ONCE):
            chunk = slice(start, start + _PAIRS_AT_ONCE)
            left, right = self.take(chunk).sides(part)
            products[chunk] = (
                left.multiply(right).sum(axis=1) if issparse(left) else np.einsum("ij,ij->i", left, right)
            )
        return products


def _plain(matrix: Matrix, rows: np.ndarray) -> tuple[Matrix, np.ndarray]:
    if isinstance(matrix, np.ndarray) or issparse(matrix):
        return matrix, np.asarray(rows, dtype=np.int64)
    distinct, places = np.unique(rows, return_inverse=True)
    return matrix[distinct], places


def stacked(encodings: Sequence[Encoding]) -> Encoding:
    """One after the other."""
    parts = {name: stacked_rows([each.parts[name] for each in encodings]) for name in encodings[0].parts}
    return Encoding(stacked_rows([each.known for each in encodings]), parts)


def stacked_rows(matrices: Sequence[Matrix], width: int = 0) -> Matrix:
    """Sparse ones are widened to the widest, or to `width`: an update may have added columns."""
    if not issparse(matrices[0]):
        return np.concatenate(matrices) if len(matrices) > 1 else matrices[0]
    width = max(width, *(each.shape[1] for each in matrices))
    wide = [
        csr_array((each.data, each.indices, each.indptr), shape=(each.shape[0], width)) for each in matrices
    ]
    return vstack(wide, format="csr") if len(wide) > 1 else wide[0]


def unit_rows(matrix: Matrix) -> Matrix:
    """Float32 rows of length 1; a row of zeros stays so."""
    if issparse(matrix):
        lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
        scale = np.repeat(np.where(lengths > 0, lengths, 1), np.diff(matrix.indptr))
        data = (matrix.data / scale).astype(np.float32)
        return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    return (matrix / np.where(lengths > 0, lengths, 1)).astype(np.float32, copy=False)

"""Texts as bags of weighted words, and each one's most similar others. No trained method takes part."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from prodsim_core.features.algebra import idf
from prodsim_core.features.tokens import Tokens
from prodsim_core.vectors.encoding import Matrix, unit_rows
from prodsim_core.vectors.postings import Postings, entry_rows, keep_entries

_POSTINGS_A_PRODUCT = 3_000


def weighted_words(tokens: Tokens, stem_length: int | None = None) -> Matrix:
    columns, stems = pd.factorize(np.array([word[:stem_length] for word in tokens.distinct], dtype=object))
    vectors = tokens.counts(columns, len(stems))
    texts_with = np.bincount(vectors.indices)[vectors.indices]
    vectors.data = (idf(texts_with, len(tokens) + 1) * np.where(texts_with > 1, 1, 0.5)).astype(np.float32)
    return unit_rows(vectors)


def most_similar(vectors: Matrix, count: int, step: int, rows: np.ndarray | None = None) -> Iterator[Matrix]:
    """For `step` of the `rows` at a time, the dot products with about `count` others, largest first."""
    rows = np.arange(vectors.shape[0]) if rows is None else rows
    # A common word keeps a random share of its products, or the work would grow with the catalog squared.
    shares = (_POSTINGS_A_PRODUCT / np.bincount(vectors.indices).clip(min=1)).astype(np.float32)
    kept = np.random.default_rng(0).random(vectors.nnz) < shares[vectors.indices]
    postings = Postings.of(keep_entries(vectors, kept))
    for start in range(0, len(rows), step):
        asked = rows[start : start + step]
        similar = postings.top(vectors[asked], count + 1, budget=_POSTINGS_A_PRODUCT)
        yield keep_entries(similar, similar.indices != asked[entry_rows(similar)])


def first_entries(similar: Matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows × `count` columns, filled up with -1, and their values."""
    rows = entry_rows(similar)
    places = np.arange(similar.nnz) - similar.indptr[rows]
    kept = places < count
    columns = np.full((similar.shape[0], count), -1, dtype=np.int32)
    values = np.zeros(columns.shape, dtype=np.float32)
    columns[rows[kept], places[kept]] = similar.indices[kept]
    values[rows[kept], places[kept]] = similar.data[kept]
    return columns, values

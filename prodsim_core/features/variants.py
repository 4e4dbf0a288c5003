"""Variants: one product in several sizes or colours."""

import numpy as np

from prodsim_core.features.reading import STARTS, VARYING, Reading
from prodsim_core.features.relistings import row_hashes
from prodsim_core.vectors.postings import spans


def variant_hashes(reading: Reading) -> np.ndarray:
    """Equal for titles that have the same words, in any order, besides their colours, sizes and amounts."""
    letters = reading["letters"]
    starts = np.flatnonzero(letters.data & STARTS)
    lengths = np.diff(starts, append=letters.nnz)
    placed = letters.indices.astype(np.int64) << 16 | spans(np.zeros_like(starts), lengths)
    words = row_hashes(placed, np.append(starts, letters.nnz))
    offsets = np.searchsorted(starts, letters.indptr)
    kept = ~VARYING[letters.data[starts]]
    named = row_hashes(words[kept], np.append(0, np.cumsum(kept))[offsets])
    return np.where(named != 0, named, row_hashes(words, offsets))

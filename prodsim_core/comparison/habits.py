"""What a shop's own near titles say about each of its words, without any labels."""

import numpy as np
from scipy.sparse import csr_array

from prodsim_core.comparison.graph import NO_TITLE, Graph
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.vectors.postings import entry_rows

HABITS = ("steady", "swapped", "added", "brand", "opening")
"""Shares of a word's uses: the nearest titles have it too; one of them has another word in its place, and differs
in nothing else; one lacks only this word; it is in the listing's brand; it opens the title."""
_MOST_TITLES, _NEAREST = 150_000, 3


def word_habits(words: Matrix, graph: Graph) -> np.ndarray:
    """Columns × `HABITS`, from 0 to 255. `words` has the graph's titles, with 1 for a word of the brand."""
    width = words.shape[1]
    uses = np.bincount(words.indices, minlength=width) + 1
    first = words.indptr[entry_rows(words)] == np.arange(words.nnz)
    brand, opening = (np.bincount(words.indices, flags, width) / uses for flags in (words.data, first))

    has = csr_array((np.ones(words.nnz, np.float32), words.indices.copy(), words.indptr.copy()), words.shape)
    has.sum_duplicates()
    has.data[:] = 1
    rows, ranks = np.nonzero(graph.neighbours[:_MOST_TITLES, :_NEAREST] != NO_TITLE)
    had, theirs = has[rows], has[graph.neighbours[rows, ranks]]
    kept = had.multiply(theirs)
    weights = (graph.closeness[rows, ranks] / np.float32(255)) ** 2
    steady = (weights @ kept + 0.25) / (weights @ had + 0.5)

    lost, gained = (np.diff(side.indptr) - np.diff(kept.indptr) for side in (had, theirs))
    sampled = np.bincount(had.indices, minlength=width) / _NEAREST + 1
    minimal = (lost == 1) & (gained == 1), (lost == 1) & (gained == 0)
    swapped, added = (np.sqrt(pairs.astype(np.float32) @ (had - kept) / sampled) for pairs in minimal)
    return np.column_stack([as_bytes(share) for share in (steady, swapped, added, brand, opening)])


def as_bytes(shares: np.ndarray) -> np.ndarray:
    return np.rint(255 * np.clip(shares, 0, 1)).astype(np.uint8)

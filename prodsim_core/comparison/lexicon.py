"""The hashed features that a catalog's texts have, and how many have each."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from prodsim_core.comparison.words import KEY_BITS, hashed_features, places_of
from prodsim_core.features.algebra import idf
from prodsim_core.runtime.compiled import ragged
from prodsim_core.vectors.dots import sparse_dots
from prodsim_core.vectors.encoding import Matrix, Pairs
from prodsim_core.vectors.postings import entry_rows

_SPARE_COLUMNS = 2**18
_SORT_WEIGHTS = np.array([1, 0.25, 1, 1.2], dtype=np.float32)
# No other title can match a feature that only one has, so it counts less towards the length.
_UNIQUE_SHARE = 0.4


class Features(NamedTuple):
    """Entry i says that text `rows[i]` has the feature `keys[i]`."""

    rows: np.ndarray
    keys: np.ndarray
    shares: np.ndarray
    sorts: np.ndarray
    texts: int

    @classmethod
    def of(cls, letters: Matrix) -> "Features":
        (offsets, keys, shares), sorts = hashed_features(ragged(letters))
        rows = np.repeat(np.arange(letters.shape[0], dtype=np.int32), np.diff(offsets))
        return cls(rows, keys, shares, sorts, letters.shape[0])

    def take(self, which: np.ndarray) -> "Features":
        return Features(self.rows[which], self.keys[which], self.shares[which], self.sorts[which], self.texts)

    def matrix(self, columns: np.ndarray, values: np.ndarray, width: int) -> Matrix:
        offsets = np.searchsorted(self.rows, np.arange(self.texts + 1)).astype(np.int32)
        return csr_array((values.astype(np.float32), columns, offsets), shape=(self.texts, width))


@dataclass(frozen=True)
class Lexicon:
    """Column i stands for `keys[i]`. Features that the catalog lacks share spare columns after those."""

    keys: np.ndarray
    counts: np.ndarray
    """With a last one of 0, for the features that the catalog lacks."""
    buckets: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, counts: np.ndarray) -> Self:
        """`keys` ascend."""
        bits = len(keys).bit_length()
        buckets = np.r_[0, np.cumsum(np.bincount(keys >> KEY_BITS - bits, minlength=1 << bits))]
        return cls(keys, np.append(counts, 0).astype(np.int32), buckets.astype(np.int32))

    @classmethod
    def counted(cls, batches: Iterable[np.ndarray]) -> Self:
        found = [np.unique(keys, return_counts=True) for keys in batches]
        keys, counts = (np.concatenate(each) for each in zip(*found, strict=True))
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        return cls.of(keys[order[firsts]], np.add.reduceat(counts[order], firsts))

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def width(self) -> int:
        return len(self) + _SPARE_COLUMNS

    def places(self, keys: np.ndarray) -> np.ndarray:
        """-1 for a feature that the catalog lacks."""
        return places_of(keys, self.keys, self.buckets)

    def vectors(self, features: Features, texts: int) -> Matrix:
        """Weighted by rarity among so many `texts`. A dot product can pass 1 by a little."""
        places = self.places(features.keys)
        counts = self.counts[places]
        values = rarity(counts, texts) * _SORT_WEIGHTS[features.sorts] * np.sqrt(features.shares)
        squares = values**2 * np.where(counts > 1, np.float32(1), np.float32(_UNIQUE_SHARE))
        values /= np.sqrt(np.bincount(features.rows, squares))[features.rows]
        spare = (len(self) + features.keys % _SPARE_COLUMNS).astype(np.int32)
        vectors = features.matrix(np.where(places < 0, spare, places), values, self.width)
        vectors.sum_duplicates()
        return vectors

    def known(self, vectors: Matrix) -> np.ndarray:
        """Whether each has a feature of the catalog's."""
        return np.bincount(entry_rows(vectors), vectors.indices < len(self), vectors.shape[0]) > 0


def rarity(counts: np.ndarray, texts: int) -> np.ndarray:
    """About 1 for a feature that one text has, near 0 for one that all have."""
    return idf(counts, texts + 10) / np.log(np.float32(texts + 10))


def overlaps(pairs: Pairs, width: int = 2**31) -> np.ndarray:
    """How much of their spelling two listings share, from 0 to 1. Only the first `width` columns count."""
    left, left_rows, right, right_rows = pairs.in_place("sparse")
    return np.minimum(sparse_dots(ragged(left), left_rows, ragged(right), right_rows, width), 1)

"""The features that a catalog has, and how many of its titles have each."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csr_array

from prodsim_core.methods.hybrid.features import HASH_BITS, KEY_BITS, HashedFeatures
from prodsim_core.vectors.encoding import Matrix

_ROW_BITS = 63 - KEY_BITS


def _by_key(features: HashedFeatures) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct keys, where each one's titles begin, and those titles."""
    packed = np.sort(features.keys << _ROW_BITS | features.rows)
    packed = packed[np.diff(packed, prepend=-1) != 0]
    keys = packed >> _ROW_BITS
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[firsts], np.append(firsts, len(keys)), packed & (1 << _ROW_BITS) - 1


@dataclass(frozen=True)
class FeatureTable:
    """Column i stands for `keys[i]`. Features that the catalog lacks share spare columns after those."""

    keys: np.ndarray
    counts: np.ndarray

    SPARE_BITS = 16

    @classmethod
    def of(cls, batches: Iterable[HashedFeatures]) -> "FeatureTable":
        keys, counts = [], []
        for features in batches:
            distinct, offsets, _ = _by_key(features)
            keys.append(distinct)
            counts.append(np.diff(offsets).astype(np.int32))
        merged, places = np.unique(np.concatenate(keys), return_inverse=True)
        return cls(merged, np.bincount(places, np.concatenate(counts)).astype(np.int32))

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, which: np.ndarray) -> "FeatureTable":
        return FeatureTable(self.keys[which], self.counts[which])

    def columns(self, keys: np.ndarray) -> np.ndarray:
        spare = len(self) + (keys >> HASH_BITS << self.SPARE_BITS | keys & (1 << self.SPARE_BITS) - 1)
        if not len(self):
            return spare
        places = np.minimum(np.searchsorted(self.keys, keys), len(self) - 1)
        return np.where(self.keys[places] == keys, places, spare)

    def counts_at(self, columns: np.ndarray) -> np.ndarray:
        if not len(self):
            return np.zeros_like(columns)
        return np.where(columns < len(self), self.counts.take(columns, mode="clip"), 0)

    def blocks_at(self, columns: np.ndarray) -> np.ndarray:
        spare = (columns - len(self)) >> self.SPARE_BITS
        if not len(self):
            return spare
        return np.where(columns < len(self), self.keys.take(columns, mode="clip") >> HASH_BITS, spare)

    def presence(self, features: HashedFeatures, spare_blocks: int = 0) -> Matrix:
        """Titles × columns, 1 where the title has the feature. Without spare blocks, new features are dropped."""
        keys, offsets, rows = _by_key(features)
        entries = np.ones(len(rows), dtype=np.float32), rows.astype(np.int32), offsets.astype(np.int32)
        local = csc_array(entries, shape=(features.count, len(keys))).tocsr()
        columns = self.columns(keys).astype(np.int32)[local.indices]
        width = len(self) + (spare_blocks << self.SPARE_BITS)
        kept = columns < width
        offsets = np.concatenate([[0], np.cumsum(kept)])[local.indptr].astype(np.int32)
        matrix = csr_array((local.data[kept], columns[kept], offsets), shape=(features.count, width))
        matrix.sum_duplicates()
        matrix.data[:] = 1
        return matrix

"""The sparse vectors of titles: five blocks of features, each weighted by rarity and of length 1."""

from dataclasses import dataclass

import numpy as np

from prodsim_core.features.algebra import idf
from prodsim_core.methods.hybrid.features import BLOCKS, title_features
from prodsim_core.methods.hybrid.spelling import Spelling
from prodsim_core.methods.hybrid.vocabulary import FeatureTable
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.vectors.postings import entry_rows

BLOCK_SHARES = np.array([0.25, 0.1, 0.1, 0.3, 0.25], dtype=np.float32)
_RARITY_POWER = 1.5
# No other title can match a feature that only one has, so it hardly counts towards the length.
_UNIQUE_SHARE = 0.1
# Keeps a block that holds only a common feature, such as the number 2, from reaching length 1.
_LEAST_LENGTH = 0.1


@dataclass(frozen=True)
class Lexicon:
    vocabulary: FeatureTable
    titles: int

    @property
    def width(self) -> int:
        return len(self.vocabulary) + (len(BLOCKS) << FeatureTable.SPARE_BITS)

    def rarity(self, counts: np.ndarray) -> np.ndarray:
        """About 1 for a feature that one title has, near 0 for one that all have."""
        return idf(counts, self.titles + 10) / np.log(np.float32(self.titles + 10))

    def vectors(self, spelling: Spelling) -> Matrix:
        matrix = self.vocabulary.presence(title_features(spelling), len(BLOCKS))
        counts, blocks = self.vocabulary.counts_at(matrix.indices), self.vocabulary.blocks_at(matrix.indices)
        values = self.rarity(counts) ** np.float32(_RARITY_POWER)
        cells = entry_rows(matrix) * len(BLOCKS) + blocks
        squares = values**2 * np.where(counts > 1, 1, _UNIQUE_SHARE)
        lengths = np.bincount(cells, squares, spelling.count * len(BLOCKS)).reshape(-1, len(BLOCKS))
        scales = np.sqrt(BLOCK_SHARES / (lengths + _LEAST_LENGTH)).astype(np.float32)
        matrix.data = values * scales.ravel()[cells]
        return matrix

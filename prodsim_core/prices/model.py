"""All that is learnt about a catalog's prices."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from prodsim_core.prices.anchor import Anchoring
from prodsim_core.prices.calibration import Correction
from prodsim_core.prices.comparables import Comparables
from prodsim_core.prices.ridges import RidgeFeatures, Ridges
from prodsim_core.prices.word_effects import WordEffects

FEWEST_PRICES = 30
_EMPHASIS, _ANCHORING = "emphasis.npy", "anchoring.json"


def joined_features(by_ridges: np.ndarray, comparables: Comparables, emphasis: np.ndarray) -> np.ndarray:
    by_comparables = comparables.features(emphasis)
    by_comparables[:, 0] = np.where(comparables.found > 0, by_comparables[:, 0] - by_ridges[:, 0], 0)
    # The comparables' verdict comes twice, so that the kernel gives it more weight than one of the many blocks.
    return np.column_stack([by_ridges, by_comparables, by_comparables[:, 0]])


@dataclass(frozen=True)
class PriceModel:
    ridges: Ridges
    emphasis: np.ndarray
    """How comparables are weighted."""
    correction: Correction
    anchoring: Anchoring
    effects: WordEffects

    def estimate(self, reading: RidgeFeatures, folds: np.ndarray, comparables: Comparables) -> np.ndarray:
        """Rows of log estimate, low and high."""
        by_ridges = self.ridges.features(reading, folds)
        return self.correction.apply(joined_features(by_ridges, comparables, self.emphasis), by_ridges[:, 0])

    def save(self, folder: Path) -> None:
        self.ridges.save(folder / "ridges")
        np.save(folder / _EMPHASIS, self.emphasis)
        self.correction.save(folder / "correction")
        (folder / _ANCHORING).write_text(self.anchoring.model_dump_json(), encoding="utf-8")
        self.effects.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        anchoring = Anchoring.model_validate_json((folder / _ANCHORING).read_bytes())
        ridges, emphasis = Ridges.load(folder / "ridges"), np.load(folder / _EMPHASIS)
        return cls(
            ridges, emphasis, Correction.load(folder / "correction"), anchoring, WordEffects.load(folder)
        )

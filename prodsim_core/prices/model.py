"""All that is learnt about a catalog's prices."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.prices.anchor import Anchoring
from prodsim_core.prices.calibration import Correction
from prodsim_core.prices.comparables import Comparables
from prodsim_core.prices.ridges import Ridges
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
    for_new: Correction
    for_listed: Correction
    anchoring: Anchoring
    effects: WordEffects

    def of_new(self, products: pd.DataFrame, comparables: Comparables) -> np.ndarray:
        """Rows of log estimate, low and high."""
        by_ridges = self.ridges.features(self.ridges.recipe.read(products))
        return self.for_new.apply(joined_features(by_ridges, comparables, self.emphasis), by_ridges[:, 0])

    def of_listed(self, comparables: Comparables) -> np.ndarray:
        """The same from comparables alone, as the ridges have seen the listing's price. NaN without any."""
        features = comparables.features(self.emphasis)
        return np.where(
            comparables.found[:, None] > 0, self.for_listed.apply(features, features[:, 0]), np.nan
        )

    def save(self, folder: Path) -> None:
        self.ridges.save(folder / "ridges")
        np.save(folder / _EMPHASIS, self.emphasis)
        self.for_new.save(folder / "new")
        self.for_listed.save(folder / "listed")
        (folder / _ANCHORING).write_text(self.anchoring.model_dump_json(), encoding="utf-8")
        self.effects.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        new, listed = (Correction.load(folder / name) for name in ("new", "listed"))
        anchoring = Anchoring.model_validate_json((folder / _ANCHORING).read_bytes())
        ridges, emphasis = Ridges.load(folder / "ridges"), np.load(folder / _EMPHASIS)
        return cls(ridges, emphasis, new, listed, anchoring, WordEffects.load(folder))

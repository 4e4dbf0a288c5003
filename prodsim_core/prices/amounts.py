"""How much of a product a listing sells, and how far a catalog's prices follow that."""

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.features.facts import MEASURES, contents, pack_counts
from prodsim_core.features.reading import Reading

CONTENTS, PIECES = range(2)
# Twice the contents usually cost 2 ** 0.8 times as much. A catalog with few pairs of sizes stays near this.
_USUAL_ELASTICITY, _USUAL_WEIGHT = np.array([0.8, 0.8]), 1.0
_WIDEST_GAP = np.log(100)


def log_amounts(reading: Reading) -> np.ndarray:
    """Products × (grams or millilitres, NaN where none is stated; pieces)."""
    measures, amounts = contents(reading)
    return np.log(
        np.column_stack([np.where(measures == MEASURES.index("pack"), np.nan, amounts), pack_counts(reading)])
    )


def listed_amounts(build: Build, rows: np.ndarray) -> np.ndarray:
    """`log_amounts` for an array of catalog rows, of any shape."""
    distinct, places = np.unique(rows.clip(min=0), return_inverse=True)
    return log_amounts(build.reading_of(distinct))[places.reshape(rows.shape)]


def amount_gaps(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """By the contents where both state them, and else by the pieces where both do. The rest is 0."""
    gaps = (ours - theirs).clip(-_WIDEST_GAP, _WIDEST_GAP)
    gaps[..., PIECES] *= np.isnan(gaps[..., CONTENTS]) & (ours[..., PIECES] > 0) & (theirs[..., PIECES] > 0)
    return np.nan_to_num(gaps)


def fit_elasticity(gaps: np.ndarray, log_ratios: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The power of the amount that prices follow, from pairs of listings. A wrong price counts little."""
    elasticity = _USUAL_ELASTICITY
    gaps, log_ratios, weights = gaps.reshape(-1, 2), log_ratios.ravel(), weights.ravel()
    for _ in range(8):
        trust = weights / (1 + ((log_ratios - gaps @ elasticity) / 0.3) ** 2)
        elasticity = ((trust * log_ratios) @ gaps + _USUAL_WEIGHT * _USUAL_ELASTICITY) / (
            trust @ gaps**2 + _USUAL_WEIGHT
        )
    return elasticity.clip(0, 1)

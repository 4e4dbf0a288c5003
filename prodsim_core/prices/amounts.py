"""How much of a product a listing sells, and how far a catalog's prices follow that."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.attribute_columns import role_text
from prodsim_core.features.attributes import LONGEST_DESCRIPTION, attributes_of
from prodsim_core.features.quantities import PACK

CONTENTS, PIECES = range(2)
# Twice the contents usually cost 2 ** 0.8 times as much. A catalog with few pairs of sizes stays near this.
_USUAL_ELASTICITY, _USUAL_WEIGHT = np.array([0.8, 0.8]), 1.0
_WIDEST_GAP = np.log(100)


def log_amounts(products: pd.DataFrame, columns: Mapping[str, str]) -> np.ndarray:
    """Products × (grams or millilitres, NaN where none is stated; pieces)."""
    stated = zip(
        products["title"].tolist(),
        products["description"].str[:LONGEST_DESCRIPTION].tolist(),
        role_text(products, columns, "quantity").tolist(),
        strict=True,
    )
    return np.log(np.array([_amounts(*texts) for texts in stated]).reshape(-1, 2))


def listed_amounts(build: Build, rows: np.ndarray) -> np.ndarray:
    """`log_amounts` for an array of catalog rows, of any shape."""
    distinct, places = np.unique(rows.clip(min=0), return_inverse=True)
    return log_amounts(build.take(distinct), build.manifest.catalog.columns)[places.reshape(rows.shape)]


@lru_cache(maxsize=100_000)
def _amounts(title: str, description: str, quantity: str) -> tuple[float, float]:
    stated = attributes_of(title, description, quantity=quantity)
    measure, amount = stated.contents
    return np.nan if measure == PACK else amount, max(stated.pack, 1)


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

"""How far a map can be trusted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from prodsim_core.maps.reduction import spots_of
from prodsim_core.vectors.encoding import Matrix

NEIGHBOURS = 10
_PROBES = 1_000


@dataclass(frozen=True)
class MapQuality:
    """Both figures are about each product's 10 nearest on this map, by the method's own vectors."""

    kept: float
    """The share of them that are also among the 10 nearest in the picture. Duplicates count once."""
    purity: float | None
    """The share of them in the product's own category. None with fewer than two categories."""
    chance: float | None
    """The purity of neighbours drawn at random."""


def measure(vectors: Matrix, positions: np.ndarray, categories: pd.Series) -> MapQuality:
    """`vectors` have length 1. A large map is measured on 1,000 products drawn at random."""
    from scipy.spatial import KDTree

    probes = np.random.default_rng(0).permutation(len(positions))[:_PROBES]
    scores = vectors[probes] @ vectors.T
    scores = scores.toarray() if issparse(scores) else scores
    firsts, spots = spots_of(vectors)

    k = min(NEIGHBOURS, len(firsts) - 1)
    before = _best_others(scores[:, firsts], spots[probes], k)
    after = KDTree(positions[firsts]).query(positions[probes], k + 1)[1]
    kept = float((before[:, :, None] == after[:, None, :]).any(axis=2).mean())

    filed = np.flatnonzero(categories != "")
    codes, distinct = pd.factorize(categories.iloc[filed])
    asked = np.flatnonzero(np.isin(probes, filed))
    if len(distinct) < 2 or not len(asked):
        return MapQuality(kept, None, None)
    own = np.searchsorted(filed, probes[asked])
    found = _best_others(scores[asked][:, filed], own, min(NEIGHBOURS, len(filed) - 1))
    chance = (np.bincount(codes)[codes] - 1).mean() / (len(codes) - 1)
    return MapQuality(kept, float((codes[found] == codes[own, None]).mean()), float(chance))


def _best_others(scores: np.ndarray, own: np.ndarray, k: int) -> np.ndarray:
    # Files are often sorted by category, so ties must not go to the rows nearby.
    order = np.random.default_rng(0).permutation(scores.shape[1])
    scores[np.arange(len(own)), own] = -np.inf
    return order[np.argpartition(scores.take(order, axis=1), -k, axis=1)[:, -k:]]

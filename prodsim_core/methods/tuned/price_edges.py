"""Where a team draws its lines in price. `prices` have three rows: the anchors', the positives' and the negatives'."""

import numpy as np

from prodsim_core.features.learner import log_likelihoods
from prodsim_core.methods.tuned.preferences import label_margins

SEARCH_SURCHARGE = 3.5
"""More log likelihood that each edge must add, because it was searched for in these same triplets."""
_MOST_CUTS = 11
_PLACES_TRIED = 200
_STRENGTHS = (1.0, 3.0, 10.0, 100.0)


class Gains:
    """The log-likelihood that a further yes-or-no signal would add, at the best of a few weights."""

    def __init__(self, odds: np.ndarray) -> None:
        steps = np.array(_STRENGTHS)
        before = log_likelihoods(odds)[:, None]
        self.rising = log_likelihoods(odds[:, None] + steps) - before
        self.falling = log_likelihoods(odds[:, None] - steps) - before

    def best(self, places: np.ndarray, margins: np.ndarray) -> tuple[float, float]:
        """The best of the places, each with its row of margins, and its gain; of equals, the middle one."""
        gains = ((margins > 0) @ self.rising + (margins < 0) @ self.falling).max(axis=1)
        equals = np.flatnonzero(gains >= gains.max() - 1e-6)
        return float(places[equals[len(equals) // 2]]), float(gains.max())


def _places_between(values: np.ndarray) -> np.ndarray:
    values = values[np.isfinite(values)].astype(np.float64).round(5)
    distinct = np.unique(values)
    if len(distinct) < 2:
        return distinct[:0]
    lower = np.searchsorted(distinct, np.quantile(values, np.linspace(0, 1, _PLACES_TRIED), method="lower"))
    lower = np.unique(np.minimum(lower, len(distinct) - 2))
    return (distinct[lower] + distinct[lower + 1]) / 2


def best_window(prices: np.ndarray, gains: Gains) -> float:
    gaps = np.abs(prices[1:] - prices[0])
    places = _places_between(gaps)
    if not len(places):
        return 0.0
    within = (gaps[:, None] <= places[:, None]).astype(np.int8)
    return gains.best(places, within[0] - within[1])[0]


def best_cuts(prices: np.ndarray, gains: Gains) -> list[float]:
    """Adds the best cut, moves each earlier one to its best place, and keeps the set that paid most."""
    places = _places_between(prices)
    if not len(places):
        return []

    def best_beside(others: list[float]) -> tuple[float, float]:
        bands = 1 + np.searchsorted(sorted(others), prices)[:, None] + (prices[:, None] > places[:, None])
        return gains.best(places, label_margins(bands * ~np.isnan(prices)[:, None]))

    cuts: list[float] = []
    kept, best_merit = cuts, 0.0
    while len(cuts) < min(_MOST_CUTS, len(kept) + 3):
        cuts = [*cuts, best_beside(cuts)[0]]
        for moved in range(len(cuts)):
            cuts[moved], gain = best_beside(cuts[:moved] + cuts[moved + 1 :])
        if (merit := gain - SEARCH_SURCHARGE * len(cuts)) > best_merit:
            kept, best_merit = cuts, merit
    return sorted(set(kept))

"""The one learner for triplets, pairs and ratings: logistic regression on choices, some of which are slips.

A triplet chooses one candidate over another, a pair "same" over "different" or the reverse, and two ratings one result
over another. A signal's *margin* is its value for what was chosen, minus its value for what was passed over.
scikit-learn's logistic regression has no slips, head start or bounds, so the loss is given to SciPy.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from prodsim_core.features.splits import FOLDS, folds

SLIPS = 0.1


def log_likelihoods(odds: np.ndarray, slips: float = SLIPS) -> np.ndarray:
    """Of choices that had these log odds."""
    return np.log(slips + (1 - 2 * slips) * expit(odds))


def slopes(odds: np.ndarray, slips: float = SLIPS) -> np.ndarray:
    """The derivative of `log_likelihoods`."""
    chance = expit(odds)
    return (1 - 2 * slips) * chance * (1 - chance) / (slips + (1 - 2 * slips) * chance)


class Learnt(NamedTuple):
    weights: np.ndarray
    merit: float
    """The log likelihood, less the prior's cost."""


@dataclass(frozen=True)
class Choices:
    margins: np.ndarray
    """Choices × signals."""
    head_start: np.ndarray | float = 0
    """Each choice's log odds before anything is learnt."""
    slips: float = SLIPS
    """The share of the choices that are wrong however clear the case."""
    importance: np.ndarray | float = 1

    def learn(
        self, spreads: np.ndarray | float, start: np.ndarray | None = None, lowest: np.ndarray | None = None
    ) -> Learnt:
        """`spreads` say how far from 0 each weight is expected to lie, and `lowest` how low it may go."""
        # Here, because browsing must not wait for SciPy's optimisers to load.
        from scipy.optimize import Bounds, minimize

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            odds, shrunk = self.head_start + self.margins @ weights, weights / spreads**2
            cost = weights @ shrunk / 2 - np.sum(self.importance * log_likelihoods(odds, self.slips))
            return cost, shrunk - (self.importance * slopes(odds, self.slips)) @ self.margins

        start = np.zeros(self.margins.shape[1]) if start is None else start
        bounds = None if lowest is None else Bounds(lowest)
        found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
        return Learnt(found.x, -float(found.fun))

    def left_out_odds(self, spreads: np.ndarray | float) -> np.ndarray:
        """Each choice's log odds, by weights that were learnt without it."""
        fold_of, odds = folds(len(self.margins)), np.zeros(len(self.margins))
        for fold in range(FOLDS):
            weights = replace(self, importance=self.importance * (fold_of != fold)).learn(spreads).weights
            odds[fold_of == fold] = self.margins[fold_of == fold] @ weights
        return self.head_start + odds

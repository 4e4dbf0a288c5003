"""A model of labelers' choices that allows for slips, and admits a signal only on firm evidence.

A signal's *margin* in a triplet is its value for the chosen product minus its value for the other.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from prodsim_core.methods.tuned.preferences import HYBRID

_SLIPS = 0.1
# Log-likelihood that a signal must add. Chance gives one signal that much about once in 600 tries.
ADMISSION = 5.0
_LEAST_HYBRID = 0.1
_PRIOR_SPREAD = 40.0


def log_likelihoods(odds: np.ndarray) -> np.ndarray:
    return np.log(_SLIPS + (1 - 2 * _SLIPS) * expit(odds))


def slopes(odds: np.ndarray) -> np.ndarray:
    """The derivative of `log_likelihoods`."""
    chance = expit(odds)
    return (1 - 2 * _SLIPS) * chance * (1 - chance) / (_SLIPS + (1 - 2 * _SLIPS) * chance)


@dataclass(frozen=True)
class Trial:
    weights: dict[str, float]
    merit: float


@dataclass(frozen=True)
class Choices:
    margins: Mapping[str, np.ndarray]
    signed: Collection[str]
    """The signals that may count against a match."""
    surcharges: Mapping[str, float]
    """More that a signal must add, because its shape was searched for in these same triplets."""

    def odds(self, weights: Mapping[str, float]) -> np.ndarray:
        return np.sum([weight * self.margins[name] for name, weight in weights.items()], axis=0)

    def select(self) -> dict[str, float]:
        """Adds or drops one signal at a time, for as long as that pays."""
        best = self._fit({HYBRID: 1.0})
        others = [name for name, margins in self.margins.items() if name != HYBRID and margins.any()]
        while True:
            trials = [self._fit(_toggled(best.weights, name)) for name in others]
            winner = max(trials, key=lambda fit: fit.merit, default=best)
            if winner.merit <= best.merit + 1e-3:
                return self._promoted(best.weights)
            best = winner

    def _fit(self, start: Mapping[str, float]) -> Trial:
        table = np.column_stack([self.margins[name] for name in start]).astype(np.float64)
        sizes = np.sqrt(np.mean(table**2, axis=0)) + 1e-6
        table /= sizes

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            odds, shrunk = table @ weights, weights / _PRIOR_SPREAD**2
            return weights @ shrunk / 2 - log_likelihoods(odds).sum(), shrunk - slopes(odds) @ table

        bounds = [
            (None if name in self.signed else _LEAST_HYBRID * size * (name == HYBRID), None)
            for name, size in zip(start, sizes, strict=True)
        ]
        # The loss is flat far from the optimum, so a cautious start is tried beside the given one.
        given = np.array(list(start.values())) * sizes
        fits = [minimize(loss, first, jac=True, bounds=bounds) for first in (given, np.full(len(given), 0.5))]
        found = min(fits, key=lambda fit: fit.fun)
        cost = sum(ADMISSION + self.surcharges.get(name, 0) for name in start)
        return Trial(dict(zip(start, (found.x / sizes).tolist(), strict=True)), -found.fun - cost)

    def _promoted(self, weights: dict[str, float]) -> dict[str, float]:
        """A label that the triplets never overrule comes before all else, also in pairs unlike any labelled."""
        reached = log_likelihoods(self.odds(weights)).sum()
        for name in sorted(weights.keys() & set(self.signed), key=lambda name: -weights[name])[:1]:
            first = weights | {name: sum(abs(weight) for other, weight in weights.items() if other != name)}
            if 0 < weights[name] < first[name] and log_likelihoods(self.odds(first)).sum() > reached - 2:
                return first
        return weights


def _toggled(weights: Mapping[str, float], name: str) -> dict[str, float]:
    return (
        {other: weight for other, weight in weights.items() if other != name}
        if name in weights
        else {**weights, name: 0.0}
    )

"""The last stage of an estimate: a smooth correction, and a range that is wide where errors were large."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from prodsim_core.vectors.storage import load_parts, save_parts

COVERAGE = 0.8
_CENTRES, _AT_ONCE = 600, 4_000
_REACH, _PENALTY, _SPREAD_PENALTY = 0.25, 1.5, 10.0
_NARROWEST = 0.3


@dataclass(frozen=True)
class Correction:
    """Kernel ridge regression on a few hundred centres. It did better than boosted trees here, and its
    leave-one-out errors come for free, so the ranges are calibrated on rows that the fit did not see."""

    scale: np.ndarray
    """The features' means and spreads."""
    centres: np.ndarray
    weights: np.ndarray
    """Centres × (correction, error's size)."""
    usual_error: np.ndarray
    ends: np.ndarray
    """The range's ends, in expected errors."""

    @classmethod
    def fit(
        cls, features: np.ndarray, errors: np.ndarray, whole: np.ndarray | slice = slice(None)
    ) -> tuple[Self, np.ndarray]:
        """`errors` are true minus estimated log prices, in random order. The `whole` rows set the range's ends.

        Also gives the errors that remain, each with its row left out.
        """
        scale = np.array([features.mean(axis=0), features.std(axis=0).clip(min=0.01)])
        draft = cls(scale, np.empty(0), np.empty(0), np.empty(0), np.empty(0))
        chosen = features[:: 1 + len(features) // _CENTRES]
        draft = replace(draft, centres=draft._standard(chosen))
        values, axes = np.linalg.eigh(draft._kernel(chosen))
        whitening = axes[:, values > 1e-6] / np.sqrt(values[values > 1e-6])
        basis = draft._kernel(features) @ whitening
        energies, rotation = np.linalg.eigh(basis.T @ basis)
        basis, to_centres = basis @ rotation, whitening @ rotation

        def regress(answers: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
            """The centres' weights, and each row's residual had it been left out."""
            shrink = 1 / (energies + penalty)
            solution = shrink * (basis.T @ answers)
            return to_centres @ solution, (answers - basis @ solution) / (1 - basis**2 @ shrink)

        correction, errors = regress(errors, _PENALTY)
        sizes = np.abs(errors).clip(max=np.quantile(np.abs(errors), 0.98))
        usual = max(sizes.mean(), 1e-6)
        size_weights, unexplained = regress(sizes - usual, _SPREAD_PENALTY)
        relative = (errors / (sizes - unexplained).clip(min=_NARROWEST * usual))[whole]
        ends = np.quantile(relative, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2], method="weibull")
        fitted = replace(
            draft,
            weights=np.column_stack([correction, size_weights]),
            usual_error=np.array([usual]),
            ends=np.array([min(ends[0], 0), max(ends[1], 0)]),
        )
        return fitted, errors

    def _standard(self, features: np.ndarray) -> np.ndarray:
        return ((features - self.scale[0]) / self.scale[1]).clip(-4, 4) / np.sqrt(features.shape[1])

    def _kernel(self, features: np.ndarray) -> np.ndarray:
        points = self._standard(features)
        squared = (
            (points**2).sum(axis=1)[:, None] + (self.centres**2).sum(axis=1) - 2 * points @ self.centres.T
        )
        return np.exp(-_REACH * squared)

    def expect(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What to add to each log estimate, and the size of the error that is then usual."""
        chunks = np.array_split(features, 1 + len(features) // _AT_ONCE)
        correction, size = np.concatenate([self._kernel(chunk) @ self.weights for chunk in chunks]).T
        return correction, (self.usual_error + size).clip(min=_NARROWEST * self.usual_error)

    def apply(self, features: np.ndarray, log_prices: np.ndarray) -> np.ndarray:
        """Rows of log estimate, low and high."""
        correction, expected_error = self.expect(features)
        return (log_prices + correction)[:, None] + np.outer(expected_error, [0, *self.ends])

    def save(self, folder: Path) -> None:
        save_parts(folder, [vars(self)])

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**load_parts(folder))

"""How often the decision is right for these listings, from a random sample of answers, and where to cut.

The share of true matches is a smooth curve over the matcher's log odds, with a Gaussian process as its prior. The
answers may be chosen by their probability, but not by whether they looked wrong.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, logit, softmax

DEFAULT_PRECISION = 0.95
SAMPLE_SIZE, FEWEST_ANSWERS = 100, 50
_BAND_EDGES = (0.25, 0.5, 0.8, 0.95)
_STEPS = np.linspace(-7, 7, 141)
# How far the true log odds may lie from the matcher's: by a shift, by a slope, and by a bend of this width.
_SHIFT, _SLOPE, _BEND, _BEND_WIDTH = 1.5, 0.35, 0.7, 2.0
_SHAPES, _DRAWS, _NEWTON_STEPS = 12, 1_000, 30


@dataclass(frozen=True)
class Audit:
    """How right `same` is where no person or barcode settled it, and how many of all matches it finds."""

    precision: float
    """NaN, like its interval, where nothing is left to call `same`."""
    low: float
    high: float
    """An interval that holds the true precision at least nine times in ten."""
    recall: float
    answers: int
    barcodes: int
    """How many people's answers, and how many pairs of barcodes, it rests on."""
    asked_for: float

    def __str__(self) -> str:
        counts = {"answers": self.answers, "pairs of barcodes": self.barcodes}
        basis = " and ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        finds = f"about {self.recall:.0%} of your matches"
        if np.isnan(self.precision):
            return (
                f"By {basis}, no cut makes “same” right {self.asked_for:.0%} of the time. Only answers and barcodes "
                f"settle it now, which finds {finds}. Ask for a lower precision, or go on reviewing."
            )
        interval = f"{np.floor(100 * self.low):.0f} to {np.ceil(100 * self.high):.0f}"
        advice = f" Ask for a precision below {self.asked_for:.0%} to find more." if self.recall < 0.5 else ""
        return f"By {basis}, “same” is right {self.precision:.0%} ({interval}), and finds {finds}.{advice}"


@dataclass(frozen=True)
class Calibration:
    """Likely curves from the matcher's probability to the share of true matches."""

    curves: np.ndarray
    """Draws × `_STEPS`."""

    @classmethod
    def trusting(cls) -> Self:
        """The matcher's probabilities, taken at their word."""
        return cls(expit(_STEPS)[None])

    @classmethod
    def fit(cls, probability: np.ndarray, same: np.ndarray) -> Self:
        """Laplace's approximation, corrected by importance sampling."""
        counts, right = _counted(probability), _counted(probability, same)
        shapes, mode = _shapes(), np.zeros(_SHAPES)
        for _ in range(_NEWTON_STEPS):
            share = expit(_STEPS + shapes @ mode)
            curvature = np.eye(_SHAPES) + shapes.T * (counts * share * (1 - share)) @ shapes
            step = np.linalg.solve(curvature, shapes.T @ (right - counts * share) - mode)
            mode += step / max(1, np.abs(shapes @ step).max() / 2)
        random = np.random.default_rng(0)
        noise = random.standard_normal((2 * _DRAWS, _SHAPES))
        drawn = mode + noise @ np.linalg.inv(np.linalg.cholesky(curvature))
        odds = _STEPS + drawn @ shapes.T
        fit = log_expit(odds) @ counts - odds @ (counts - right)
        weights = softmax(fit + (noise**2 - drawn**2).sum(axis=1) / 2)
        return cls(expit(odds[random.choice(len(odds), _DRAWS, p=weights)]))

    def chance(self, probability: np.ndarray) -> np.ndarray:
        return np.interp(logit(probability), _STEPS, self._rising)

    def log_odds_with(self, chance: np.ndarray) -> np.ndarray:
        """The matcher's log odds that stand for this chance."""
        return np.interp(chance, self._rising, _STEPS)

    def cut(self, probability: np.ndarray, precision: float) -> float:
        """The lowest of these from which that share is right, and each likelier right than wrong; else infinity."""
        ordered = np.sort(probability)[::-1]
        chances = self.curves.mean(axis=0)[_step_of(ordered)]
        reached = (np.cumsum(chances) / np.arange(1, len(ordered) + 1) >= precision) & (chances >= 0.5)
        reached &= np.diff(ordered, append=-1) < 0  # Equal ones stand or fall together.
        return float(ordered[reached][-1]) if reached.any() else np.inf

    def true_matches(self, probability: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """For each curve, how many of these pairs might be true."""
        counts = _counted(probability, weights).round().astype(int)
        return np.asarray(np.random.default_rng(0).binomial(counts, self.curves).sum(axis=1))

    @property
    def _rising(self) -> np.ndarray:
        return np.maximum.accumulate(self.curves.mean(axis=0))


def sample(probability: pd.Series, known: np.ndarray, count: int) -> pd.Index:
    """`count` pairs at random, each from the band that has the fewest so far. `known` are those had already."""
    shuffled = probability.iloc[np.argsort(pd.util.hash_array(probability.index.to_numpy()))]
    bands = np.digitize(shuffled, _BAND_EDGES)
    had = np.bincount(np.digitize(known, _BAND_EDGES), minlength=len(_BAND_EDGES) + 1)
    turns = shuffled.groupby(bands).cumcount().to_numpy() + had[bands]
    return shuffled.index[np.argsort(turns, kind="stable")[: max(count, 0)]]


def _step_of(probability: np.ndarray) -> np.ndarray:
    return np.interp(logit(probability), _STEPS, np.arange(len(_STEPS))).round().astype(int)


def _counted(probability: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    return np.bincount(_step_of(probability), weights, len(_STEPS))


@cache
def _shapes() -> np.ndarray:
    """`_STEPS` × the prior's leading components."""
    bends = np.exp(-(np.subtract.outer(_STEPS, _STEPS) ** 2) / (2 * _BEND_WIDTH**2))
    variances, shapes = np.linalg.eigh(_SHIFT**2 + _SLOPE**2 * np.outer(_STEPS, _STEPS) + _BEND**2 * bends)
    # A component's sign is arbitrary, and must not differ between machines.
    return np.asarray((shapes * np.sign(shapes[0]))[:, -_SHAPES:] * np.sqrt(variances[-_SHAPES:]))

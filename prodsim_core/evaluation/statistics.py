"""Intervals and paired tests by bootstrap.

Triplets that share an anchor tend to be right or wrong together, so whole clusters are resampled. Clusters with
equal totals are interchangeable: drawing how many of each kind a resample holds costs the same at any size.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

ALPHA = 0.05
_POWER = 0.8
_RESAMPLES = 10_000
_FEW_CLUSTERS, _MANY_DIFFERENCES = 30, 200
_quantile = NormalDist().inv_cdf


class Interval(NamedTuple):
    low: float
    high: float


class PairedTest(NamedTuple):
    p_value: float
    z: float
    """The difference in units of its standard error if the two were equally good."""


def accuracy_interval(right: np.ndarray, clusters: np.ndarray) -> Interval:
    """The 95% percentile interval, widened to Wilson's: resampling five hits out of five would claim certainty."""
    sizes = np.bincount(clusters)
    hits = np.bincount(clusters, right)[sizes > 0].astype(np.int64)
    sizes = sizes[sizes > 0]
    base = sizes.max() + 1
    kinds, counts = np.unique(sizes * base + hits, return_counts=True)
    drawn = np.random.default_rng(0).multinomial(len(sizes), counts / len(sizes), _RESAMPLES)
    low, high = np.quantile(drawn @ (kinds % base) / (drawn @ (kinds // base)), [ALPHA / 2, 1 - ALPHA / 2])
    floor = wilson(float(right.mean()), len(sizes) if len(sizes) < _FEW_CLUSTERS else len(right))
    return Interval(min(float(low), floor.low), max(float(high), floor.high))


def f1_interval(right: int, wrong: int, pairs: int) -> Interval:
    """`right` counts the true matches that were found, and `wrong` the errors of both kinds."""
    shares = np.array([right, wrong, pairs - right - wrong]) + 0.5
    found, errors, _ = np.random.default_rng(0).dirichlet(shares, _RESAMPLES).T
    low, high = np.quantile(2 * found / (2 * found + errors), [ALPHA / 2, 1 - ALPHA / 2])
    measured = 2 * right / max(2 * right + wrong, 1)
    return Interval(min(float(low), measured), max(float(high), measured))


def wilson(share: float, count: float) -> Interval:
    z = _quantile(1 - ALPHA / 2)
    centre = share * count + z * z / 2
    spread = z * (share * (1 - share) * count + z * z / 4) ** 0.5
    total = count + z * z
    return Interval(max(0.0, (centre - spread) / total), min(1.0, (centre + spread) / total))


def paired_test(first: np.ndarray, second: np.ndarray, clusters: np.ndarray) -> PairedTest:
    """Two-sided, by the wild cluster bootstrap: each anchor's difference keeps its size and gets a random sign.

    Unlike resampling the anchors, this keeps its error rate when the two methods seldom disagree.
    """
    differences = np.bincount(clusters, first.astype(np.int64) - second).astype(np.int64)
    observed = int(differences.sum())
    if observed == 0:
        return PairedTest(1.0, 0.0)
    sizes, counts = np.unique(np.abs(differences[differences != 0]), return_counts=True)
    positive = np.random.default_rng(0).binomial(counts, 0.5, (_RESAMPLES, len(counts)))
    as_extreme = int((np.abs((2 * positive - counts) @ sizes) >= abs(observed)).sum())
    return PairedTest((as_extreme + 1) / (_RESAMPLES + 1), observed / float(counts @ sizes**2) ** 0.5)


def mean_interval(values: np.ndarray) -> Interval:
    """The 95% interval of a mean of values from 0 to 1, by Student's t."""
    if len(values) < 2:
        return Interval(0.0, 1.0)
    reach = stdtrit(len(values) - 1, 1 - ALPHA / 2) * values.std(ddof=1) / len(values) ** 0.5
    return Interval(max(float(values.mean() - reach), 0.0), min(float(values.mean() + reach), 1.0))


def sign_flip_test(differences: np.ndarray) -> float:
    """The two-sided p-value that paired differences have a mean of 0."""
    differences = differences[differences != 0]
    if len(differences) > _MANY_DIFFERENCES:
        return 2 * NormalDist().cdf(-abs(differences.sum()) / float(differences @ differences) ** 0.5)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_RESAMPLES, len(differences)))
    return float((np.abs(signs @ differences) >= abs(differences.sum()) - 1e-12).sum() + 1) / (_RESAMPLES + 1)


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def cases_to_settle(cases: int, z: float, rivals: int) -> float:
    """How many more would show a difference of this size four times in five, among `rivals` open comparisons."""
    if z == 0:
        return float("inf")
    needed = cases * ((_quantile(1 - ALPHA / 2 / rivals) + _quantile(_POWER)) / z) ** 2
    return max(needed - cases, 1.0)

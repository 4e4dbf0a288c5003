"""A judge's "same" or "different" as evidence beside prodsim's own probability.

A judge has two error rates, and nobody's labels are needed to estimate them: a judge that knows something says
"same" more often where prodsim's probability is higher. Every plausible pair of rates is weighed by how well it
explains the answers, so few answers move little.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, logsumexp

_RATES = np.linspace(0.02, 0.98, 25)
# On a new shop, prodsim's own log-odds may be off by a shift and a scale.
_SHIFTS, _SHIFT_SPREAD = np.linspace(-2, 2, 9), 0.8
_SCALES, _SCALE_SPREAD = np.array([0.5, 0.7, 1, 1.4, 2]), 0.35
_ODDS = np.arange(-7, 7.01, 0.25)
_CHECK_SHARE, _MOST_CHECKS = 0.2, 32
_SURE_ENOUGH = 0.9


@dataclass(frozen=True)
class Reliability:
    """Of the doubtful pairs: the share of the true matches, and of the others, that the judge calls the same."""

    finds: float
    false_alarms: float
    beats_chance: bool


def worth_asking(probability: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of the pairs nearest a half, and of a few from both ends, which show up a judge that guesses."""
    order = np.argsort(probability, kind="stable")
    each_end = int(min(_CHECK_SHARE * min(count, len(order)), _MOST_CHECKS) / 2)
    checks = np.concatenate([order[:each_end], order[len(order) - each_end :]])
    nearest = np.argsort(np.abs(_log_odds(probability)), kind="stable")
    is_open = (probability[nearest] > 0) & (probability[nearest] < 1) & ~np.isin(nearest, checks)
    return nearest[is_open][: count - len(checks)], checks


def weigh(
    probability: np.ndarray, said_same: np.ndarray, is_check: np.ndarray
) -> tuple[np.ndarray, Reliability]:
    """What each answer adds to its pair's log-odds: nothing for a check, or if the judge is no better than chance."""
    step = np.rint((_log_odds(probability) - _ODDS[0]) / (_ODDS[1] - _ODDS[0])).astype(np.int64)
    shift, scale = (grid.ravel() for grid in np.meshgrid(_SHIFTS, _SCALES))
    prior_of_fit = _normalised(-((shift / _SHIFT_SPREAD) ** 2 + (np.log(scale) / _SCALE_SPREAD) ** 2) / 2)
    finds, alarms = (grid.ravel() for grid in np.meshgrid(_RATES, _RATES))
    finds, alarms = finds[finds > alarms], alarms[finds > alarms]
    prior_of_rates = _normalised(np.log(finds - alarms))
    before = scale[:, None, None] * _ODDS + shift[:, None, None]
    says_same = alarms[:, None] + (finds - alarms)[:, None] * expit(before)

    def likelihood(which: np.ndarray) -> np.ndarray:
        """Fits × rates."""
        yes, no = (
            np.bincount(step[which & (said_same == said)], minlength=len(_ODDS)) for said in (True, False)
        )
        return np.asarray(np.log(says_same) @ yes + np.log1p(-says_same) @ no)

    # Clear pairs are easier than doubtful ones, so the checks have error rates of their own.
    on_checks = logsumexp(likelihood(is_check) + prior_of_rates, axis=1)
    joint = likelihood(~is_check) + prior_of_rates + (prior_of_fit + on_checks)[:, None]
    guessing = np.log(_RATES) * said_same.sum() + np.log1p(-_RATES) * (~said_same).sum()
    knows = expit(logsumexp(joint) - logsumexp(guessing, b=1 / len(_RATES)))
    weights = np.exp(_normalised(joint))
    of_rates = weights.sum(axis=0)
    reliability = Reliability(float(of_rates @ finds), float(of_rates @ alarms), bool(knows > _SURE_ENOUGH))
    if not reliability.beats_chance:
        return np.zeros(len(probability)), reliability
    after = np.array(
        [
            np.einsum("fr,fro->o", weights, expit(before + np.log(ratio)[:, None]))
            for ratio in ((1 - finds) / (1 - alarms), finds / alarms)
        ]
    )
    return np.where(is_check, 0, (logit(after) - _ODDS)[said_same.astype(np.int64), step]), reliability


def _log_odds(probability: np.ndarray) -> np.ndarray:
    return np.asarray(logit(probability).clip(_ODDS[0], _ODDS[-1]))


def _normalised(log_weights: np.ndarray) -> np.ndarray:
    return np.asarray(log_weights - logsumexp(log_weights))

"""Means from a few people's answers and many of a model's, and when people can stop.

People's mean is corrected by how far the model's mean on their cases lies from its mean on all cases. That gap
averages zero whatever the model's faults, because people's cases are a random few. It is weighted by how well the
model predicts them (PPI++, Angelopoulos, Duchi and Zrnic), so a useless model gets no weight.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from prodsim_core.evaluation.leaderboard import Duel, Leaderboard, Standing
from prodsim_core.evaluation.statistics import ALPHA, Interval, holm, wilson

FEWEST_TO_COMBINE = 10
NEGLIGIBLE = 0.01
"""One point: a lead that is not worth more answers."""
_FEWEST_TO_STOP = 20
_TIGHTEST_AT = 25
"""Shapes the stopping boundary, which is lowest near ten times this many answers."""


@dataclass(frozen=True)
class MeanEstimate:
    mean: float
    error: float
    answers: int
    """People's."""

    @property
    def reach(self) -> float:
        """Half of the 95% interval."""
        return float(stdtrit(max(self.answers - 2, 1), 1 - ALPHA / 2) * self.error)

    @property
    def interval(self) -> Interval:
        """Of a mean from 0 to 1. Near either end the errors are lopsided, so it is widened to Wilson's."""
        mean = min(max(self.mean, 0.0), 1.0)
        skewed = wilson(mean, max(mean * (1 - mean) / self.error**2, self.answers))
        return Interval(
            max(min(mean - self.reach, skewed.low), 0.0), min(max(mean + self.reach, skewed.high), 1.0)
        )

    @property
    def p_value(self) -> float:
        return float(2 * stdtr(max(self.answers - 2, 1), -abs(self.mean) / self.error))

    def lower_bound_at_any_time(self, alpha: float) -> float:
        """The one-sided normal-mixture confidence sequence: it holds at all looks at once."""
        time = self.answers / _TIGHTEST_AT
        width = math.sqrt(2 * (1 + 1 / time) * math.log(1 + math.sqrt(time + 1) / (2 * alpha)))
        return self.mean - width * self.error


@dataclass(frozen=True)
class Outcomes:
    """Cases × methods, from 0 to 1, by people's answers and by the model's. NaN where a case gives no figure."""

    by_people: pd.DataFrame
    by_model: pd.DataFrame
    finished: np.ndarray
    """The cases that people have answered, also those in which they could not decide."""

    def estimate(self, method: str, less: str | None = None) -> MeanEstimate:
        """Of a method's mean, or of its lead over another."""
        people, model = (
            (table[method] - (table[less] if less else 0)).to_numpy(np.float64)
            for table in (self.by_people, self.by_model)
        )
        counts, predicted = np.isfinite(people[self.finished]), np.isfinite(model)
        answers, mean = int(counts.sum()), float(np.nanmean(people)) if counts.any() else 0.0
        if answers < 3:
            return MeanEstimate(mean, 1.0, max(answers, 1))
        own = np.where(counts, people[self.finished] - mean, 0)
        guess = np.where(predicted, model - (model[predicted].mean() if predicted.any() else 0), 0)
        shared = guess[self.finished] - guess[self.finished].mean()
        is_usable = answers >= FEWEST_TO_COMBINE and shared.any()
        # Shrunk a little: from few answers, a weight near 1 is often luck.
        weight = float(np.clip(own @ shared / (shared @ shared + guess.var()), 0, 1)) if is_usable else 0.0
        # Each case's part in the error: through people's answer, and through the model's mean.
        parts = weight * guess * predicted[self.finished].sum() / max(predicted.sum(), 1)
        parts[self.finished] += own - weight * shared
        # One more miss, since a few answers that all agree would claim certainty.
        miss = max(np.ptp(own), np.ptp(guess) * weight) / 2 or 1
        error = math.sqrt((parts @ parts + 2 * miss**2) * answers / (answers - 2)) / answers
        return MeanEstimate(mean - weight * guess[self.finished].sum() / answers, error, answers)

    @property
    def ranked(self) -> list[str]:
        """Best first. A method that counts on some cases only is placed by its lead over a complete one."""
        counts = self.by_people.count()
        names = counts.index[counts > 0].tolist()
        return sorted(names, key=lambda name: -self.estimate(name, str(counts.idxmax())).mean)

    def leaderboard(self, coverage: dict[str, float] | None = None) -> Leaderboard:
        ranked, counted = self.ranked, self.by_people.notna() | self.by_model.notna()
        standings = {}
        for name in ranked:
            own = self.estimate(name)
            mean, cases = min(max(own.mean, 0.0), 1.0), int(counted[name].sum())
            covered = coverage[name] if coverage else 1.0
            standings[name] = Standing(name, mean, own.interval.low, own.interval.high, covered, cases)
        leads = {pair: self.estimate(*pair) for pair in combinations(ranked, 2)}
        p_values = holm(np.array([lead.p_value for lead in leads.values()])).tolist()
        duels = []
        for ((first, second), lead), p_value in zip(leads.items(), p_values, strict=True):
            cases = int((counted[first] & counted[second]).sum())
            # On the cases that count for both, which are those of the one that has fewer.
            is_firsts = standings[first].cases < standings[second].cases
            lower = standings[first].accuracy - lead.mean if is_firsts else standings[second].accuracy
            duels.append(
                Duel(first, second, lower + lead.mean, lower, cases, lead.mean / lead.error, p_value)
            )
        unranked = [name for name in self.by_people if name not in ranked]
        return Leaderboard(
            list(standings.values()), duels, int(counted.any(axis=1).sum()), list(map(str, unranked))
        )

    def assured_lead(self) -> float:
        """The least by which the leader is ahead of every other method, at 95% however often this is asked.

        A wrong leader must pass the bound against the truly best method, so one bound a method is enough.
        """
        ranked = self.ranked
        leads = [self.estimate(ranked[0], rival) for rival in ranked[1:]]
        if not leads or min(lead.answers for lead in leads) < _FEWEST_TO_STOP:
            return -math.inf
        return min(lead.lower_bound_at_any_time(ALPHA / len(ranked)) for lead in leads)

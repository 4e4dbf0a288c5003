"""Methods in order of accuracy, with intervals and paired comparisons."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from prodsim_core.evaluation.statistics import (
    ALPHA,
    accuracy_interval,
    holm,
    mean_interval,
    paired_test,
    sign_flip_test,
)


@dataclass(frozen=True)
class Marks:
    """How one method did, case by case."""

    right: np.ndarray
    answered: np.ndarray
    """False where the method cannot represent a product. Such a case is wrong."""
    counted: np.ndarray
    """False for a case that is left out: the method was tuned on it, or is a user's and has no answer."""

    def take(self, which: np.ndarray) -> "Marks":
        return Marks(self.right[which], self.answered[which], self.counted[which])


@dataclass(frozen=True)
class Standing:
    method: str
    accuracy: float
    low: float
    high: float
    coverage: float
    cases: int


@dataclass(frozen=True)
class Duel:
    """Two methods on the cases that count for both; `first` stands higher on the leaderboard."""

    first: str
    second: str
    first_accuracy: float
    second_accuracy: float
    cases: int
    z: float
    p_value: float
    """After Holm's correction over all pairs: the leader is chosen by the same data, so all were in play."""

    @property
    def settled(self) -> bool:
        return self.p_value < ALPHA

    @property
    def won(self) -> bool:
        """The first can lose too, where the second is scored on some cases only."""
        return self.settled and self.first_right > self.second_right

    @property
    def first_right(self) -> int:
        return round(self.first_accuracy * self.cases)

    @property
    def second_right(self) -> int:
        return round(self.second_accuracy * self.cases)


@dataclass(frozen=True)
class Leaderboard:
    standings: list[Standing]
    """Best first."""
    duels: list[Duel]
    cases: int
    unranked: list[str]
    """Methods for which no case counts."""

    @property
    def leaders_duels(self) -> dict[str, Duel]:
        return {duel.second: duel for duel in self.duels if duel.first == self.standings[0].method}

    @property
    def table(self) -> pd.DataFrame:
        columns = ["method", "accuracy", "low", "high", "coverage", "cases"]
        table = pd.DataFrame(map(vars, self.standings), columns=columns)
        duels = self.leaders_duels
        table["behind"] = table["method"].map(
            {m: d.first_accuracy - d.second_accuracy for m, d in duels.items()}
        )
        table["p_value"] = table["method"].map({method: duel.p_value for method, duel in duels.items()})
        return table


def leaderboard(marks: dict[str, Marks], clusters: np.ndarray) -> Leaderboard:
    ranked = _best_first({name: own for name, own in marks.items() if own.counted.any()})
    standings = [_standing(name, marks[name], clusters) for name in ranked]
    pairs = [(a, b, marks[a].counted & marks[b].counted) for a, b in combinations(ranked, 2)]
    tests = [paired_test(marks[a].right[both], marks[b].right[both], clusters[both]) for a, b, both in pairs]
    adjusted = holm(np.array([test.p_value for test in tests]))
    duels = [
        Duel(a, b, _share(marks[a].right[both]), _share(marks[b].right[both]), int(both.sum()), test.z, p)
        for (a, b, both), test, p in zip(pairs, tests, adjusted.tolist(), strict=True)
    ]
    return Leaderboard(standings, duels, len(clusters), [name for name in marks if name not in ranked])


def mean_leaderboard(figures: pd.DataFrame, coverage: dict[str, float]) -> Leaderboard:
    """`figures` is cases × methods, best first, from 0 to 1; NaN where a method was not asked."""
    standings = [
        Standing(
            str(name), own.mean(), *mean_interval(own.dropna().to_numpy()), coverage[str(name)], own.count()
        )
        for name, own in figures.items()
    ]
    pairs = {(a, b): figures[[a, b]].dropna() for a, b in combinations(figures.columns, 2)}
    p_values = holm(
        np.array([sign_flip_test((both[a] - both[b]).to_numpy()) for (a, b), both in pairs.items()])
    )
    duels = [
        Duel(a, b, both[a].mean(), both[b].mean(), len(both), np.nan, p_value)
        for ((a, b), both), p_value in zip(pairs.items(), p_values.tolist(), strict=True)
    ]
    return Leaderboard(standings, duels, len(figures), [])


def _best_first(marks: dict[str, Marks]) -> list[str]:
    """A method that is scored on some cases only is placed by how the others do on those same cases."""
    complete = [name for name, own in marks.items() if own.counted.all()]
    ranked = sorted(complete, key=lambda name: -marks[name].right.sum())
    for name in (name for name in marks if name not in complete):
        counted = marks[name].counted
        hits = marks[name].right[counted].sum()
        ahead = [place for place, other in enumerate(ranked) if marks[other].right[counted].sum() >= hits]
        ranked.insert(ahead[-1] + 1 if ahead else 0, name)
    return ranked


def _standing(method: str, marks: Marks, clusters: np.ndarray) -> Standing:
    own = marks.take(marks.counted)
    interval = accuracy_interval(own.right, clusters[marks.counted])
    return Standing(
        method, _share(own.right), interval.low, interval.high, _share(marks.answered), len(own.right)
    )


def _share(flags: np.ndarray) -> float:
    return float(flags.mean()) if len(flags) else 0.0

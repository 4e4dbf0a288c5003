"""From labelled triplets to preferences. A signal is admitted only on firm evidence."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from prodsim_core.features.algebra import ridge
from prodsim_core.features.learner import Choices, log_likelihoods, slopes
from prodsim_core.features.splits import FOLDS, folds
from prodsim_core.methods.tuned.preferences import BAND, HYBRID, WINDOW, WORDS, Preferences, label_margins
from prodsim_core.methods.tuned.price_edges import SEARCH_SURCHARGE, Gains, best_cuts, best_window
from prodsim_core.methods.tuned.traits import Traits
from prodsim_core.vectors.encoding import Matrix

# Log likelihood that a signal must add. Chance gives one signal that much about once in 600 tries.
_ADMISSION = 5.0
_LEAST_HYBRID = 0.1
_PRIOR_SPREAD = 40.0
_MOST_SEARCHED = 3_000
_MOST_WORDS = 300


def learn_preferences(
    likeness: Mapping[str, np.ndarray], traits: Traits, words: Matrix, seed: int
) -> Preferences:
    """`likeness` has the margins of hybrid's signals, and `words` those of each word, one row a triplet.

    `traits` are of the anchors, then the positives, then the negatives.
    """
    prices = traits.log_prices.reshape(3, -1)
    signals = _Signals(likeness)
    odds = signals.odds(signals.select())
    # Twice, because edges in price are seen more sharply once the other signals have their weights.
    for _ in range(2):
        searched = prices[:, :_MOST_SEARCHED], Gains(odds[:_MOST_SEARCHED])
        preferences = Preferences(cuts=best_cuts(*searched), window=best_window(*searched))
        signals = _signals(preferences, likeness, traits)
        preferences.weights = signals.select()
        by_price = {BAND, *preferences.price_signals(prices[0], prices[0])}
        odds = signals.odds(
            {name: weight for name, weight in preferences.weights.items() if name not in by_price}
        )

    wanted = slopes(signals.odds(preferences.weights))
    fold_of, by_words = folds(len(wanted), seed=seed), np.zeros(len(wanted))
    for fold in range(FOLDS):
        own = fold_of == fold
        by_words[own] = words[own] @ _word_weights(words[~own], wanted[~own])
    weights = _signals(preferences, {**likeness, WORDS: by_words}, traits).select()
    if WORDS in weights:
        learnt = _word_weights(words, wanted)
        preferences.words = {int(column): float(learnt[column]) for column in np.flatnonzero(learnt)}
    total = sum(map(abs, weights.values()))
    preferences.weights = (
        {name: weight / total for name, weight in weights.items()} if len(weights) > 1 else {HYBRID: 1.0}
    )
    return preferences


class _Selection(NamedTuple):
    weights: dict[str, float]
    merit: float


@dataclass(frozen=True)
class _Signals:
    margins: Mapping[str, np.ndarray]
    signed: Collection[str] = ()
    """Those that may count against a match."""
    surcharges: Mapping[str, float] = field(default_factory=dict)

    def odds(self, weights: Mapping[str, float]) -> np.ndarray:
        return np.sum([weight * self.margins[name] for name, weight in weights.items()], axis=0)

    def select(self) -> dict[str, float]:
        """Adds or drops one signal at a time, for as long as that pays."""
        best = self._fit({HYBRID: 1.0})
        others = [name for name, margins in self.margins.items() if name != HYBRID and margins.any()]
        while True:
            trials = [self._fit(_toggled(best.weights, name)) for name in others]
            winner = max(trials, key=lambda trial: trial.merit, default=best)
            if winner.merit <= best.merit + 1e-3:
                return self._promoted(best.weights)
            best = winner

    def _fit(self, start: Mapping[str, float]) -> _Selection:
        table = np.column_stack([self.margins[name] for name in start]).astype(np.float64)
        sizes = np.sqrt(np.mean(table**2, axis=0)) + 1e-6
        lowest = sizes * [
            -np.inf if name in self.signed else _LEAST_HYBRID * (name == HYBRID) for name in start
        ]
        # The loss is flat far from the optimum, so a cautious start is tried beside the given one.
        starts = sizes * list(start.values()), np.full(len(start), 0.5)
        fits = [Choices(table / sizes).learn(_PRIOR_SPREAD, first, lowest) for first in starts]
        weights, merit = max(fits, key=lambda fit: fit.merit)
        cost = sum(_ADMISSION + self.surcharges.get(name, 0) for name in start)
        return _Selection(dict(zip(start, (weights / sizes).tolist(), strict=True)), merit - cost)

    def _promoted(self, weights: dict[str, float]) -> dict[str, float]:
        """A label that the triplets never overrule comes before all else, also in pairs unlike any labelled."""
        reached = log_likelihoods(self.odds(weights)).sum()
        for name in sorted(weights.keys() & set(self.signed), key=lambda name: -weights[name])[:1]:
            first = weights | {name: sum(abs(weight) for other, weight in weights.items() if other != name)}
            if 0 < weights[name] < first[name] and log_likelihoods(self.odds(first)).sum() > reached - 2:
                return first
        return weights


def _signals(preferences: Preferences, others: Mapping[str, np.ndarray], traits: Traits) -> _Signals:
    labels = {
        name: label_margins(values.reshape(3, -1)) for name, values in preferences.labels(traits).items()
    }
    anchors, *candidates = traits.log_prices.reshape(3, -1)
    chosen, passed_over = (preferences.price_signals(anchors, side) for side in candidates)
    margins = {**others, **labels, **{name: chosen[name] - passed_over[name] for name in chosen}}
    return _Signals(
        margins, labels, {BAND: SEARCH_SURCHARGE * len(preferences.cuts), WINDOW: SEARCH_SURCHARGE}
    )


def _toggled(weights: Mapping[str, float], name: str) -> dict[str, float]:
    if name in weights:
        return {other: weight for other, weight in weights.items() if other != name}
    return {**weights, name: 0.0}


def _word_weights(words: Matrix, wanted: np.ndarray) -> np.ndarray:
    """From 0 to 1: how much the choices that are still unexplained favour sharing each word."""
    used = np.unique(words.indices)
    learnt = np.zeros(words.shape[1])
    if len(used):
        # A word that decided only one triplet is more likely a coincidence.
        repeated = np.abs(words[:, used]).sum(axis=0) > 1
        learnt[used] = np.maximum(ridge(words[:, used], wanted[:, None], 3.0)[:, 0], 0) * repeated
    learnt[np.argsort(-learnt, kind="stable")[_MOST_WORDS:]] = 0
    return learnt / max(learnt.max(initial=0), 1e-9)

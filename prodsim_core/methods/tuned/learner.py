"""From labelled triplets to preferences. Arrays of three rows hold the anchors, positives and negatives."""

from collections.abc import Mapping

import numpy as np

from prodsim_core.features.algebra import ridge
from prodsim_core.methods.tuned.choice import Choices, log_likelihoods, slopes
from prodsim_core.methods.tuned.preferences import BAND, HYBRID, WINDOW, WORDS, Preferences, agreement
from prodsim_core.methods.tuned.traits import Traits
from prodsim_core.vectors.encoding import Matrix

_SEARCH_SURCHARGE = 3.5
_MOST_CUTS = 11
_PLACES_TRIED = 200
_MOST_SEARCHED = 3_000
_STRENGTHS = (1.0, 3.0, 10.0, 100.0)
_FOLDS = 5
_MOST_WORDS = 300


def learn_preferences(
    likeness: Mapping[str, np.ndarray], traits: Traits, words: Matrix, rng: np.random.Generator
) -> Preferences:
    """`likeness` has the margins of hybrid's signals; `words` those of each word, one row a triplet."""
    prices = traits.log_prices.reshape(3, -1)
    margins = dict(likeness)
    choices = Choices(likeness, (), {})
    odds = choices.odds(choices.select())
    # Twice, because edges in price are seen more sharply once the other signals have their weights.
    for _ in range(2):
        searched = prices[:, :_MOST_SEARCHED], _Gains(odds[:_MOST_SEARCHED])
        preferences = Preferences(cuts=_band_cuts(*searched), window=_window(*searched))
        choices = _choices(preferences, margins, traits)
        preferences.weights = choices.select()
        by_price = {BAND, *preferences.price_signals(prices[0], prices[0])}
        odds = choices.odds(
            {name: weight for name, weight in preferences.weights.items() if name not in by_price}
        )

    wanted = slopes(choices.odds(preferences.weights))
    folds = rng.permutation(len(wanted)) % _FOLDS
    margins[WORDS] = np.zeros(len(wanted))
    for fold in range(_FOLDS):
        learnt = _word_weights(words[folds != fold], wanted[folds != fold])
        margins[WORDS][folds == fold] = words[folds == fold] @ learnt
    weights = _choices(preferences, margins, traits).select()
    if WORDS in weights:
        learnt = _word_weights(words, wanted)
        preferences.words = {int(column): float(learnt[column]) for column in np.flatnonzero(learnt)}
    total = sum(map(abs, weights.values()))
    preferences.weights = (
        {name: weight / total for name, weight in weights.items()} if len(weights) > 1 else {HYBRID: 1.0}
    )
    return preferences


def _choices(preferences: Preferences, others: Mapping[str, np.ndarray], traits: Traits) -> Choices:
    labels = {
        name: _label_margins(values.reshape(3, -1)) for name, values in preferences.labels(traits).items()
    }
    anchors, *candidates = traits.log_prices.reshape(3, -1)
    chosen, passed_over = (preferences.price_signals(anchors, side) for side in candidates)
    margins = {**others, **labels, **{name: chosen[name] - passed_over[name] for name in chosen}}
    return Choices(
        margins, labels, {BAND: _SEARCH_SURCHARGE * len(preferences.cuts), WINDOW: _SEARCH_SURCHARGE}
    )


def _label_margins(labels: np.ndarray) -> np.ndarray:
    return agreement(labels[0], labels[1]) - agreement(labels[0], labels[2])


class _Gains:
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


def _window(prices: np.ndarray, gains: _Gains) -> float:
    gaps = np.abs(prices[1:] - prices[0])
    places = _places_between(gaps)
    if not len(places):
        return 0.0
    within = (gaps[:, None] <= places[:, None]).astype(np.int8)
    return gains.best(places, within[0] - within[1])[0]


def _band_cuts(prices: np.ndarray, gains: _Gains) -> list[float]:
    """Adds the best cut, moves each earlier one to its best place, and keeps the set that paid most."""
    places = _places_between(prices)
    if not len(places):
        return []

    def best_beside(others: list[float]) -> tuple[float, float]:
        bands = 1 + np.searchsorted(sorted(others), prices)[:, None] + (prices[:, None] > places[:, None])
        return gains.best(places, _label_margins(bands * ~np.isnan(prices)[:, None]))

    cuts: list[float] = []
    best_cuts, best_merit = cuts, 0.0
    while len(cuts) < min(_MOST_CUTS, len(best_cuts) + 3):
        cuts = [*cuts, best_beside(cuts)[0]]
        for moved in range(len(cuts)):
            cuts[moved], gain = best_beside(cuts[:moved] + cuts[moved + 1 :])
        if (merit := gain - _SEARCH_SURCHARGE * len(cuts)) > best_merit:
            best_cuts, best_merit = cuts, merit
    return sorted(set(best_cuts))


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

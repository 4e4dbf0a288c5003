"""The search's weights from ratings. Of two results for one query, people chose the one that they rated higher."""

from dataclasses import replace

import numpy as np

from prodsim_core.evaluation.judgments import JudgedQuery
from prodsim_core.evaluation.search_scores import DEPTH, best_possible
from prodsim_core.features.learner import Choices
from prodsim_core.features.text import title_key
from prodsim_core.runtime.progress import Progress
from prodsim_core.search.query_words import Synonyms
from prodsim_core.search.shopper import SearchWeights, ShopperSearch

_CANDIDATES, _ROUNDS = 60, 3
# The log odds that a gap of 1 in the score stands for, and how far a weight is expected to move.
_SHARPNESS, _SPREAD = 15.0, 0.2
_DISCOUNTS = (np.arange(_CANDIDATES) < DEPTH) / np.log2(np.arange(_CANDIDATES) + 2)
_HIGHER, _LOWER = np.triu_indices(DEPTH, 1, _CANDIDATES)


def learn_search_weights(
    search: ShopperSearch, queries: list[JudgedQuery], synonyms: Synonyms, progress: Progress
) -> SearchWeights:
    """It always starts from the usual weights. A choice counts by how far it would move nDCG, as in LambdaRank."""
    plain, results = replace(search, weights=SearchWeights()), []
    for done, one in enumerate(queries):
        progress("Searching for the rated queries", done / len(queries))
        found = plain.search(one.name, DEPTH, None, synonyms)
        gains = np.array([one.gains.get(row, 0) for row in found.rows[:_CANDIDATES].tolist()])
        results.append((found.signals[:_CANDIDATES], gains / best_possible(one.gains)))
    weights = usual = np.array(list(plain.weights.signals.values()))
    for _ in range(_ROUNDS):
        each = (_choices(signals, gains, weights) for signals, gains in results)
        margins, importance = map(np.concatenate, zip(*each, strict=True))
        choices = Choices(_SHARPNESS * margins, _SHARPNESS * margins @ usual, importance=importance)
        weights = usual + choices.learn(_SPREAD).weights
    return SearchWeights(
        signals=dict(zip(plain.weights.signals, weights.round(3).tolist(), strict=True)),
        seen=[title_key(one.name) for one in queries],
    )


def _choices(signals: np.ndarray, gains: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The margins and the importance of each of the first results against each result below it."""
    order, there = np.argsort(-signals @ weights, kind="stable"), len(gains) > _LOWER
    higher, lower = order[_HIGHER[there]], order[_LOWER[there]]
    change = (gains[higher] - gains[lower]) * (_DISCOUNTS[_HIGHER] - _DISCOUNTS[_LOWER])[there]
    margins = np.sign(change)[:, None] * (signals[higher] - signals[lower])
    return margins[change != 0], np.abs(change[change != 0])

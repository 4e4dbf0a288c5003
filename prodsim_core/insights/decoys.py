"""How likely a category is wrong, found by comparing the shop's filing with categories drawn at random.

A drawn category, a decoy, shows what a mistake looks like in this catalog. How many of the shop's own products
look like the plainest decoys tells how many mistakes it has, so a clean catalog gets few findings.
"""

import numpy as np
import pandas as pd
from sklearn.isotonic import isotonic_regression
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures

from prodsim_core.insights.category_fit import CategoryFit

_FEWEST_TO_LEARN_FROM, _MOST_TO_LEARN_FROM = 10, 30_000
_PLAINEST_SHARES = np.linspace(0.25, 0.55, 7)
_LEAST_SUSPICION = 1.5
_LEAST_CHANCE, _LEAST_CHANCE_AMONG_SIBLINGS = 0.25, 0.5
_AGREEING_SHARE = 0.7


def with_decoys(own: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Products × (own category, decoys). They are drawn evenly, by the categories' sizes, and last among siblings."""
    random, count = np.random.default_rng(0), len(parents)
    shape = len(own), 2 if len(own) <= 2 * _MOST_TO_LEARN_FROM else 1
    any_other = (own[:, None] + random.integers(1, max(count, 2), shape)) % count
    by_parent, family = np.argsort(parents, kind="stable"), np.bincount(parents)[parents[own]]
    first = np.searchsorted(parents[by_parent], parents[own])
    place = (np.argsort(by_parent)[own] - first + random.integers(1, family.clip(min=2))) % family
    return np.column_stack([own, any_other, random.choice(own, shape), by_parent[first + place]])


def likely_mistakes(fit: CategoryFit, candidates: np.ndarray, parents: np.ndarray) -> pd.Series:
    """The estimated chance of being misfiled, by place in `fit`, for those worth listing; most suspect first.

    A slip into a sibling category is far less plain than one into any, so it is sought in a round of its own.
    """
    filed, candidates = candidates[:, 0], candidates[fit.rows]
    far = _listed(fit.signals[:, :-1], candidates[:, :-1], fit.sampled)
    rest = (parents[fit.best] == parents[candidates[:, 0]]) & (candidates[:, -1] != candidates[:, 0])
    rest[far.index] = False
    if not parents.any() or rest.sum() < _FEWEST_TO_LEARN_FROM:
        return far
    near = _listed(fit.signals[rest][:, [0, -1]], candidates[rest][:, [0, -1]], fit.sampled[rest])
    near = near.set_axis(np.flatnonzero(rest)[near.index])
    # Siblings often overlap, so most of the similar products must agree as well.
    agreeing = (filed[fit.neighbours[near.index]] == fit.best[near.index, None]) & (
        fit.neighbours[near.index] >= 0
    )
    near = near[(near >= _LEAST_CHANCE_AMONG_SIBLINGS) & (agreeing.mean(axis=1) >= _AGREEING_SHARE)]
    return pd.concat([far, near]).sort_values(ascending=False, kind="stable")


def _listed(signals: np.ndarray, candidates: np.ndarray, sampled: np.ndarray) -> pd.Series:
    if sampled.sum() < _FEWEST_TO_LEARN_FROM or not candidates.any():
        return pd.Series(np.empty(0), np.empty(0, dtype=np.int64))
    suspicion, of_decoys = _suspicion(signals, candidates, sampled)
    order = np.argsort(-suspicion, kind="stable")
    # The share of all mistakes that a list of each length would hold.
    recall = 1 - np.searchsorted(np.sort(of_decoys), suspicion[order]) / len(of_decoys)
    plain = np.searchsorted(recall, _PLAINEST_SHARES).mean()
    mistakes = (plain + 0.5) / _PLAINEST_SHARES.mean()
    lengths = np.arange(1, len(order) + 1)
    best_length = (np.minimum(mistakes * recall, lengths) / (lengths + mistakes)).argmax() + 1  # By F1.
    # Where every product fits, the one that fits least is still no mistake.
    listed = order[: min(best_length, (suspicion >= _LEAST_SUSPICION).sum())]
    chance = isotonic_regression(mistakes * np.diff(recall, prepend=0), increasing=False)
    listed = listed[chance[: len(listed)] >= _LEAST_CHANCE]
    return pd.Series(chance[: len(listed)].clip(max=min(0.99, (plain + 1) / (plain + 2))), listed)


def _suspicion(
    signals: np.ndarray, candidates: np.ndarray, sampled: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The log odds of being a decoy, for each product's own category and for a sample of decoys.

    Each half of the catalog is judged by a model of the other, which cannot have learnt its mistakes by heart.
    """
    halves = np.array_split(np.random.default_rng(0).permutation(len(signals)), 2)
    is_decoy = candidates != candidates[:, :1]
    samples = [half[sampled[half]][:_MOST_TO_LEARN_FROM] for half in halves]
    known = signals[samples[0]].reshape(-1, signals.shape[2])
    # A signal that hardly varies, such as the sizes of equal categories, must not be blown up.
    centre, scale, products = known.mean(axis=0), known.std(axis=0) + 0.25, PolynomialFeatures(2).fit(known)

    def terms(some: np.ndarray) -> np.ndarray:
        return np.asarray(products.transform((some - centre) / scale))

    suspicion, of_decoys = np.empty(len(signals)), []
    for judged, shown, taught in zip(halves, samples, samples[::-1], strict=True):
        examples = terms(np.concatenate([signals[taught, 0], signals[taught][is_decoy[taught]]]))
        # The penalty shrinks with the catalog, or a small one could never be sure of anything.
        model = LogisticRegression(C=max(0.02, 10 / len(examples)), max_iter=500)
        model.fit(examples, np.arange(len(examples)) >= len(taught))
        for chunk in np.array_split(judged, 1 + len(judged) // _MOST_TO_LEARN_FROM):
            suspicion[chunk] = model.decision_function(terms(signals[chunk, 0]))
        of_decoys.append(model.decision_function(terms(signals[shown][is_decoy[shown]])))
    return suspicion, np.concatenate(of_decoys)

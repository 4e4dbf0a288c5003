"""Simulated labelers: each follows a rule that hybrid doesn't, and goes by hybrid where the rule is silent."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prodsim_core.methods.contract import Method
from prodsim_core.vectors.encoding import Encoding, Pairs


def brands(products: pd.DataFrame) -> np.ndarray:
    return pd.factorize(products["brand"].str.casefold().replace("", None))[0]


def price_bands(products: pd.DataFrame) -> np.ndarray:
    prices = products["price"].where(products["price"] > 0)
    return pd.qcut(prices, 4, labels=False, duplicates="drop").fillna(-1).to_numpy(dtype=np.int64)


# Each gives every product's group, or -1. A candidate from the anchor's group comes first.
RULES: dict[str, Callable[[pd.DataFrame], np.ndarray]] = {
    "brand first": brands,
    "price band first": price_bands,
}


def margins(method: Method, encoding: Encoding, triplets: np.ndarray) -> np.ndarray:
    """`triplets` is (anchors, positives, negatives) × triplets."""
    chosen, other = (method.score(Pairs(encoding, triplets[0], encoding, side)) for side in triplets[1:])
    return chosen - other


def accuracy(method: Method, encoding: Encoding, triplets: np.ndarray) -> float:
    return float(np.mean(margins(method, encoding, triplets) > 0))


def slipped(triplets: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
    return np.where(rng.random(triplets.shape[1]) < rate, triplets[[0, 2, 1]], triplets)


@dataclass(frozen=True)
class Labeler:
    hybrid: Method
    stored: Encoding
    groups: np.ndarray

    def label(self, rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Triplets among these rows, without slips. A candidate is a neighbour, in the anchor's group, or any."""
        anchors, vectors = rng.choice(rows, 2 * count), self.stored.parts["dense"]
        near = np.argsort(-vectors[anchors] @ vectors[rows].T, axis=1)[:, 1:31]
        neighbours = rows[near[np.arange(len(anchors)), rng.integers(near.shape[1], size=(2, len(anchors)))]]
        by_group = rows[np.argsort(self.groups[rows])]
        first, end = (
            np.searchsorted(self.groups[by_group], self.groups[anchors], side) for side in ("left", "right")
        )
        sources = [
            neighbours,
            by_group[rng.integers(first, end, neighbours.shape)],
            rng.choice(rows, neighbours.shape),
        ]
        triplets = np.vstack([anchors, np.choose(rng.integers(3, size=neighbours.shape), sources)])
        in_group = (self.groups[triplets[1:]] == self.groups[anchors]) & (self.groups[anchors] >= 0)
        verdicts = 2.0 * in_group[0] - 2.0 * in_group[1] + margins(self.hybrid, self.stored, triplets)
        ordered = np.where(verdicts > 0, triplets, triplets[[0, 2, 1]])
        return ordered[:, (verdicts != 0) & (triplets[1:] != anchors).all(axis=0)][:, :count]

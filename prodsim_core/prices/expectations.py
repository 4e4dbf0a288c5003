"""What each listing should cost, judged by the rest of the catalog: its own price is always left out.

These are the stages of an estimate: the ridge, then the nearest listings, then the correction. The nearest are found
by their words alone, as a catalog's variants have no place in its search.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from prodsim_core.catalog.schema import other_columns
from prodsim_core.features.bags import first_entries, most_similar, weighted_words
from prodsim_core.methods.network.inputs import Cells
from prodsim_core.prices.amounts import amount_gaps, fit_elasticity
from prodsim_core.prices.calibration import Correction
from prodsim_core.prices.ridges import FOLDS, RidgeInputs, Ridges
from prodsim_core.vectors.encoding import Matrix, unit_rows

_NEIGHBOURS = 12
_NARROWEST = 0.08
_PENALTY = 0.7
_MOST_FOR_RIDGE, _MOST_FOR_CORRECTION = 250_000, 15_000
# Beyond the sample, only the listings that surprise the ridge most are set beside their neighbours.
_SAMPLE, _SUSPECT_SHARE = 70_000, 0.04
_LETTERS_READ = 400
_ALIKE_BY = {"title": 1, "description": 0.4, "brand": 0.5, "category": 0.5}


@dataclass(frozen=True)
class Expectations:
    """Of the listings that were examined."""

    log_prices: np.ndarray
    spreads: np.ndarray
    """The usual error of each, as a mean of absolute log errors."""
    neighbours: np.ndarray
    """Products × the most similar others, weightiest first; -1 where there are fewer."""


class Peers:
    """The priced products, read once. `expect` can then be asked again as doubtful prices become known."""

    def __init__(self, products: pd.DataFrame, amounts: np.ndarray, trust: np.ndarray) -> None:
        """`trust` is the chance that each price is right."""
        self.log_prices = logs = np.log(products["price"].to_numpy())
        vectors = _word_vectors(products)  # First, while little else takes memory.
        self._order = np.random.default_rng(0).permutation(len(products))
        self._folds = np.argsort(self._order) % FOLDS
        self._recipe = RidgeInputs.of(products, logs).brief()
        self._reading = self._recipe.read(products, amounts)
        self._groups = [pd.factorize(products[name])[0] for name in ("brand", "category")]
        self._other_price = _other_price(products, logs)
        self.learn(trust)

        rest = self._order[_SAMPLE:]
        surprise = np.abs(logs - np.where(np.isnan(self._other_price), self._by_words, self._other_price))
        surprise /= _of_the_others(surprise.clip(max=1.5), self._groups[1]) + _NARROWEST
        suspects = rest[np.argsort(-surprise[rest])[: int(_SUSPECT_SHARE * len(products))]]
        self.examined = np.concatenate([self._order[:_SAMPLE], suspects])
        self.sampled = len(self.examined) - len(suspects)
        """So many of the first `examined` are a random sample."""
        self._neighbours, self._likeness = _nearest(vectors, self.examined)
        self._gaps = amount_gaps(amounts[self.examined, None], amounts[self._neighbours])

    def learn(self, trust: np.ndarray) -> None:
        rows = self._order[:_MOST_FOR_RIDGE]
        used = (trust[rows, None] * (self._folds[rows, None] != np.arange(FOLDS))).astype(np.float32)
        ridges = Ridges.fit(
            self._recipe, self._reading.take(rows), self.log_prices[rows], used, _PENALTY, views=1
        )
        self._by_words = ridges.features(self._reading, self._folds)[:, 0].copy()
        self._trust = trust

    def expect(self) -> Expectations:
        rows, near = self.examined, self._neighbours
        logs, by_words = self.log_prices[rows], self._by_words[rows]
        shares = self._likeness**4 * self._trust[near]
        elasticity = fit_elasticity(self._gaps, logs[:, None] - self.log_prices[near], shares)
        theirs = self.log_prices[near] + self._gaps @ elasticity - by_words[:, None]
        mass = shares.sum(axis=1) + 1e-9
        mean, median = (shares * theirs).sum(axis=1) / mass, _weighted_median(theirs, shares)
        surprises, other = (self.log_prices - self._by_words).clip(-1.5, 1.5), self._other_price[rows]
        signals = [
            *(by_words, mean, median, theirs[:, 0] * (shares[:, 0] > 0), np.log(mass + 1e-3)),
            *(self._likeness[:, 0], (shares * np.abs(theirs - mean[:, None])).sum(axis=1) / mass),
            *((shares * each[near]).sum(axis=1) / (mass + 0.02) for each in (surprises, np.abs(surprises))),
            *(np.abs(self._gaps[:, 0]).sum(axis=1), np.isnan(other)),
            *(_of_the_others(np.abs(surprises), codes)[rows] for codes in self._groups),
            *(np.log(np.bincount(codes)[codes[rows]]) for codes in self._groups),
        ]
        table = np.column_stack(signals)
        start = np.where(np.isnan(other), by_words + 0.6 * median * mass / (mass + 0.3), other)
        trust = self._trust[rows[:_MOST_FOR_CORRECTION]]
        learnt = np.flatnonzero(trust >= trust.max() / 2)
        moved, spreads = Correction.fit(table[learnt], (logs - start)[learnt].clip(-1.5, 1.5))[0].expect(
            table
        )
        return Expectations(start + moved, spreads.clip(min=_NARROWEST), near)


def _word_vectors(products: pd.DataFrame) -> Matrix:
    blocks = []
    for name, weight in _ALIKE_BY.items():
        cells = Cells(products)
        words = cells.values(name) if name in ("brand", "category") else cells.spelt(name, _LETTERS_READ)
        blocks.append(weight * weighted_words(words))
    return unit_rows(csr_array(hstack(blocks, format="csr")))


def _nearest(vectors: Matrix, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of `rows`, the products with the most words in common, and how alike they are."""
    found = [
        first_entries(similar, _NEIGHBOURS) for similar in most_similar(vectors, _NEIGHBOURS, 10_000, rows)
    ]
    neighbours, likeness = map(np.concatenate, zip(*found, strict=True))
    return neighbours, likeness


def _other_price(products: pd.DataFrame, log_prices: np.ndarray) -> np.ndarray:
    """A column such as a list price or a cost, moved to the price's level, or NaN. A copy would repeat a slip."""
    for name in products[other_columns(products)].select_dtypes("number"):
        other = np.log(products[name].where(products[name] > 0).to_numpy(dtype=float))
        gaps = (log_prices - other)[np.isfinite(other)]
        if len(gaps) > len(other) / 4:
            spread = np.mean(np.abs(gaps - np.median(gaps)).clip(max=1))
            if 0.03 < spread < 0.5 * np.mean(np.abs(log_prices - np.median(log_prices)).clip(max=1)):
                return np.asarray(other + np.median(gaps))
    return np.full(len(products), np.nan)


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = np.argsort(values, axis=1)
    below = np.cumsum(np.take_along_axis(weights, order, axis=1), axis=1)
    middle = np.take_along_axis(order, (below >= below[:, -1:] / 2).argmax(axis=1)[:, None], axis=1)
    return np.take_along_axis(values, middle, axis=1)[:, 0] * (below[:, -1] > 0)


def _of_the_others(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The mean in each one's group. It is taken from the other half, as leaving out one alone gives that one away."""
    cells = 2 * codes + np.arange(len(codes)) % 2
    sums, counts = (np.bincount(cells, each, cells.max() + 2) for each in (values, None))
    return (sums[cells ^ 1] + 2 * values.mean()) / (counts[cells ^ 1] + 2)

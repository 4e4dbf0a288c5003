"""What each listing should cost, judged by the rest of the catalog: its own price is always left out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack
from sklearn.ensemble import HistGradientBoostingRegressor

from prodsim_core.catalog.schema import CATEGORY_LEVELS, other_columns
from prodsim_core.features.algebra import ridge
from prodsim_core.features.bags import first_entries, most_similar, weighted_words
from prodsim_core.features.reading import Reader
from prodsim_core.features.tokens import Tokens
from prodsim_core.prices.amounts import amount_gaps, fit_elasticity, log_amounts
from prodsim_core.vectors.encoding import Matrix, unit_rows

_NEIGHBOURS, _FOLDS, _TREE_FOLDS = 12, 10, 3
_MOST_FOR_TREES = 60_000
_NARROWEST = 0.08
_MOST_LABELS = 12


@dataclass(frozen=True)
class Expectations:
    log_prices: np.ndarray
    spreads: np.ndarray
    """The usual error of each, as a mean of absolute log errors."""
    neighbours: np.ndarray
    """Products × the most similar others, weightiest first; -1 where there are fewer."""


class Peers:
    """The priced products, read once. `expect` can then be asked again as doubtful prices become known."""

    def __init__(self, products: pd.DataFrame, columns: Mapping[str, str]) -> None:
        self.log_prices = np.log(products["price"].to_numpy())
        self.amounts = log_amounts(Reader.fit(products, columns).read(products))
        titles = Tokens.words_of(products["title"].tolist())
        words, brands, categories = (
            weighted_words(titles),
            _values(products["brand"]),
            _values(products["category"]),
        )
        described = weighted_words(Tokens.words_of(products["description"].str[:400].tolist()), 6)
        alike = unit_rows(
            csr_array(hstack([words, 0.5 * brands, 0.5 * categories, 0.4 * described], format="csr"))
        )
        found = [
            first_entries(similar, _NEIGHBOURS) for _, similar in most_similar(alike, _NEIGHBOURS, 20_000)
        ]
        self.neighbours, self.likeness = map(np.concatenate, zip(*found, strict=True))
        self.gaps = amount_gaps(self.amounts[:, None], self.amounts[self.neighbours])

        others = [name for name in other_columns(products) if products[name].nunique() <= _MOST_LABELS]
        labels = [0.5 * _values(products[name]) for name in (*CATEGORY_LEVELS[:2], *others)]
        sizes = np.nan_to_num(
            self.amounts - np.ma.median(np.ma.masked_invalid(self.amounts), axis=0).filled(0)
        )
        blocks = [words, 0.7 * weighted_words(titles, 4), 0.8 * described, brands, 0.7 * categories, *labels]
        blocks += [
            0.5 * _values(products["brand"] + "|" + products["category"]),
            csr_array(0.5 * sizes.clip(-4, 4)),
        ]
        self.design = csr_array(hstack(blocks, format="csr", dtype=np.float32))
        self.groups = [pd.factorize(products[name])[0] for name in ("brand", "category")]
        self.other_prices = _other_prices(products, self.log_prices)

    def expect(self, trust: np.ndarray) -> Expectations:
        """`trust` is the chance that each price is right."""
        logs, everyone = self.log_prices, np.arange(len(trust))
        order = np.random.default_rng(0).permutation(len(trust))
        centre = np.median(logs)
        used = (trust[:, None] * (order[:, None] % _FOLDS != np.arange(_FOLDS))).astype(np.float32)
        weights = ridge(self.design, (logs - centre)[:, None], 0.6, 40, 3e-3, used)
        by_words = centre + (self.design @ weights)[everyone, order % _FOLDS]

        shares = self.likeness**4 * trust[self.neighbours]
        elasticity = fit_elasticity(self.gaps, logs[:, None] - logs[self.neighbours], shares)
        theirs = logs[self.neighbours] + self.gaps @ elasticity - by_words[:, None]
        mass = shares.sum(axis=1) + 1e-9
        mean = (shares * theirs).sum(axis=1) / mass
        surprises = (logs - by_words).clip(-1.5, 1.5)
        signals = [
            *(
                by_words,
                mean,
                _weighted_median(theirs, shares),
                theirs[:, 0] * (shares[:, 0] > 0),
                np.log(mass),
            ),
            *(self.likeness[:, 0], (shares * np.abs(theirs - mean[:, None])).sum(axis=1) / mass),
            *(
                (shares * each[self.neighbours]).sum(axis=1) / (mass + 0.02)
                for each in (surprises, np.abs(surprises))
            ),
            np.abs(self.gaps[:, 0]).sum(axis=1),
            *(_of_the_others(np.abs(surprises), codes) for codes in self.groups),
            *(np.bincount(codes)[codes] for codes in self.groups),
            *(other - by_words for other in self.other_prices),
        ]
        table = np.column_stack(signals)
        start = by_words + signals[2] * mass / (mass + 0.3) * 0.6
        for other in self.other_prices[:1]:
            start = np.where(np.isnan(other), start, other)
        expected = start + _by_trees(
            table, logs - start, trust / np.maximum(np.abs(logs - start), 0.4), order
        )
        errors = np.abs(logs - expected).clip(0.02, 2.5)
        return Expectations(
            expected, _by_trees(table, errors, trust, order, "gamma").clip(min=_NARROWEST), self.neighbours
        )


def _values(column: pd.Series) -> Matrix:
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    return csr_array(((column != "").to_numpy(np.float32), codes, np.arange(len(codes) + 1)))


def _other_prices(products: pd.DataFrame, log_prices: np.ndarray) -> list[np.ndarray]:
    """Columns such as a list price or a cost, moved to the price's level. A mere copy would repeat a slip."""
    found = []
    for name in products[other_columns(products)].select_dtypes("number"):
        other = np.log(products[name].where(products[name] > 0).to_numpy(dtype=float))
        gaps = (log_prices - other)[np.isfinite(other)]
        if len(gaps) > len(other) / 4:
            spread = np.mean(np.abs(gaps - np.median(gaps)).clip(max=1))
            if 0.03 < spread < 0.5 * np.mean(np.abs(log_prices - np.median(log_prices)).clip(max=1)):
                found.append(other + np.median(gaps))
    return found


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


def _by_trees(
    table: np.ndarray,
    answers: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    loss: Any = "squared_error",
) -> np.ndarray:
    predicted = np.empty(len(answers))
    for fold in range(_TREE_FOLDS):
        own = order % _TREE_FOLDS == fold
        taught = ~own & (order < _MOST_FOR_TREES)
        trees = HistGradientBoostingRegressor(
            loss=loss,
            max_iter=60,
            max_leaf_nodes=8,
            min_samples_leaf=60,
            early_stopping=False,
            random_state=0,
        )
        predicted[own] = trees.fit(table[taught], answers[taught], weights[taught] + 1e-6).predict(table[own])
    return predicted

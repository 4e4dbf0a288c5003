"""The priced listings nearest to a product, and the price that they suggest."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.search.filters import Selection
from prodsim_core.search.index import place_in_run

COMPARABLES = 20
_MANY_RELISTINGS = 19
_ANY_PRICE = (1e-9, 1e300)
# A comparable's price counts as at most this many times, or this small a part of, their median.
_FURTHEST = np.log(8)


def comparing_method(build: Build) -> str:
    return min(build.methods, key=lambda name: build.entry(name).pricing_rank)


@dataclass(frozen=True)
class Comparables:
    """Each array is products × places, nearest first; `rows` is -1 in an empty place."""

    rows: np.ndarray
    scores: np.ndarray
    log_prices: np.ndarray
    same_brand: np.ndarray
    same_category: np.ndarray

    @property
    def found(self) -> np.ndarray:
        return (self.rows >= 0).sum(axis=1)

    def take(self, which: np.ndarray | slice) -> Self:
        return type(self)(**{name: array[which] for name, array in vars(self).items()})

    def weights(self, emphasis: np.ndarray) -> np.ndarray:
        """Shares that add up to 1. `emphasis` is on the score, the place, the brand and the category."""
        places = np.broadcast_to(-np.log1p(np.arange(COMPARABLES)), self.rows.shape)
        merits = np.stack(
            [self.scores - self.scores[:, :1], places, self.same_brand, self.same_category], axis=2
        )
        weights = np.exp(merits @ emphasis) * (self.rows >= 0)
        return weights / weights.sum(axis=1, keepdims=True).clip(min=1e-30)

    def log_estimate(self, emphasis: np.ndarray) -> np.ndarray:
        return (self.weights(emphasis) * self.log_prices).sum(axis=1)

    def features(self, emphasis: np.ndarray) -> np.ndarray:
        """The first column is the log estimate; the others say how far it can be trusted."""
        weights, estimate = self.weights(emphasis), self.log_estimate(emphasis)
        variance = (weights * (self.log_prices - estimate[:, None]) ** 2).sum(axis=1)
        shares = [(weights * same).sum(axis=1) for same in (self.same_brand, self.same_category)]
        return np.column_stack(
            [estimate, np.sqrt(variance), self.scores[:, 0], self.scores.mean(axis=1), *shares]
        )


@dataclass(frozen=True)
class PricedNeighbours:
    """Priced neighbours, before the product's own relistings are kept or left out."""

    build: Build
    products: pd.DataFrame
    own_rows: np.ndarray
    query_rows: np.ndarray
    rows: np.ndarray
    scores: np.ndarray

    @classmethod
    def search(cls, build: Build, products: pd.DataFrame, own_rows: np.ndarray) -> Self:
        """`own_rows` is -1 for a product that is not listed. The products' own prices are never read."""
        searcher, facets = build.searcher(comparing_method(build)), build.facets
        method = searcher.method
        queries = method.as_queries(method.encode(products.assign(price=np.nan).reset_index(drop=True)))
        groups = np.where(own_rows >= 0, facets.title_group[own_rows], -1)
        relistings = np.where(groups >= 0, np.bincount(facets.title_group)[groups] - 1, 0)
        found = []

        def add(asked: np.ndarray, k: int, prices: np.ndarray) -> None:
            priced = Selection(replace(facets, price=prices), None, None, _ANY_PRICE)
            hits = searcher.search(
                queries.take(asked), own_rows[asked], k, None if priced.mask.all() else priced
            )
            found.append((asked[hits.query_rows], hits.rows, hits.scores))

        add(np.arange(len(products)), COMPARABLES + min(relistings.max(), _MANY_RELISTINGS), facets.price)
        # Many relistings would crowd out everything else, so their products look again without them.
        for group in np.unique(groups[relistings > _MANY_RELISTINGS]):
            add(
                np.flatnonzero(groups == group),
                COMPARABLES,
                np.where(facets.title_group == group, 0, facets.price),
            )
        query_rows, rows, scores = map(np.concatenate, zip(*found, strict=True))
        _, firsts = np.unique(query_rows * len(build) + rows, return_index=True)
        order = firsts[np.lexsort((-scores[firsts], query_rows[firsts]))]
        return cls(build, products, own_rows, query_rows[order], rows[order], scores[order])

    def comparables(self, with_relistings: bool) -> Comparables:
        facets = self.build.facets
        own = self.own_rows[self.query_rows]
        kept = with_relistings | (own < 0) | (facets.title_group[self.rows] != facets.title_group[own])
        kept = np.flatnonzero(kept)
        places = place_in_run(self.query_rows[kept])
        kept, places = kept[places < COMPARABLES], places[places < COMPARABLES]
        rows = np.full((len(self.products), COMPARABLES), -1)
        scores = np.zeros(rows.shape)
        rows[self.query_rows[kept], places] = self.rows[kept]
        scores[self.query_rows[kept], places] = self.scores[kept]
        logs = np.ma.masked_array(np.log1p(np.where(rows >= 0, facets.price[rows], 0)), rows < 0)
        median = np.ma.median(logs, axis=1).filled(0)[:, None]

        def same(column: str, codes: np.ndarray, names: list[str]) -> np.ndarray:
            listed, places = np.unique(codes[rows], return_inverse=True)
            theirs = np.array([names[code].casefold() for code in listed], dtype=object)[places]
            ours = np.array([text.casefold() for text in self.products[column].tolist()], dtype=object)[
                :, None
            ]
            return (theirs == ours) & (ours != "") & (rows >= 0)

        return Comparables(
            rows,
            scores,
            logs.filled(0).clip(median - _FURTHEST, median + _FURTHEST),
            same("brand", facets.brand, facets.brands),
            same("category", facets.category, facets.categories),
        )

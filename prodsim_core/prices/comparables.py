"""The priced listings nearest to a product, and the price that they suggest."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.features.text import words
from prodsim_core.indexes.facets import Facets
from prodsim_core.indexes.filters import Selection
from prodsim_core.indexes.index import Candidates, place_in_run
from prodsim_core.prices.amounts import amount_gaps, listed_amounts
from prodsim_core.prices.ridges import folds_of
from prodsim_core.prices.word_effects import WordEffects

COMPARABLES = 20
_MANY_RELISTINGS = 19
_BEYOND_OTHER_KINDS = 300
_FEWEST_IN_A_CATEGORY, _BEYOND_ITS_CATEGORY = 5, 3
_LEADING, _LEAST_SHARE = 7, 0.5
_SURE_TWIN, _REMOTE = 0.93, 0.45
# Listings whose words set their prices further apart than this, on a log scale, are things of two kinds.
_SAME_KIND, _AKIN = 0.5, 0.75
_CLEAR_LEAD = 0.05
_USUAL_MISFIT, _BY_MISFIT = 5, 0.15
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
    gaps: np.ndarray
    """Products × places × how much more the product sells, as `amount_gaps` gives it."""
    unclipped: np.ndarray
    """`log_prices` before the furthest were drawn towards the median."""

    @property
    def found(self) -> np.ndarray:
        return (self.rows >= 0).sum(axis=1)

    def take(self, which: np.ndarray | slice) -> Self:
        return type(self)(**{name: array[which] for name, array in vars(self).items()})

    def scaled(self, elasticity: np.ndarray) -> Self:
        """With the prices that they would have in the product's size."""
        both = np.log1p(np.expm1([self.log_prices, self.unclipped]) * np.exp(self.gaps @ elasticity))
        return replace(self, log_prices=both[0], unclipped=both[1])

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
    def search(cls, build: Build, effects: WordEffects, products: pd.DataFrame, own_rows: np.ndarray) -> Self:
        """`own_rows` is -1 for a product that is not listed. The products' own prices are never read.

        A listing of another kind counts as further away, and a product that is crowded by such looks further.
        """
        searcher, facets = build.searcher(comparing_method(build)), build.facets
        method = searcher.method
        queries = method.as_queries(method.encode(products.assign(price=np.nan).reset_index(drop=True)))
        groups = np.where(own_rows >= 0, facets.title_group[own_rows], -1)
        relistings = np.where(groups >= 0, np.bincount(facets.title_group)[groups] - 1, 0)

        folds = folds_of(build.title_hashes, own_rows)

        def look(asked: np.ndarray, k: int, prices: np.ndarray) -> pd.DataFrame:
            priced = Selection(replace(facets, price=prices), None, None, _ANY_PRICE)
            hits = searcher.search(
                queries.take(asked), own_rows[asked], k, None if priced.mask.all() else priced
            )
            (rows, places), query = np.unique(hits.rows, return_inverse=True), asked[hits.query_rows]
            titles = products["title"].take(asked), build.column("title").take(rows)
            pairs = Candidates(hits.query_rows, places)
            gaps = effects.gaps(build.reader, *titles, pairs, folds[asked])
            second = np.roll(hits.scores * (hits.ranks == 2), -1)
            # Accessories come in crowds. A nearest that stands alone is the product, however it is worded.
            gaps *= (hits.ranks > 1) | (hits.scores - second < _CLEAR_LEAD)
            misfit = effects.misfit(build.reader, titles[0], pairs, build.column("category").take(rows))
            misfit *= (products["category"] == "").to_numpy()[query]
            kinship = np.exp(-(gaps - _SAME_KIND).clip(0) - _BY_MISFIT * (misfit - _USUAL_MISFIT).clip(0))
            return pd.DataFrame(
                {"query": query, "row": hits.rows, "score": hits.scores * kinship, "kinship": kinship}
            )

        k = COMPARABLES + _MANY_RELISTINGS
        found = [look(np.arange(len(products)), k, facets.price)]
        # Many relistings would crowd out everything else, so their products look again without them.
        for group in np.unique(groups[relistings > _MANY_RELISTINGS]):
            others = np.where(facets.title_group == group, 0, facets.price)
            found.append(look(np.flatnonzero(groups == group), COMPARABLES, others))
        near = pd.concat(found, ignore_index=True)

        usual = (
            some.groupby("query")["kinship"].median() for some in (near, near.groupby("query").head(_LEADING))
        )
        crowded = np.union1d(*(kinship.index[kinship < _AKIN] for kinship in usual)).astype(np.int64)
        near = pd.concat([near, look(crowded, _BEYOND_OTHER_KINDS, facets.price)], ignore_index=True)
        near = near.sort_values("score", ascending=False, kind="stable").drop_duplicates(["query", "row"])
        akin = near["kinship"] >= _AKIN
        # The wider search also finds things that merely share a word.
        akin &= near["score"] >= _LEAST_SHARE * near["score"].where(akin).groupby(near["query"]).transform(
            "max"
        )
        near = near[akin | ~near["query"].isin(np.intersect1d(crowded, near["query"][akin]))]
        for code, asked in _astray(build.facets, products, near.groupby("query").head(k)).items():
            within = look(asked, k, np.where(facets.category == code, facets.price, 0))
            near = pd.concat([near[~near["query"].isin(asked)], within])
        near = near[_are_real(build, products, near)]
        near = near.sort_values(["query", "score", "row"], ascending=[True, False, True])
        return cls(
            build,
            products,
            own_rows,
            near["query"].to_numpy(),
            near["row"].to_numpy(),
            near["score"].to_numpy(),
        )

    def _nearest(self, with_relistings: bool) -> tuple[np.ndarray, np.ndarray]:
        """Which of the neighbours count, and their places."""
        groups, own = self.build.facets.title_group, self.own_rows[self.query_rows]
        kept = np.flatnonzero(with_relistings | (own < 0) | (groups[self.rows] != groups[own]))
        places = place_in_run(self.query_rows[kept])
        return kept[places < COMPARABLES], places[places < COMPARABLES]

    def comparables(self, with_relistings: bool, amounts: np.ndarray) -> Comparables:
        """`amounts` are the products' `log_amounts`."""
        facets, (kept, places) = self.build.facets, self._nearest(with_relistings)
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

        gaps = amount_gaps(amounts[:, None], listed_amounts(self.build, rows))
        return Comparables(
            rows,
            scores,
            logs.filled(0).clip(median - _FURTHEST, median + _FURTHEST),
            same("brand", facets.brand, facets.brands),
            same("category", facets.category, facets.categories),
            gaps,
            logs.filled(0),
        )


def _are_real(build: Build, products: pd.DataFrame, near: pd.DataFrame) -> np.ndarray:
    """A real comparable shares a word or the category with the product, or is spelt nearly the same."""
    real = build.facets.category[near["row"]] == _category_codes(build.facets, products)[near["query"]]
    real |= near["score"].to_numpy() >= (build.entry(comparing_method(build)).same_product_score or np.inf)
    titles = products["title"].take(near["query"][~real]), build.column("title").take(near["row"][~real])
    real[~real] = [not _words(ours).isdisjoint(_words(theirs)) for ours, theirs in zip(*titles, strict=True)]
    return np.asarray(real)


@lru_cache(maxsize=100_000)
def _words(title: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in words(title) if not word.isdigit())


def _category_codes(facets: Facets, products: pd.DataFrame) -> np.ndarray:
    """-1 without a category of the catalog's."""
    return pd.Index(facets.categories).get_indexer(products["category"].mask(products["category"] == ""))


def _astray(facets: Facets, products: pd.DataFrame, near: pd.DataFrame) -> dict[int, np.ndarray]:
    """By category, the products whose nearest titles are filed elsewhere, and are remote or priced far off."""
    own = _category_codes(facets, products)
    near = near.assign(
        price=facets.price[near["row"]], inside=facets.category[near["row"]] == own[near["query"]]
    )
    seen = near.groupby("query").agg(
        price=("price", "median"), inside=("inside", "mean"), best=("score", "max")
    )
    seen = seen.assign(code=own[seen.index]).query("inside < 0.5 and code >= 0")
    rows = np.flatnonzero(np.isin(facets.category, seen["code"]) & (facets.price > 0))
    usual = pd.Series(facets.price[rows]).groupby(facets.category[rows])
    low, high, size = (
        seen["code"].map(each) for each in (usual.quantile(0.25), usual.quantile(0.75), usual.size())
    )
    far = (seen["price"] < low / _BEYOND_ITS_CATEGORY) | (seen["price"] > high * _BEYOND_ITS_CATEGORY)
    remote = (seen["inside"] == 0) & (seen["best"] < _REMOTE) & (size > 1)
    astray = seen[remote | (far & (size >= _FEWEST_IN_A_CATEGORY) & (seen["best"] < _SURE_TWIN))]
    return {int(code): asked.to_numpy() for code, asked in astray.groupby("code").groups.items()}

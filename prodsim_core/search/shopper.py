"""Ranking for a shopper's few words: every word counts, and the thing asked for beats its accessories."""

import itertools
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.sparse import csr_array

from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.features.accessories import ACCESSORY_WORDS, BUNDLING_WORDS
from prodsim_core.features.algebra import idf
from prodsim_core.features.terms import UNIT, spellings, term_of
from prodsim_core.features.word_lists import entries, word_list
from prodsim_core.search.facets import Facets
from prodsim_core.search.keywords import IN_TITLE, Keywords, values_at
from prodsim_core.search.wording import Synonyms, Word, Wording, understand
from prodsim_core.vectors.encoding import unit_rows

_ASIDE = [*entries(word_list("words")["markers"]["aside"]), "in", "includes", "including"]
_ALWAYS_SHORT, _NEVER_SHORT, _SHORT_SHARE = 4, 9, 0.7
_POOL, _FEEDBACK, _WIDTH = 200, 10, 32
# A product must have this share of the query's weight, or it only happens to share a word with it.
_LEAST_SHARE = 0.2
_BEST_SCORE = 0.97


class SearchWeights(BaseModel, frozen=True):
    """Saved with each build. `tune` can fit them to ratings."""

    signals: dict[str, float] = {
        "Words found": 1.0,
        "Every word found": 0.05,
        "Word order": 0.2,
        "Spelt as typed": 0.15,
        "Opens the title": 0.05,
        "Names the thing": 0.03,
        "Only said in passing": -0.08,
        "An accessory": -0.25,
        "Filed as the thing": 0.3,
        "Filed as an accessory": -0.25,
        "Little else in the title": 0.45,
        "Like the best matches": 0.15,
    }
    seen: list[str] = []
    """The queries that they were fitted to, on which they must not be tested."""


@dataclass(frozen=True)
class Found:
    """The candidates for one query, best first."""

    wording: Wording
    rows: np.ndarray
    scores: np.ndarray
    signals: pd.DataFrame
    shares: np.ndarray
    """Candidates × words: each word's part of "Words found"."""
    best: int
    """The row of the best match in the whole catalog, whatever the filter; -1 if nothing matches."""
    lowest: float
    """The lowest score among the best matches in the whole catalog."""


@dataclass(frozen=True)
class ShopperSearch:
    keywords: Keywords
    facets: Facets
    weights: SearchWeights

    def suits(self, text: str) -> bool:
        """Whether it is a shopper's query, and not a pasted title."""
        typed = len(text.split())
        length = len(spellings(text))
        return length > 0 and (
            (typed <= _ALWAYS_SHORT and length <= 2 * _ALWAYS_SHORT)
            or (typed <= _NEVER_SHORT and length <= _SHORT_SHARE * self.keywords.usual_length)
        )

    def search(self, text: str, k: int, allowed: np.ndarray | None = None, synonyms: Synonyms = ()) -> Found:
        wording = understand(self.keywords, text, synonyms)
        holdings = [self._holding(word) for word in wording.words]
        importance = np.array(
            [
                self._importance(word, len(rows))
                for word, (rows, _) in zip(wording.words, holdings, strict=True)
            ]
        )
        importance /= importance.sum()
        shares = np.zeros(len(self.keywords), dtype=np.float32)
        for (rows, strengths), weight in zip(holdings, importance.tolist(), strict=True):
            shares[rows] += strengths * np.float32(weight / IN_TITLE)
        named = {terms[-1] for word in wording.words[-1:] for terms in word.readings}
        leaning = np.array(
            [0.1 * (not named.isdisjoint(things)) - 0.1 * accessories for things, accessories in self._kinds]
        )
        matching = np.flatnonzero(shares >= min(_LEAST_SHARE, 0.3 * importance.max()))
        merits = shares[matching] - self.keywords.lengths[matching] * np.float32(
            0.05 / self.keywords.usual_length
        )
        merits += leaning.astype(np.float32)[self.facets.category[matching]]
        # The best of the whole catalog always take part, so that no score depends on the filter or on k.
        wanted = leading = _best(matching, merits, _POOL)
        if allowed is not None or k > _POOL:
            kept = slice(None) if allowed is None else allowed[matching]
            wanted = _best(matching[kept], merits[kept], max(k, _POOL))
        rows = np.union1d(leading, wanted)
        has = np.column_stack([values_at(*holding, rows) for holding in holdings]) / IN_TITLE

        titles = self.keywords.titles(rows, _WIDTH) if len(rows) else np.empty((0, _WIDTH), dtype=np.int32)
        signals = self._signals(wording.words, importance, has, titles, self.facets.category[rows])
        so_far = signals @ pd.Series(self.weights.signals)[signals.columns]
        signals["Like the best matches"] = self._likeness(
            titles, np.where(np.isin(rows, leading), so_far, -np.inf)
        )
        scores = self.weighted(signals).sum(axis=1).to_numpy(dtype=float).clip(min=0.01)
        scores[self._is_the_title(wording.words, titles)] = 0.98 if wording.corrected else 1
        order = np.flatnonzero(np.isin(rows, wanted))
        order = order[np.argsort(-scores[order], kind="stable")]
        overall = np.where(np.isin(rows, leading), scores, np.nan)
        best, lowest = (
            (int(rows[np.nanargmax(overall)]), float(np.nanmin(overall))) if len(rows) else (-1, 0.0)
        )
        shares = (has * importance)[order]
        return Found(
            wording, rows[order], scores[order].astype(np.float32), signals.iloc[order], shares, best, lowest
        )

    def weighted(self, signals: pd.DataFrame) -> pd.DataFrame:
        """What each signal adds to each score."""
        weights = np.array([self.weights.signals[name] for name in signals])
        return signals * (_BEST_SCORE * weights / weights[weights > 0].sum())

    def _holding(self, word: Word) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have the word, ascending, and how much it counts in each."""
        found = []
        for (first, *others), weight in word.readings.items():
            rows, strengths = self.keywords.holding(first)
            for term in others:
                strengths = np.minimum(strengths, values_at(*self.keywords.holding(term), rows))
            found.append((rows, strengths * np.float32(weight)))
        if len(found) == 1:
            return found[0]
        best = np.zeros(len(self.keywords), dtype=np.float32)
        for rows, strengths in found:
            best[rows] = np.maximum(best[rows], strengths)
        return np.flatnonzero(best), best[best > 0]

    def _importance(self, word: Word, holders: int) -> float:
        rarity = float(idf(np.array(holders + 1), len(self.keywords) + 2))
        return rarity * (0.3 if word.spelling in _ASIDE or not holders else 1)

    def _signals(
        self,
        words: list[Word],
        importance: np.ndarray,
        has: np.ndarray,
        titles: np.ndarray,
        categories: np.ndarray,
    ) -> pd.DataFrame:
        terms = np.where(titles >= 0, self.keywords.terms[titles], -1)
        # Candidates × places × words.
        at = np.stack(
            [np.isin(terms, [term for each in word.readings for term in each]) for word in words], axis=2
        )
        matched, filled = at.any(axis=2), titles >= 0
        aside = np.maximum.accumulate(
            self._is_aside[titles] & filled & ~matched & (np.arange(_WIDTH) > 0), axis=1
        )
        bundled = np.maximum.accumulate(self._is_bundling[titles] & filled, axis=1)
        main = filled & ~aside
        in_main = np.asarray((at & main[:, :, None]).any(axis=1))

        named = [place for place, word in enumerate(words) if word.spelling[0] != UNIT]
        order = np.zeros(len(titles))
        skippable = self._is_unit[titles] & filled
        for one, other in itertools.pairwise(named):
            following = at[:, 1:-1, other] | (skippable[:, 1:-1] & at[:, 2:, other])
            order += (at[:, :-2, one] & following).any(axis=1) / (len(named) - 1)
        head = next(
            (place for place in named[::-1] if words[place].spelling[0].isalpha()), named[-1] if named else 0
        )
        worded = main & self._is_word[titles]
        ends_phrase = (at[:, :, head] & main & ~np.roll(worded & ~matched, -1, axis=1)).any(axis=1)
        spelt = (
            self.keywords.words["spelling"].array.take(titles.ravel()).isin([word.spelling for word in words])
        )
        asks_for_accessory = any(term_of(word.spelling) in self._accessory_terms for word in words)
        # "iPhone 7 case" and "Case for iPhone 7" name the thing asked for only to say what they go with.
        marks, places = self._is_accessory[titles] & filled & ~bundled, np.arange(_WIDTH)
        last_match = (matched * places).max(axis=1, initial=0)[:, None]
        accessory = (marks & (places > last_match) & main).any(axis=1) | (
            marks.any(axis=1) & ~in_main[:, head]
        )
        meant = {terms[-1] for terms in words[head].readings}
        filed_as_it = np.array(
            [not meant.isdisjoint(self._kinds[code][0]) for code in categories], dtype=bool
        )
        filed_as_accessory = (
            np.array([self._kinds[code][1] for code in categories], dtype=bool) & ~filed_as_it
        )
        signals = {
            "Words found": has @ importance,
            "Every word found": (has[:, [bool(word.readings) for word in words]] > 0.5).all(axis=1),
            "Word order": order,
            "Spelt as typed": np.minimum(
                (np.asarray(spelt).reshape(titles.shape) & filled).sum(axis=1) / len(words), 1
            ),
            "Opens the title": at[:, 0].any(axis=1),
            "Names the thing": ends_phrase,
            "Only said in passing": (at.any(axis=1) & ~in_main) @ importance,
            "An accessory": accessory & (not asks_for_accessory),
            "Filed as the thing": filed_as_it,
            "Filed as an accessory": filed_as_accessory & (not asks_for_accessory),
            "Little else in the title": np.sqrt(matched.sum(axis=1) / np.maximum(filled.sum(axis=1), 1)),
        }
        return pd.DataFrame(signals, dtype=float)

    def _likeness(self, titles: np.ndarray, merits: np.ndarray) -> np.ndarray:
        """To the best few, each without itself: what a query means shows in what its best matches share."""
        rows, places = np.nonzero(titles >= 0)
        distinct, columns = np.unique(self.keywords.terms[titles[rows, places]], return_inverse=True)
        rarity = idf(self.keywords.holders[distinct], len(self.keywords) + 1)
        vectors = unit_rows(csr_array((rarity[columns], (rows, columns)), (len(titles), len(distinct))))
        votes = np.exp(8 * (merits - merits.max(initial=-1e9)))
        votes[np.argsort(-merits, kind="stable")[_FEEDBACK * 3 :]] = 0
        likeness = vectors @ (votes @ vectors) / max(votes.sum(), 1e-9)
        return np.asarray(likeness.clip(0, 1))

    def _is_the_title(self, words: list[Word], titles: np.ndarray) -> np.ndarray:
        typed = " ".join(word.spelling for word in words).split()
        same = (titles >= 0).sum(axis=1) == len(typed)
        if same.any():
            written = self.keywords.words["spelling"].array.take(titles[same, : len(typed)].ravel())
            same[same] = (np.asarray(written, dtype=object).reshape(-1, len(typed)) == typed).all(axis=1)
        return np.asarray(same)

    def _among(self, listed: list[str]) -> np.ndarray:
        return self.keywords.words["spelling"].isin(listed).to_numpy()

    @cached_property
    def _kinds(self) -> list[tuple[set[int], bool]]:
        """For each category, the things that it names ("Cases, Covers & Skins"), and if all are accessories."""
        kinds = []
        for path in self.facets.categories:
            names = (
                spellings(name) for name in re.split(r"[,&/]| and ", path.rpartition(CATEGORY_SEPARATOR)[2])
            )
            things = {term_of(name[-1]) for name in names if name}
            numbers = {self.keywords.numbers.get(thing, -1) for thing in things}
            kinds.append((numbers, bool(things) and things <= self._accessory_terms))
        return kinds

    @cached_property
    def _accessory_terms(self) -> set[str]:
        return set(map(term_of, ACCESSORY_WORDS))

    @cached_property
    def _is_aside(self) -> np.ndarray:
        return self._among(_ASIDE)

    @cached_property
    def _is_bundling(self) -> np.ndarray:
        return self._among(BUNDLING_WORDS)

    @cached_property
    def _is_accessory(self) -> np.ndarray:
        return self._among(ACCESSORY_WORDS)

    @cached_property
    def _is_unit(self) -> np.ndarray:
        return self.keywords.words["spelling"].str.startswith(UNIT).to_numpy()

    @cached_property
    def _is_word(self) -> np.ndarray:
        return self.keywords.words["spelling"].str.isalpha().to_numpy()


def _best(rows: np.ndarray, merits: np.ndarray, count: int) -> np.ndarray:
    if len(rows) <= count:
        return rows
    last = np.partition(merits, -count)[-count]
    return np.r_[rows[merits > last], rows[merits == last]][:count]

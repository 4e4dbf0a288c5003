"""Ranking for a shopper's few words: every word counts, and the thing asked for beats its accessories."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from pydantic import BaseModel, field_validator

from prodsim_core.features.algebra import idf
from prodsim_core.indexes.facets import Facets
from prodsim_core.indexes.keywords import IN_TITLE, Keywords
from prodsim_core.search.aisles import Aisles
from prodsim_core.search.query_words import Synonyms, Word, Wording, typed_words, understand
from prodsim_core.vectors.postings import Holding

_ALWAYS_SHORT, _NEVER_SHORT, _SHORT_SHARE = 4, 9, 0.7
_POOL, _FEEDBACK, _WIDTH = 200, 30, 32
# A product must have this share of the query's weight, or it only happens to share a word with it.
_LEAST_SHARE = 0.2
_BEST_SCORE = 0.97
SIGNALS = {
    "Words found": 1.0,
    "Every word found": 0.05,
    "Word order": 0.2,
    "Spelt as typed": 0.15,
    "Opens the title": 0.05,
    "Names the thing": 0.03,
    "Only said in passing": -0.08,
    "An accessory": -0.25,
    "Filed as the thing": 0.45,
    "Filed as an accessory": -0.25,
    "Little else in the title": 0.45,
    "In the aisle of these words": 0.5,
    "Like the best matches": 0.15,
}
"""With their usual weights."""


class SearchWeights(BaseModel, frozen=True):
    """Saved with each build. `tune` can fit them to ratings."""

    signals: dict[str, float] = SIGNALS
    seen: list[str] = []
    """The queries that they were fitted to, on which they must not be tested."""

    @field_validator("signals")
    @classmethod
    def _in_order(cls, saved: dict[str, float]) -> dict[str, float]:
        return {name: saved.get(name, usual) for name, usual in SIGNALS.items()}


@dataclass(frozen=True)
class Found:
    """The candidates for one query, best first."""

    wording: Wording
    rows: np.ndarray
    scores: np.ndarray
    signals: np.ndarray
    """Candidates × `SIGNALS`."""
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
        typed, length = len(text.split()), len(typed_words(self.keywords, text))
        return length > 0 and (
            (typed <= _ALWAYS_SHORT and length <= 2 * _ALWAYS_SHORT)
            or (typed <= _NEVER_SHORT and length <= _SHORT_SHARE * self.keywords.usual_length)
        )

    def search(self, text: str, k: int, allowed: np.ndarray | None = None, synonyms: Synonyms = ()) -> Found:
        wording = understand(self.keywords, text, synonyms)
        words, holdings = wording.words, [self._holding(word) for word in wording.words]
        holders = np.array([len(rows) for rows, _ in holdings])
        minor = np.array([word.spelling in self._listed("aside") for word in words]) | (holders == 0)
        importance = idf(holders + 1, len(self.keywords) + 2) * np.where(minor, 0.3, 1)
        importance /= importance.sum()
        matching, shares = self._matching(holdings, importance)

        head = self._head(words)
        asks_for_accessory = any(self._accessory_terms.intersection(word.terms) for word in words)
        lengths = self.keywords.lengths.take(matching)
        named = self._aisles.named(words[head])
        filed = {
            "Filed as the thing": named,
            "Filed as an accessory": self._aisles.for_accessories & ~named & (not asks_for_accessory),
        }
        leaning = sum(SIGNALS[name] / 3 * values for name, values in filed.items())
        merits = shares - lengths.astype(np.float32) * np.float32(0.05 / self.keywords.usual_length)
        merits += np.asarray(leaning, dtype=np.float32).take(self.facets.category.take(matching))
        merits -= self.keywords.accessories.take(matching) * np.float32(0.1 * (not asks_for_accessory))
        # The best of the whole catalog always take part, so that no score depends on the filter or on k.
        rows = wanted = leading = np.sort(_best(matching, merits, _POOL))
        if allowed is not None or k > _POOL:
            kept = slice(None) if allowed is None else allowed[matching]
            wanted = _best(matching[kept], merits[kept], max(k, _POOL))
            rows = np.union1d(leading, wanted)
        leads = np.isin(rows, leading)

        has = np.column_stack([holding.at(rows) for holding in holdings]) / IN_TITLE
        titles = self.keywords.titles(rows, min(self.keywords.lengths[rows].max(initial=0) + 1, _WIDTH))
        found = {name: values[self.facets.category[rows]] for name, values in filed.items()}
        has[found["Filed as the thing"], head] = 1
        found |= self._title_signals(words, head, importance, titles, rows)
        found["An accessory"] &= not asks_for_accessory
        found["Words found"] = has @ importance
        found["Every word found"] = (has[:, holders > 0] > 0.5).all(axis=1)
        votes = found.pop("plainness") * found["Words found"] ** 4 * (0.3 + found["Spelt as typed"])
        votes *= leads * ~found["An accessory"]
        found["In the aisle of these words"] = self._aisles.voted(rows, votes) * found["Words found"]
        so_far = sum(self.weights.signals[name] * values for name, values in found.items())
        found["Like the best matches"] = self._likeness(titles, np.where(leads, so_far, -np.inf))
        signals = np.column_stack([found[name] for name in SIGNALS])
        scores = self.weighted(signals).sum(axis=1).clip(min=0.01)
        scores[self._is_the_title(words, titles)] = 0.98 if wording.corrected else 1

        order = np.flatnonzero(np.isin(rows, wanted))
        order = order[np.argsort(-scores[order], kind="stable")]
        best, lowest = (int(leading[scores[leads].argmax()]), scores[leads].min()) if len(rows) else (-1, 0.0)
        shares = (has * importance)[order]
        return Found(
            wording, rows[order], scores[order].astype(np.float32), signals[order], shares, best, lowest
        )

    def weighted(self, signals: np.ndarray) -> np.ndarray:
        """What each signal adds to each score."""
        weights = np.array(list(self.weights.signals.values()))
        return np.asarray(signals * (_BEST_SCORE * weights / weights[weights > 0].sum()))

    def _holding(self, word: Word) -> Holding:
        """By the word's best reading in each row."""
        found = [Holding(np.empty(0, dtype=np.int32), np.empty(0, dtype=np.uint8))]
        for terms, weight in word.readings.items():
            rows, strengths = self.keywords.holding_all(terms)
            found.append(Holding(rows, strengths if weight == 1 else (strengths * weight).astype(np.uint8)))
        if len(found) <= 2:
            return found[-1]
        # Sorted by row and then by strength, so that each row's last entry is its best.
        entries = np.sort(
            np.concatenate([rows.astype(np.int64) << 8 | strengths for rows, strengths in found])
        )
        entries = entries[np.diff(entries >> 8, append=-1) != 0]
        return Holding((entries >> 8).astype(np.int32), entries.astype(np.uint8))

    def _matching(self, holdings: list[Holding], importance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have enough of the query, and their shares of it. Only the words' own rows are touched."""
        shares, found = np.zeros(len(self.keywords), dtype=np.float32), []
        places = [rows.astype(np.intp) for rows, _ in holdings]  # Or NumPy converts them at every use.
        for rows, (_, strengths), weight in zip(places, holdings, importance.tolist(), strict=True):
            np.add.at(shares, rows, strengths * np.float32(weight / IN_TITLE))
        for rows in places:
            own = shares.take(rows)
            enough = own >= min(_LEAST_SHARE, 0.3 * importance.max())
            found.append((rows[enough], own[enough]))
            shares[rows] = 0
        rows, shares = map(np.concatenate, zip(*found, strict=True))
        return rows, shares

    def _head(self, words: list[Word]) -> int:
        """The place of the word that names the thing asked for: "wine" in "red wine for cooking"."""
        aside = [
            place for place, word in enumerate(words) if place and word.spelling in self._listed("aside")
        ]
        places = range(aside[0] if aside else len(words))
        named = [place for place in places if words[place].spelling[0].isalpha() and not words[place].is_unit]
        return named[0 if self.keywords.reader.names_thing_first else -1] if named else 0

    def _title_signals(
        self, words: list[Word], head: int, importance: np.ndarray, titles: np.ndarray, rows: np.ndarray
    ) -> dict[str, np.ndarray]:
        filled, places = titles >= 0, np.arange(titles.shape[1])
        terms = np.where(filled, self.keywords.terms[titles], -1)
        at = np.stack([_among(terms, word.terms) for word in words])  # Words × candidates × places.
        matched = np.asarray(at.any(axis=0))
        main = filled & ~np.maximum.accumulate(self._is_aside[titles] & ~matched & (places > 0), axis=1)
        in_title, in_main = at.any(axis=2), (at & main).any(axis=2)

        named = [place for place, word in enumerate(words) if not word.is_unit]
        order, skipped = np.zeros(len(titles)), self._is_unit[titles] & filled
        for one, other in pairwise(named):
            reached = at[other]
            for _ in range(2):
                reached = at[other] | (skipped & _next(reached))
            order += (at[one] & (_next(reached) | at[other])).any(axis=1) / (len(named) - 1)
        others = main & self._is_word[titles] & ~matched
        if self.keywords.reader.names_thing_first:
            names_it = (at[head] & main & ~np.maximum.accumulate(others, axis=1)).any(axis=1)
        else:
            names_it = (at[head] & main & ~_next(others)).any(axis=1)
        spelt = _among(titles, [self.keywords.place(word.spelling) for word in words]) & filled
        return {
            "plainness": self._plainness(rows, titles, terms, matched),
            "Word order": order,
            "Spelt as typed": np.minimum(spelt.sum(axis=1) / len(words), 1),
            "Opens the title": matched[:, 0],
            "Names the thing": names_it,
            "Only said in passing": importance @ (in_title & ~in_main),
            "An accessory": self.keywords.accessories[rows],
            "Little else in the title": np.sqrt(matched.sum(axis=1) / np.maximum(filled.sum(axis=1), 1)),
        }

    def _plainness(
        self, rows: np.ndarray, titles: np.ndarray, terms: np.ndarray, matched: np.ndarray
    ) -> np.ndarray:
        """How surely each product is the thing asked for: "Paprika red" is, and "Chips paprika" is not.

        Besides its brand, such a title has few other words, none before the query's, and none typical of its category.
        """
        branded = (terms[:, :, None] == self._aisles.brand_terms(rows)[:, None, :]).any(axis=2)
        others = (titles >= 0) & self._is_word[titles] & ~matched & ~branded
        passed = np.cumsum(others, axis=1)
        comes_first = (matched & ~branded & (passed == 0)).any(axis=1)
        another_thing = (self._aisles.typical(rows, terms) * others).max(axis=1)
        return np.asarray((0.1 + comes_first) * (1 - another_thing) / np.sqrt(1 + passed[:, -1]))

    def _likeness(self, titles: np.ndarray, merits: np.ndarray) -> np.ndarray:
        """To the best few: what a query means shows in what its best matches share."""
        rows, places = np.nonzero(titles >= 0)
        terms = self.keywords.terms[titles[rows, places]]
        columns = np.unique(terms, return_inverse=True)[1]
        rarity = idf(self.keywords.holders[terms], len(self.keywords) + 1)
        rarity = rarity / np.sqrt(np.bincount(rows, rarity**2))[rows]
        votes = np.exp(8 * (merits - merits.max(initial=-1e9)))
        votes[np.argsort(-merits, kind="stable")[_FEEDBACK:]] = 0
        shared = np.bincount(columns, rarity * votes[rows]) / max(votes.sum(), 1e-9)
        return np.bincount(rows, rarity * shared[columns], len(titles)).clip(0, 1)

    def _is_the_title(self, words: list[Word], titles: np.ndarray) -> np.ndarray:
        typed = [self.keywords.place(part) for word in words for part in word.spelling.split()]
        if -1 in typed or len(typed) >= titles.shape[1]:
            return np.zeros(len(titles), dtype=bool)
        return np.asarray((titles[:, : len(typed) + 1] == [*typed, -1]).all(axis=1))

    def _listed(self, role: str) -> dict[str, str]:
        return self.keywords.reader.lists.get(role, {})

    @cached_property
    def _aisles(self) -> Aisles:
        return Aisles(self.keywords, self.facets)

    @cached_property
    def _accessory_terms(self) -> set[int]:
        return set(self.keywords.terms_of([*self._listed("accessory"), *self._listed("spare")]))

    @cached_property
    def _is_aside(self) -> np.ndarray:
        return self.keywords.words["spelling"].isin(self._listed("aside")).to_numpy()

    @cached_property
    def _is_unit(self) -> np.ndarray:
        return (
            self.keywords.words["spelling"].isin([*self._listed("unit"), *self._listed("times")]).to_numpy()
        )

    @cached_property
    def _is_word(self) -> np.ndarray:
        return np.asarray(self.keywords.words["spelling"].str.isalpha().to_numpy() & ~self._is_unit)


def _among(values: np.ndarray, few: list[int]) -> np.ndarray:
    return np.asarray(values == few[0] if len(few) == 1 else np.isin(values, few))


def _next(flags: np.ndarray) -> np.ndarray:
    """Each place's following one."""
    following = np.zeros_like(flags)
    following[:, :-1] = flags[:, 1:]
    return following


def _best(rows: np.ndarray, merits: np.ndarray, count: int) -> np.ndarray:
    if len(rows) <= count:
        return rows
    last = np.partition(merits, -count)[-count]
    return np.append(rows[merits > last], rows[merits == last])[:count]

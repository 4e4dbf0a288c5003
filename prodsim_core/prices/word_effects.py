"""What each word does to the price of otherwise similar listings. It tells a phone from its case, in any language."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.features.algebra import ridge
from prodsim_core.features.bags import most_similar, weighted_words
from prodsim_core.features.reading import Reader
from prodsim_core.features.tokeniser import Spelt
from prodsim_core.features.tokens import Tokens, Vocabulary
from prodsim_core.indexes.index import Candidates
from prodsim_core.prices.ridges import FOLDS
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.vectors.postings import entry_rows

_MOST_LISTINGS, _NEAREST = 100_000, 20
# A rarer word would only remember its own listings' prices.
_FEWEST_USES = 4
_PENALTY = 1.5
_MOST_BY_ONE_WORD, _MOST_UNSAID = 5, 1


@dataclass(frozen=True)
class WordEffects:
    vocabulary: Vocabulary
    effects: np.ndarray
    """Words × (each fold, learnt without its listings; then all of them)."""

    @classmethod
    def fit(cls, reader: Reader, titles: pd.Series, log_prices: np.ndarray, folds: np.ndarray) -> Self:
        """From the price gaps between near titles, and the words in which those differ."""
        words = _words(reader, titles.iloc[:_MOST_LISTINGS])
        vocabulary = Vocabulary.frequent(words, _FEWEST_USES)
        similar = next(most_similar(weighted_words(words), _NEAREST, len(words)))
        has, rows, weights = _presence(vocabulary, words), entry_rows(similar), similar.data.clip(0, 1)
        differences = (has[rows] - has[similar.indices]).multiply(weights[:, None]).tocsr()
        gaps = weights * (log_prices[rows] - log_prices[similar.indices])
        every = np.arange(FOLDS + 1)
        used = (folds[rows, None] != every) & (folds[similar.indices, None] != every)
        targets = np.repeat(gaps[:, None], len(every), axis=1)
        return cls(vocabulary, ridge(differences, targets, _PENALTY, steps=25, used=used))

    def gaps(
        self, reader: Reader, titles: pd.Series, others: pd.Series, pairs: Candidates, folds: np.ndarray
    ) -> np.ndarray:
        """How far apart their words set two titles' prices, on a log scale, if a word makes the cheaper one so.

        "Case" does. A title that only leaves out "64 GB" is the same kind of thing. `folds` are the `titles`'.
        """
        ours, theirs = (_presence(self.vocabulary, _words(reader, each)) for each in (titles, others))
        differing = ours[pairs.query_rows] - theirs[pairs.rows]
        owners, words = entry_rows(differing), differing.indices
        effects = self.effects[words, folds[pairs.query_rows[owners]]]
        gaps = np.bincount(owners, differing.data * effects, len(pairs.rows))
        naming = self._is_word[words] & (differing.data * gaps[owners] < 0)
        cheapening = np.zeros(len(gaps))
        np.maximum.at(cheapening, owners[naming], -effects[naming])
        return np.minimum(
            np.abs(gaps), _MOST_BY_ONE_WORD * cheapening + (np.abs(gaps) - _MOST_UNSAID).clip(0)
        )

    @cached_property
    def _is_word(self) -> np.ndarray:
        return np.array([entry.isalpha() for entry in self.vocabulary.entries], dtype=bool)

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder / "words.json")
        np.save(folder / "effects.npy", self.effects)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Vocabulary.load(folder / "words.json"), np.load(folder / "effects.npy"))


def _words(reader: Reader, titles: pd.Series) -> Tokens:
    return Spelt.of(titles, reader.numbers.decimal).words()


def _presence(vocabulary: Vocabulary, words: Tokens) -> Matrix:
    return vocabulary.counts(words).sign()

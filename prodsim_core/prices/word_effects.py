"""What each word does to the price of otherwise similar listings. It tells a phone from its case, in any language."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from prodsim_core.features.algebra import ridge
from prodsim_core.features.bags import most_similar, weighted_words
from prodsim_core.features.reading import Reader
from prodsim_core.features.tokeniser import Spelt
from prodsim_core.features.tokens import Tokens, Vocabulary
from prodsim_core.indexes.index import Candidates
from prodsim_core.prices.ridges import FOLDS
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.vectors.postings import entry_rows
from prodsim_core.vectors.storage import load_parts, save_parts

_MOST_LISTINGS, _NEAREST = 100_000, 20
# A rarer word would only remember its own listings' prices.
_FEWEST_USES = 4
_PENALTY, _PRIOR_WORDS = 1.5, 50
_MOST_BY_ONE_WORD, _MOST_UNSAID = 5, 1


@dataclass(frozen=True)
class WordEffects:
    vocabulary: Vocabulary
    effects: np.ndarray
    """Words × (each fold, learnt without its listings; then all of them)."""
    filed: Matrix
    """Words × categories: how many titles have the word there."""
    categories: pd.Index

    @classmethod
    def fit(cls, reader: Reader, products: pd.DataFrame, log_prices: np.ndarray, folds: np.ndarray) -> Self:
        """From the price gaps between near titles, and the words in which those differ."""
        words = _words(reader, products["title"].iloc[:_MOST_LISTINGS])
        vocabulary = Vocabulary.frequent(words, _FEWEST_USES)
        similar = next(most_similar(weighted_words(words), _NEAREST, len(words)))
        has, rows, weights = _presence(vocabulary, words), entry_rows(similar), similar.data.clip(0, 1)
        differences = (has[rows] - has[similar.indices]).multiply(weights[:, None]).tocsr()
        gaps = weights * (log_prices[rows] - log_prices[similar.indices])
        every = np.arange(FOLDS + 1)
        used = (folds[rows, None] != every) & (folds[similar.indices, None] != every)
        targets = np.repeat(gaps[:, None], len(every), axis=1)
        codes, categories = pd.factorize(products["category"].iloc[:_MOST_LISTINGS])
        members = csr_array((np.ones(len(codes), np.float32), codes, np.arange(len(codes) + 1)))
        effects = ridge(differences, targets, _PENALTY, steps=25, used=used)
        return cls(vocabulary, effects, csr_array(has.T @ members), categories)

    def misfit(
        self, reader: Reader, titles: pd.Series, pairs: Candidates, categories: pd.Series
    ) -> np.ndarray:
        """How much likelier each title is in another category than in the pair's, as log odds by naive Bayes.

        "Unlocked" is said of phones and never of cases, however many more cases there are.
        """
        has, sizes = _presence(self.vocabulary, _words(reader, titles)), self.filed.sum(axis=0) + _PRIOR_WORDS
        usual = _PRIOR_WORDS * self.filed.sum(axis=1) / sizes.sum()
        lift = self.filed.copy()
        lift.data = np.log1p(lift.data / usual[entry_rows(lift)])
        fits = (has @ lift).toarray() - (np.diff(has.indptr)[:, None] - 1) * np.log(sizes)
        codes = np.where(categories == "", -1, self.categories.get_indexer(categories))[pairs.rows]
        return np.asarray((fits.max(axis=1)[pairs.query_rows] - fits[pairs.query_rows, codes]) * (codes >= 0))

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
        Vocabulary(self.categories.tolist()).save(folder / "categories.json")
        save_parts(folder / "words", [{"effects": self.effects, "filed": self.filed}])

    @classmethod
    def load(cls, folder: Path) -> Self:
        words, categories = (Vocabulary.load(folder / f"{name}.json") for name in ("words", "categories"))
        return cls(words, categories=pd.Index(categories.entries), **load_parts(folder / "words"))


def _words(reader: Reader, titles: pd.Series) -> Tokens:
    return Spelt.of(titles, reader.numbers.decimal).words()


def _presence(vocabulary: Vocabulary, words: Tokens) -> Matrix:
    return vocabulary.counts(words).sign()

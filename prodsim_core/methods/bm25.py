"""Okapi BM25 over a title's words: what a shop's search engine does by default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.features.algebra import idf
from prodsim_core.features.text import words
from prodsim_core.features.tokens import Tokens, Vocabulary, largest_first
from prodsim_core.methods.contract import Explanation, Method, Training, TrainingReport
from prodsim_core.runtime.errors import CannotTrain
from prodsim_core.vectors.encoding import Encoding, Pairs
from prodsim_core.vectors.postings import entry_rows
from prodsim_core.vectors.storage import load_parts, save_parts

_K1, _B = 1.2, 0.75


@dataclass(eq=False)
class Bm25(Method):
    """A score is divided by the query's score against itself, so the same title gets 1."""

    vocabulary: Vocabulary
    idf: np.ndarray
    saturation: np.ndarray
    """A count is divided by itself plus the first number plus the second times the title's length."""

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        titles = Tokens.words_of(training.products["title"])
        if not titles.distinct:
            raise CannotTrain("no title has a letter or a digit")
        weights = idf(np.bincount(titles.own_counts().indices) + 0.5, len(titles) + 1)
        saturation = np.array([_K1 * (1 - _B), _K1 * _B * len(titles) / len(titles.codes)], dtype=np.float32)
        return cls(Vocabulary(titles.distinct), weights, saturation), TrainingReport()

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder / "words.json")
        save_parts(folder, [{"idf": self.idf, "saturation": self.saturation}])

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Vocabulary.load(folder / "words.json"), **load_parts(folder))

    def updated(self, products: pd.DataFrame) -> Self:
        """A new word counts as much as the rarest."""
        brought = Tokens.words_of(products["title"]).distinct
        vocabulary = Vocabulary(list(dict.fromkeys(self.vocabulary.entries + brought)))
        weights = np.pad(self.idf, (0, len(vocabulary) - len(self.idf)), "maximum")
        return replace(self, vocabulary=vocabulary, idf=weights)

    def encode(self, products: pd.DataFrame) -> Encoding:
        titles = Tokens.words_of(products["title"])
        weights = self.vocabulary.counts(titles)
        lengths = np.diff(titles.offsets).astype(np.float32)[entry_rows(weights)]
        damping = self.saturation[0] + self.saturation[1] * lengths
        weights.data = self.idf[weights.indices] * weights.data / (weights.data + damping)
        return Encoding(np.diff(weights.indptr) > 0, {"sparse": weights})

    def as_queries(self, encoding: Encoding, weights: Mapping[str, float] | None = None) -> Encoding:
        queries = encoding.parts["sparse"].copy()
        queries.data = 1 / queries.sum(axis=1)[entry_rows(queries)]
        return Encoding(encoding.known, {"sparse": queries})

    def explain(self, pairs: Pairs, query_titles: Sequence[str], titles: Sequence[str]) -> list[Explanation]:
        queries, candidates = pairs.sides("sparse")
        shared, vocabulary = queries.multiply(candidates).tocsr(), self.vocabulary
        explanations = []
        for pair, title in enumerate(query_titles):
            row = shared[pair : pair + 1]
            added = zip((vocabulary.entries[column] for column in row.indices), row.data, strict=True)
            unknown = [word for word in dict.fromkeys(words(title)) if word not in vocabulary.numbers]
            explanations.append(Explanation(largest_first(added), unknown))
        return explanations

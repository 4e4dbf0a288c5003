"""A title as the sum of its words' vectors: what `word-embedding` and the word2vec methods share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.features.reading import ROWS_A_READING
from prodsim_core.features.text import words
from prodsim_core.features.tokens import Tokens, Vocabulary, largest_first
from prodsim_core.methods.contract import Explanation, Method
from prodsim_core.vectors.encoding import Encoding, Pairs, unit_rows


class WordAverage(Method):
    """A cosine ignores length, so the sum stands for the mean. Any weighting is already in the table."""

    rows_at_once = ROWS_A_READING

    def __init__(self, vocabulary: Vocabulary, table: np.ndarray) -> None:
        self.vocabulary = vocabulary
        self.table = table

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder / "words.json")
        np.save(folder / "words.npy", self.table)

    @classmethod
    def load(cls, folder: Path) -> Self:
        table = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
        return cls(Vocabulary.load(folder / "words.json"), table)

    def encode(self, products: pd.DataFrame) -> Encoding:
        sums = self.vocabulary.counts(Tokens.words_of(products["title"])) @ self.table
        return Encoding(sums.any(axis=1), {"dense": unit_rows(sums)})

    def explain(self, pairs: Pairs, query_titles: Sequence[str], titles: Sequence[str]) -> list[Explanation]:
        _, candidates = pairs.sides("dense")
        return [self._explain(*pair) for pair in zip(query_titles, candidates, strict=True)]

    def _explain(self, title: str, candidate: np.ndarray) -> Explanation:
        """The words' contributions add up to the cosine."""
        tokens = Tokens.of([words(title)])
        numbers = self.vocabulary.look_up(tokens.distinct)
        known = numbers >= 0
        vectors = self.table[numbers[known]] * tokens.frequencies()[known, None]
        added = vectors @ candidate / (np.linalg.norm(vectors.sum(axis=0)) or 1)
        distinct = np.array(tokens.distinct, dtype=object)
        return Explanation(largest_first(zip(distinct[known], added, strict=True)), distinct[~known].tolist())

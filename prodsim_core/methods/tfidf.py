"""TF-IDF over the runs of three to five characters inside a title's words."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.features.algebra import idf
from prodsim_core.features.text import words
from prodsim_core.features.tokens import Tokens, largest_first, letter_runs
from prodsim_core.methods.contract import ROWS_AT_ONCE, Explanation, Method, Training, TrainingReport
from prodsim_core.runtime.errors import CannotTrain
from prodsim_core.vectors.encoding import Encoding, Matrix, Pairs, unit_rows

_RUN_SIZES = (3, 4, 5)


def _runs_of(distinct_words: list[str]) -> Tokens:
    return Tokens.of(letter_runs(word, _RUN_SIZES) for word in distinct_words)


class Tfidf(Method):
    cannot_represent = "no run of the title's letters occurs in the catalog"

    def __init__(self, runs: np.ndarray, idf: np.ndarray, columns: np.ndarray | None = None) -> None:
        self.runs = runs
        """Sorted, so that a memory-mapped file serves as the look-up table."""
        self.idf = idf
        """By column."""
        self.columns = np.arange(len(runs), dtype=np.int32) if columns is None else columns
        """Of each of `runs`."""

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        titles = Tokens.words_of(training.products["title"])
        if not titles.distinct:
            raise CannotTrain("no title has a letter or a digit")
        runs = _runs_of(titles.distinct)
        sorted_runs, columns = np.unique(np.array(runs.distinct), return_inverse=True)
        word_counts, run_counts = titles.own_counts(), runs.counts(columns, len(sorted_runs))
        titles_with_run = np.zeros(len(sorted_runs))
        for start in range(0, len(titles), ROWS_AT_ONCE):
            training.progress("Counting runs of letters", start / len(titles))
            counts = word_counts[start : start + ROWS_AT_ONCE] @ run_counts
            titles_with_run += np.bincount(counts.indices, minlength=len(sorted_runs))
        training.progress("Counting runs of letters", 1)
        return cls(sorted_runs, 1 + idf(titles_with_run + 1, len(titles) + 1)), TrainingReport()

    def save(self, folder: Path) -> None:
        np.save(folder / "runs.npy", self.runs)
        np.save(folder / "idf.npy", self.idf)
        np.save(folder / "columns.npy", self.columns)

    @classmethod
    def load(cls, folder: Path) -> Self:
        paths = (folder / f"{name}.npy" for name in ("runs", "idf", "columns"))  # Format 1 has no columns.
        return cls(*(np.asarray(np.load(path, mmap_mode="r")) for path in paths if path.exists()))

    def updated(self, products: pd.DataFrame) -> Self:
        """A new run counts as much as the rarest."""
        brought = np.array(_runs_of(Tokens.words_of(products["title"]).distinct).distinct, dtype="U5")
        new = np.sort(brought[self._columns_of(brought) < 0])
        places = np.searchsorted(self.runs, new)
        columns = np.insert(self.columns, places, len(self.runs) + np.arange(len(new)))
        runs = np.insert(self.runs.astype("U5"), places, new)
        return type(self)(runs, np.pad(self.idf, (0, len(new)), "maximum"), columns) if len(new) else self

    def _columns_of(self, wanted: np.ndarray) -> np.ndarray:
        # A wider needle would make NumPy copy the whole table to search it.
        places = np.searchsorted(self.runs, wanted.astype(self.runs.dtype)).clip(max=len(self.runs) - 1)
        return np.where(self.runs[places] == wanted, self.columns[places], -1)

    def _run_counts(self, distinct_words: list[str]) -> Matrix:
        runs = _runs_of(distinct_words)
        return runs.counts(self._columns_of(np.array(runs.distinct, dtype="U5")), len(self.runs))

    def encode(self, products: pd.DataFrame) -> Encoding:
        titles = Tokens.words_of(products["title"])
        weights = titles.own_counts() @ self._run_counts(titles.distinct)
        weights.sort_indices()
        weights.data = (1 + np.log(weights.data)) * self.idf[weights.indices]
        return Encoding(np.diff(weights.indptr) > 0, {"sparse": unit_rows(weights)})

    def explain(self, pairs: Pairs, query_titles: Sequence[str], titles: Sequence[str]) -> list[Explanation]:
        queries, candidates = pairs.sides("sparse")
        shared = queries.multiply(candidates).tocsr()
        return [self._explain(title, shared[pair : pair + 1]) for pair, title in enumerate(query_titles)]

    def _explain(self, title: str, shared: Matrix) -> Explanation:
        """What a shared run adds is split among the query's words that hold it."""
        distinct = list(dict.fromkeys(words(title)))
        run_counts = self._run_counts(distinct)
        holders = run_counts[:, shared.indices].toarray()
        added = holders / holders.sum(axis=0).clip(min=1) @ shared.data
        return Explanation(
            words=largest_first(item for item in zip(distinct, added, strict=True) if item[1] > 0),
            unknown=[
                word for word, runs in zip(distinct, np.diff(run_counts.indptr), strict=True) if not runs
            ],
        )

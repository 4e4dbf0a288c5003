"""Finding products by the beginnings of their titles' words, as a user types."""

from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy.sparse import csr_array

from prodsim_core.features.text import title_key
from prodsim_core.vectors.segments import Layout
from prodsim_core.vectors.storage import load_parts, save_parts


class Finder:
    def __init__(self, folder: Path) -> None:
        self.words = pq.ParquetFile(folder / "words.parquet").read()["word"]
        parts = load_parts(folder)
        self.postings, self.lengths = parts["postings"], parts["lengths"]

    @staticmethod
    def write(folder: Path, titles: pd.Series) -> None:
        split = pc.split_pattern(pa.array(map(title_key, titles.tolist()), pa.large_string()), " ")
        used = pc.list_flatten(split)
        words = pc.unique(used).sort()
        entries = pc.index_in(used, words).to_numpy(), pc.list_parent_indices(split).to_numpy()
        postings = csr_array((np.ones(len(used), dtype=bool), entries), shape=(len(words), len(titles)))
        save_parts(folder, [{"postings": postings, "lengths": pc.list_value_length(split).to_numpy()}])
        pq.write_table(pa.table({"word": words}), folder / "words.parquet")

    def matches(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """Rows whose title has a word beginning with each typed word, and how poor each is as a match."""
        typed = set(title_key(text.strip()).split())
        matching = np.full(len(self.lengths), bool(typed))
        whole_words = np.zeros(len(self.lengths), dtype=np.int32)
        for word in typed:
            begun = np.zeros_like(matching)
            begun[self._rows_between(word, word + "\U0010ffff")] = True
            matching &= begun
            whole_words[self._rows_between(word, word + "\0")] += 1
        rows = np.flatnonzero(matching)
        return rows, self.lengths[rows] - 1000 * whole_words[rows].astype(np.int64)

    def _rows_between(self, low: str, high: str) -> np.ndarray:
        first, last = (bisect_left(self.words, bound, key=lambda word: word.as_py()) for bound in (low, high))
        return self.postings.indices[self.postings.indptr[first] : self.postings.indptr[last]]


def find_titles(finders: Sequence[Finder], layout: Layout, text: str, limit: int) -> np.ndarray:
    """Rows of the catalog, from each segment's finder: whole words first, then short titles."""
    keys = []
    for number, finder in enumerate(finders):
        rows, poorness = finder.matches(text)
        rows = rows if layout.is_plain else layout.rows[number][rows]
        keys.append((poorness * len(layout) + rows)[rows >= 0])
    order = np.concatenate(keys)
    return np.sort(np.partition(order, limit)[:limit] if len(order) > limit else order) % len(layout)

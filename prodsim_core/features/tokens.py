"""Texts as numbered words, so that work on a word is done once however often it occurs."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from prodsim_core.features.text import words
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.vectors.postings import spans


class _Numbering(dict[str, int]):
    def __missing__(self, word: str) -> int:
        self[word] = number = len(self)
        return number


@dataclass(frozen=True)
class Tokens:
    """Text i is `distinct[codes[offsets[i] : offsets[i + 1]]]`."""

    distinct: list[str]
    codes: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> Self:
        numbering = _Numbering()
        codes: list[int] = []
        offsets = [0]
        for text in texts:
            codes.extend(map(numbering.__getitem__, text))
            offsets.append(len(codes))
        return cls(list(numbering), np.array(codes, dtype=np.int32), np.array(offsets, dtype=np.int32))

    @classmethod
    def by_runs(
        cls, texts: pd.Series | Iterable[str], split: Callable[[str], Sequence[Any]], letters: int
    ) -> Self:
        """Of each text's first `letters`. Python `split`s each distinct run between spaces once."""
        cells = pa.array(texts, pa.large_string())
        cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        parted = pc.utf8_split_whitespace(pc.utf8_slice_codeunits(cells.fill_null(""), 0, letters))
        runs = parted.flatten().dictionary_encode()
        each_run = cls.of(map(split, runs.dictionary.to_pylist())).take(runs.indices.to_numpy())
        return cls(each_run.distinct, each_run.codes, each_run.offsets[parted.offsets.to_numpy()])

    @classmethod
    def words_of(cls, texts: pd.Series | Iterable[str], letters: int = 2**31) -> Self:
        return cls.by_runs(texts, words, letters)

    def take(self, texts: np.ndarray | slice = slice(None), most: int = 2**31 - 1) -> Self:
        """Of each of these, up to the `most` first words."""
        lengths = np.diff(self.offsets)[texts].clip(max=most)
        codes = self.codes[spans(self.offsets[:-1][texts], lengths)]
        return type(self)(self.distinct, codes, np.append(0, np.cumsum(lengths)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def frequencies(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.distinct))

    def counts(self, columns: np.ndarray, width: int) -> Matrix:
        """Texts × columns. `columns` gives each distinct word's column, or -1 to leave it out."""
        indices = columns[self.codes].astype(np.int32)
        kept = indices >= 0
        offsets = np.concatenate(([0], np.cumsum(kept)))[self.offsets].astype(np.int32)
        ones = np.ones(offsets[-1], dtype=np.float32)
        counts = csr_array((ones, indices[kept], offsets), shape=(len(self), width))
        counts.sum_duplicates()
        return counts

    def own_counts(self) -> Matrix:
        """Texts × their distinct words."""
        return self.counts(np.arange(len(self.distinct)), len(self.distinct))


class Vocabulary:
    """The words that a model knows, commonest first."""

    def __init__(self, entries: list[str]) -> None:
        self.entries = entries

    @classmethod
    def frequent(cls, tokens: Tokens, min_count: int, most: int | None = None) -> Self:
        frequencies = tokens.frequencies()
        order = np.argsort(-frequencies, kind="stable")[:most]
        return cls([tokens.distinct[code] for code in order[frequencies[order] >= min_count]])

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {entry: number for number, entry in enumerate(self.entries)}

    def __len__(self) -> int:
        return len(self.entries)

    def look_up(self, entries: Iterable[str]) -> np.ndarray:
        """Each entry's number, or -1."""
        return np.fromiter(map(self.numbers.get, entries, repeat(-1)), dtype=np.int32)

    def counts(self, tokens: Tokens) -> Matrix:
        return tokens.counts(self.look_up(tokens.distinct), len(self))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(self.entries), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(json.loads(path.read_text(encoding="utf-8")))


def letter_runs(word: str, sizes: Iterable[int]) -> list[str]:
    """A word's character n-grams, with a space to mark each end."""
    padded = f" {word} "
    return [padded[start : start + size] for size in sizes for start in range(len(padded) - size + 1)]


def largest_first(contributions: Iterable[tuple[str, float]]) -> dict[str, float]:
    return dict(sorted(((name, float(value)) for name, value in contributions), key=lambda item: -item[1]))

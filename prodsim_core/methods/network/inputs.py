"""Products as the arrays that the network reads. Any column may be absent or empty."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel
from scipy.sparse import csr_array

from prodsim_core.catalog.schema import CATEGORY_LEVELS
from prodsim_core.features.relistings import first_of_each
from prodsim_core.features.text import normalise, words
from prodsim_core.features.tokeniser import Spelt
from prodsim_core.features.tokens import Tokens, Vocabulary, letter_runs
from prodsim_core.methods.network.target import signed_log
from prodsim_core.methods.settings import Branch
from prodsim_core.vectors.encoding import Matrix, unit_rows

_RUN_SIZES = (3, 4)
_CHARACTERS_A_WORD = 12


class Cells:
    """Reads products' columns, and splits each into words only once."""

    def __init__(self, products: pd.DataFrame) -> None:
        self.products = products
        self._words: dict[tuple[str, int], Tokens] = {}

    def texts(self, column: str) -> pd.Series:
        if column not in self.products:
            return pd.Series("", index=self.products.index, dtype="str")
        return self.products[column].astype("str").fillna("")

    def numbers(self, column: str) -> np.ndarray:
        if column not in self.products:
            return np.full(len(self.products), np.nan)
        numbers = pd.to_numeric(self.products[column], errors="coerce").to_numpy(np.float64, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def values(self, column: str) -> Tokens:
        """One token a product, or none. A typed "3" equals a stored 3.0, and "sony" equals "Sony"."""
        codes, distinct = pd.factorize(self.texts(column))
        keys = [normalise(value).strip().removesuffix(".0") for value in distinct.tolist()]
        return Tokens.of([key] if key else [] for key in keys).take(codes)

    def words(self, column: str, limit: int) -> Tokens:
        if (column, limit) not in self._words:
            found = Tokens.words_of(self.texts(column), limit * _CHARACTERS_A_WORD)
            self._words[column, limit] = found.take(most=limit)
        return self._words[column, limit]

    def spelt(self, column: str, letters: int) -> Tokens:
        """By the tokens of the listings' own reading, where `words` keeps to the published network's."""
        if (column, -letters) not in self._words:
            self._words[column, -letters] = Spelt.of(self.texts(column).str.slice(stop=letters)).words()
        return self._words[column, -letters]

    def characters(self, column: str, limit: int) -> Tokens:
        return Tokens.of(map(normalise, self.texts(column).str.slice(stop=limit).tolist()))


class NumberInput(BaseModel):
    column: str
    measure: Literal["value", "words", "missing"] = "value"
    mean: float = 0
    spread: float = 1

    def _raw(self, cells: Cells) -> np.ndarray:
        if self.measure == "value":
            return signed_log(cells.numbers(self.column))
        texts = cells.texts(self.column)
        if self.measure == "missing":
            return (texts == "").to_numpy(np.float64)
        return np.log1p(
            np.asarray(pc.count_substring(pa.array(texts), " ")) + (texts != "").to_numpy(np.float64)
        )

    def fitted(self, cells: Cells) -> Self:
        given = self._raw(cells)
        given = given[~np.isnan(given)]
        scale = {"mean": float(given.mean()), "spread": float(given.std()) or 1} if len(given) else {}
        return self.model_copy(update=scale)

    def read(self, cells: Cells) -> np.ndarray:
        """Standardised, with NaN where it is missing."""
        return ((self._raw(cells) - self.mean) / self.spread).clip(-5, 5).astype(np.float32)


class TokenInput(BaseModel):
    """A categorical column's values, or a text column's words or characters.

    It reads as a sparse matrix over the rows of an embedding table, whose row 0 stands for an unknown token.
    """

    column: str
    unit: Literal["value", "words", "characters"]
    branch: Branch
    entries: list[str] = []

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.entries)

    @property
    def recurrent(self) -> bool:
        return self.branch.encoder != "bag"

    def tokens(self, cells: Cells) -> Tokens:
        """For a bag of characters, the runs of letters in each distinct word."""
        if self.unit == "value":
            return cells.values(self.column)
        if self.unit == "characters" and self.recurrent:
            return cells.characters(self.column, self.branch.limit)
        found = cells.words(self.column, self.branch.limit)
        if self.unit == "words":
            return found
        return Tokens.of(letter_runs(word, _RUN_SIZES) for word in found.distinct)

    def read(self, cells: Cells) -> Matrix:
        """A bag's rows have length 1 and leave out unknown tokens; a recurrent branch's keep the text's order."""
        tokens, width = self.tokens(cells), len(self.entries) + 1
        rows = self.vocabulary.look_up(tokens.distinct) + 1
        if self.recurrent:
            # Spaces and punctuation are read, but alone they do not make a text known.
            known = (rows > 0) * np.array([bool(words(token)) for token in tokens.distinct], dtype=np.float32)
            return csr_array((known[tokens.codes], rows[tokens.codes], tokens.offsets), (len(tokens), width))
        counts = tokens.counts(np.where(rows > 0, rows, -1), width)
        if self.unit == "characters":
            counts = cells.words(self.column, self.branch.limit).own_counts() @ counts
            counts.sort_indices()
        return unit_rows(counts)


def align_category(products: pd.DataFrame, inputs: Sequence[TokenInput]) -> pd.DataFrame:
    """Move each part of a partial path, such as a bare "Leggings", to the first level that knows it."""
    known = {one.column: one.vocabulary.numbers for one in inputs if one.unit == "value"}
    if not known.keys() & set(CATEGORY_LEVELS):
        return products

    def aligned(parts: Sequence[str]) -> list[str]:
        levels, free = ["", "", ""], 0
        for position, part in enumerate(parts):
            for depth in range(max(position, free), len(levels)):
                if normalise(part).strip() in known.get(CATEGORY_LEVELS[depth], ()):
                    levels[depth], free = part, depth + 1
                    break
        return levels

    given = products[list(CATEGORY_LEVELS)]
    codes = given.groupby(list(CATEGORY_LEVELS), sort=False, dropna=False).ngroup().to_numpy()
    paths = [aligned(path) for path in given.take(first_of_each(codes)).to_numpy().tolist()]
    levels = pd.DataFrame(paths, columns=given.columns, dtype="str").take(codes)
    return products.assign(**levels.set_axis(products.index))

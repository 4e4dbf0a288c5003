"""Products as hashed terms: words, word pairs, runs of letters, column values, and their combinations."""

from collections.abc import Iterable
from typing import Literal
from zlib import crc32

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.sparse import csr_array, hstack

from prodsim_core.catalog.schema import CATEGORY_LEVELS
from prodsim_core.features.tokens import Tokens, letter_runs
from prodsim_core.methods.network.columns import InputColumns
from prodsim_core.methods.network.inputs import Cells
from prodsim_core.vectors.encoding import Matrix

BUCKETS = 2**21
_LETTERS_READ = 1_000
_FEW_VALUES = 10
_MOST_CROSSED = 3


class Block(BaseModel):
    """Stored weights are keyed by these hashes, so they must never change."""

    kind: Literal["words", "pairs", "letters", "value"]
    column: str
    weight: float
    by: str | None = None
    """A column whose value is joined to each term: "boots" costs one thing at one brand, another at the next."""

    def terms(self, cells: Cells) -> Matrix:
        """Products × buckets, each row of length `weight` or empty."""
        terms = self._own_terms(cells)
        counts = np.diff(terms.indptr)
        buckets = terms.indices
        if self.by:
            values = cells.values(self.by)
            salts = np.zeros(len(values), dtype=np.int64)
            salts[np.diff(values.offsets) > 0] = _hashes(values.distinct)[values.codes]
            buckets = _mixed(buckets.astype(np.int64), np.repeat(salts, counts)).astype(np.int32)
        sizes = np.repeat(self.weight / np.sqrt(counts.clip(min=1)), counts).astype(np.float32)
        return csr_array((sizes, buckets, terms.indptr), shape=terms.shape)

    def _own_terms(self, cells: Cells) -> Matrix:
        text = cells.values(self.column) if self.kind == "value" else cells.spelt(self.column, _LETTERS_READ)
        if self.kind == "letters":
            runs = Tokens.of(letter_runs(word, (3, 4)) for word in text.distinct)
            return text.own_counts() @ runs.counts(_hashes(runs.distinct) % BUCKETS, BUCKETS)
        if self.kind != "pairs":
            return text.counts(_hashes(text.distinct) % BUCKETS, BUCKETS)
        hashes = _hashes(text.distinct)[text.codes]
        pairs = _mixed(hashes, np.roll(hashes, -1))
        last_words = text.offsets[1:][np.diff(text.offsets) > 0] - 1
        pairs[last_words] = -1
        return Tokens([], np.arange(len(pairs)), text.offsets).counts(pairs, BUCKETS)


def _hashes(entries: Iterable[str]) -> np.ndarray:
    return np.fromiter((crc32(entry.encode(errors="replace")) for entry in entries), dtype=np.int64)


def _mixed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first * 1_000_003 + second) % 4_294_967_291 % BUCKETS


def choose_blocks(products: pd.DataFrame, columns: InputColumns) -> list[Block]:
    def present(*names: str) -> list[str]:
        return [name for name in names if name in columns.categorical]

    blocks = [
        Block(kind="words", column="title", weight=1),
        Block(kind="pairs", column="title", weight=0.7),
        Block(kind="letters", column="title", weight=1),
    ]
    for name in columns.text:
        blocks += [Block(kind="words", column=name, weight=1), Block(kind="pairs", column=name, weight=0.6)]
    blocks += [
        Block(kind="value", column=name, weight=1.1 if name == "brand" else 0.5)
        for name in columns.categorical
    ]
    others = [name for name in columns.categorical if name not in ("brand", *CATEGORY_LEVELS)]
    grades = [name for name in others if products[name].nunique() <= _FEW_VALUES][:_MOST_CROSSED]
    kind_of_product = present(*CATEGORY_LEVELS[:2])[-1:]
    for weight, names in ((0.7, present("brand") + kind_of_product), (0.4, grades)):
        blocks += [Block(kind="words", column="title", by=name, weight=weight) for name in names]
    if present(*CATEGORY_LEVELS):
        blocks.append(Block(kind="value", column="category", weight=0.5))
        for weight, names in ((0.5, present("brand")), (0.3, grades)):
            blocks += [Block(kind="value", column="category", by=name, weight=weight) for name in names]
    return blocks


def terms_of(blocks: list[Block], cells: Cells) -> Matrix:
    """Block i has the columns from i × BUCKETS on."""
    return hstack([block.terms(cells) for block in blocks], format="csr")

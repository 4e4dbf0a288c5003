"""The first stage of the price model: ridge regressions from a product's terms and measures to its log price."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.sparse import csr_array, hstack, vstack

from prodsim_core.features.algebra import ridge
from prodsim_core.methods.contract import ROWS_AT_ONCE
from prodsim_core.methods.network.columns import detect_columns
from prodsim_core.methods.network.inputs import Cells, NumberInput
from prodsim_core.methods.network.target import Target
from prodsim_core.prices.amounts import CONTENTS
from prodsim_core.prices.terms import BUCKETS, Block, choose_blocks, terms_of
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.vectors.postings import entry_rows
from prodsim_core.vectors.storage import load_parts, save_parts

FOLDS = 6
# Long descriptions, many numbers and many commas tell of lots and of dearer things.
_COUNTED = (r"(?s).", " ", r"\d+", "[A-Z]", "[,.!&+]")
_MEASURE_WEIGHT = 0.15
_DROP_SINGLES_FROM = 100_000
_VIEWS: tuple[Callable[[Block], bool], ...] = (
    lambda block: True,
    lambda block: block.column == "title" and not block.by,
    lambda block: block.kind == "value",
)
"""The blocks that each ridge reads. The narrower ones still hold when a product lacks the other fields."""


def folds_of(title_hashes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A listing is priced by weights that saw neither it nor its relistings. The row -1 is a new product."""
    return np.where(rows >= 0, title_hashes[rows] % FOLDS, FOLDS).astype(np.int64)


class RidgeInputs(BaseModel):
    blocks: list[Block]
    texts: list[str]
    labels: list[str]
    numbers: list[NumberInput]

    @classmethod
    def of(cls, products: pd.DataFrame, log_prices: np.ndarray) -> Self:
        columns = detect_columns(products, Target("price", log_prices))
        numbers = [NumberInput(column=name).fitted(Cells(products)) for name in columns.numeric]
        blocks, texts = choose_blocks(products, columns), ["title", *columns.text]
        return cls(blocks=blocks, texts=texts, labels=columns.categorical, numbers=numbers)

    def brief(self) -> Self:
        """With only what is quick to read for millions of listings."""
        blocks = [self.blocks[0], *(block for block in self.blocks if block.kind == "value")]
        return self.model_copy(update={"blocks": blocks, "texts": []})

    def read(self, products: pd.DataFrame, log_amounts: np.ndarray) -> "RidgeFeatures":
        terms, measures = [], []
        for start in range(0, len(products), ROWS_AT_ONCE):
            cells = Cells(products.iloc[start : start + ROWS_AT_ONCE])
            texts = [cells.texts(name).str.slice(stop=2_000) for name in self.texts]
            counts = [np.log1p(text.str.count(pattern).to_numpy()) for text in texts for pattern in _COUNTED]
            numbers = [number.read(cells) for number in self.numbers]
            missing = [(cells.texts(name) == "").to_numpy() for name in self.labels] + list(np.isnan(numbers))
            amounts = log_amounts[start : start + ROWS_AT_ONCE].T
            missing.append(np.isnan(amounts[CONTENTS]))
            stated = np.nan_to_num([*numbers, *amounts])
            measures.append(np.column_stack([*counts, *stated, *missing]).astype(np.float32))
            terms.append(terms_of(self.blocks, cells))
        return RidgeFeatures(vstack(terms, format="csr"), np.concatenate(measures))


@dataclass(frozen=True)
class RidgeFeatures:
    terms: Matrix
    measures: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "RidgeFeatures":
        return RidgeFeatures(self.terms[rows], self.measures[rows])


@dataclass(frozen=True)
class Ridges:
    recipe: RidgeInputs
    terms: np.ndarray
    """The sorted terms that have a weight."""
    scale: np.ndarray
    """The measures' means and spreads."""
    average: np.ndarray
    weights: np.ndarray
    """Views × (terms, then measures) × (each fold, learnt without its listings; then their mean)."""

    @classmethod
    def fit(
        cls,
        recipe: RidgeInputs,
        reading: RidgeFeatures,
        log_prices: np.ndarray,
        used: np.ndarray,
        penalty: float,
        views: int = 3,
    ) -> Self:
        """`used` is listings × folds: how far each may learn from each price."""
        holders = np.bincount(reading.terms.indices)
        terms = np.flatnonzero(holders > (len(log_prices) >= _DROP_SINGLES_FROM)).astype(np.int32)
        scale = np.array([reading.measures.mean(axis=0), reading.measures.std(axis=0).clip(min=0.2)])
        average = np.array([np.median(log_prices)])
        design = cls(recipe, terms, scale, average, np.empty(0))._design(reading)
        weights = np.zeros((views, design.shape[1], used.shape[1] + 1), dtype=np.float32)
        for view, reads in enumerate(_VIEWS[:views]):
            read = np.array(list(map(reads, recipe.blocks)))[terms // BUCKETS]
            columns, part = (
                (np.flatnonzero(read), design[:, np.flatnonzero(read)]) if view else (slice(None), design)
            )
            if part.shape[1]:
                weights[view, columns, :-1] = ridge(
                    part, (log_prices - average)[:, None], penalty, 60, 3e-3, used
                )
        weights[..., -1] = weights[..., :-1].mean(axis=2)
        return cls(recipe, terms, scale, average, weights)

    def _design(self, reading: RidgeFeatures) -> Matrix:
        found = reading.terms
        places = np.searchsorted(self.terms, found.indices).clip(max=len(self.terms) - 1).astype(np.int32)
        values = found.data * (self.terms[places] == found.indices)
        known = csr_array((values, places, found.indptr), shape=(found.shape[0], len(self.terms)), copy=True)
        known.eliminate_zeros()
        measures = ((reading.measures - self.scale[0]) / self.scale[1]).clip(-4, 4) * _MEASURE_WEIGHT
        return hstack([known, csr_array(measures)], format="csr")

    def features(self, reading: RidgeFeatures, folds: np.ndarray) -> np.ndarray:
        """The first column is the log price by the ridge that reads everything.

        Then come the other ridges', what each block added to the first, and the measures.
        """
        chunks = (slice(start, start + ROWS_AT_ONCE) for start in range(0, len(folds), ROWS_AT_ONCE))
        return np.concatenate([self._features(reading.take(chunk), folds[chunk]) for chunk in chunks])

    def _features(self, reading: RidgeFeatures, folds: np.ndarray) -> np.ndarray:
        design, blocks = self._design(reading), len(self.recipe.blocks) + 1
        rows, count = entry_rows(design).astype(np.int64), design.shape[0]
        added = [design.data * view[design.indices, folds[rows]] for view in self.weights]
        predicted = np.column_stack([np.bincount(rows, each, count) for each in added]) + self.average
        block = self.terms[design.indices.clip(max=len(self.terms) - 1)] // BUCKETS
        block[design.indices >= len(self.terms)] = blocks - 1
        by_block = np.bincount(rows * blocks + block, added[0], count * blocks)
        return np.column_stack([predicted, by_block.reshape(-1, blocks), reading.measures]).astype(np.float32)

    def save(self, folder: Path) -> None:
        save_parts(folder, [{name: part for name, part in vars(self).items() if name != "recipe"}])
        (folder / "recipe.json").write_text(self.recipe.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(
            RidgeInputs.model_validate_json((folder / "recipe.json").read_bytes()), **load_parts(folder)
        )

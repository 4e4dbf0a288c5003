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
from prodsim_core.methods.network.columns import InputColumns
from prodsim_core.methods.network.inputs import Cells, NumberInput
from prodsim_core.prices.terms import BUCKETS, Block, choose_blocks, terms_of
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.vectors.postings import entry_rows
from prodsim_core.vectors.storage import load_parts, save_parts

# Long descriptions, many numbers and many commas tell of lots and of dearer things.
_COUNTED = (r"(?s).", " ", r"\d+", "[A-Z]", "[,.!&+]")
_MEASURE_WEIGHT = 0.15
_PENALTY = 3.0
_DROP_SINGLES_FROM = 100_000
_VIEWS: tuple[Callable[[Block], bool], ...] = (
    lambda block: True,
    lambda block: block.column == "title" and not block.by,
    lambda block: block.kind == "value",
)
"""The blocks that each ridge reads. The narrower ones still hold when a product lacks the other fields."""


class RidgeInputs(BaseModel):
    blocks: list[Block]
    texts: list[str]
    labels: list[str]
    numbers: list[NumberInput]
    average: float

    @classmethod
    def of(cls, products: pd.DataFrame, columns: InputColumns, average: float) -> Self:
        numbers = [NumberInput(column=name).fitted(Cells(products)) for name in columns.numeric]
        blocks, texts = choose_blocks(products, columns), ["title", *columns.text]
        return cls(blocks=blocks, texts=texts, labels=columns.categorical, numbers=numbers, average=average)

    def read(self, products: pd.DataFrame) -> "RidgeFeatures":
        terms, measures = [], []
        for start in range(0, len(products), ROWS_AT_ONCE):
            cells = Cells(products.iloc[start : start + ROWS_AT_ONCE])
            texts = [cells.texts(name).str.slice(stop=2_000) for name in self.texts]
            counts = [np.log1p(text.str.count(pattern).to_numpy()) for text in texts for pattern in _COUNTED]
            numbers = [number.read(cells) for number in self.numbers]
            missing = [(cells.texts(name) == "").to_numpy() for name in self.labels] + list(np.isnan(numbers))
            measures.append(np.column_stack([*counts, *np.nan_to_num(numbers), *missing]).astype(np.float32))
            terms.append(terms_of(self.blocks, cells))
        return RidgeFeatures(vstack(terms, format="csr"), np.concatenate(measures))


@dataclass(frozen=True)
class RidgeFeatures:
    terms: Matrix
    measures: np.ndarray

    def take(self, rows: np.ndarray) -> "RidgeFeatures":
        return RidgeFeatures(self.terms[rows], self.measures[rows])


@dataclass(frozen=True)
class Ridges:
    recipe: RidgeInputs
    terms: np.ndarray
    """The sorted terms that have a weight."""
    scale: np.ndarray
    """The measures' means and spreads."""
    weights: np.ndarray
    """Views × (terms, then measures)."""

    @classmethod
    def fit(
        cls, recipe: RidgeInputs, reading: RidgeFeatures, log_prices: np.ndarray, folds: list[np.ndarray]
    ) -> list[Self]:
        """One model a fold, fitted without that fold's rows."""
        holders = np.bincount(reading.terms.indices)
        terms = np.flatnonzero(holders > (len(log_prices) >= _DROP_SINGLES_FROM)).astype(np.int32)
        scale = np.array([reading.measures.mean(axis=0), reading.measures.std(axis=0).clip(min=0.2)])
        design = cls(recipe, terms, scale, np.empty(0))._design(reading)
        answers = (log_prices - recipe.average).astype(np.float32)
        weights = np.zeros((len(folds), len(_VIEWS), design.shape[1]), dtype=np.float32)
        used = np.ones((len(answers), len(folds)), dtype=np.float32)
        for fold, left_out in enumerate(folds):
            used[left_out, fold] = 0
        for view, reads in enumerate(_VIEWS):
            columns = np.flatnonzero(np.array(list(map(reads, recipe.blocks)))[terms // BUCKETS])
            columns, part = (
                (np.arange(design.shape[1]), design) if view == 0 else (columns, design[:, columns])
            )
            if len(columns):
                weights[:, view, columns] = ridge(part, answers[:, None], _PENALTY, 100, 1e-3, used).T
        return [cls(recipe, terms, scale, of_fold) for of_fold in weights]

    def _design(self, reading: RidgeFeatures) -> Matrix:
        found = reading.terms
        places = np.searchsorted(self.terms, found.indices).clip(max=len(self.terms) - 1).astype(np.int32)
        values = found.data * (self.terms[places] == found.indices)
        known = csr_array((values, places, found.indptr), shape=(found.shape[0], len(self.terms)), copy=True)
        known.eliminate_zeros()
        measures = ((reading.measures - self.scale[0]) / self.scale[1]).clip(-4, 4) * _MEASURE_WEIGHT
        return hstack([known, csr_array(measures)], format="csr")

    def features(self, reading: RidgeFeatures) -> np.ndarray:
        """The first column is the log price by the ridge that reads everything.

        Then come the other ridges', what each block added to the first, and the measures.
        """
        design, blocks = self._design(reading), len(self.recipe.blocks) + 1
        predicted = np.column_stack([design @ weights for weights in self.weights]) + self.recipe.average
        rows = entry_rows(design).astype(np.int64)
        block = self.terms[design.indices.clip(max=len(self.terms) - 1)] // BUCKETS
        block[design.indices >= len(self.terms)] = blocks - 1
        added = np.bincount(
            rows * blocks + block, design.data * self.weights[0, design.indices], len(predicted) * blocks
        )
        return np.column_stack([predicted, added.reshape(-1, blocks), reading.measures])

    def save(self, folder: Path) -> None:
        save_parts(folder, [{"terms": self.terms, "scale": self.scale, "weights": self.weights}])
        (folder / "recipe.json").write_text(self.recipe.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(
            RidgeInputs.model_validate_json((folder / "recipe.json").read_bytes()), **load_parts(folder)
        )

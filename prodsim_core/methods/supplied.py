"""A user's own vectors or rankings, as a method. It looks products up, and cannot learn or encode new ones."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from prodsim_core.features.text import title_key
from prodsim_core.methods.contract import ROWS_AT_ONCE, Method, Training, TrainingReport
from prodsim_core.runtime.errors import CannotTrain
from prodsim_core.vectors.encoding import Encoding, Matrix, Pairs, unit_rows
from prodsim_core.vectors.storage import load_parts, save_parts

Metric = Literal["cosine", "dot", "euclidean"]
_KEYS, _METRIC = "keys.parquet", "metric.txt"


@dataclass(eq=False)
class Supplied(Method):
    keys: pd.DataFrame
    """`id, title` for each row of `matrix`. A typed query or an outside title has no id."""
    matrix: Matrix

    kind: ClassVar[str]

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        raise CannotTrain("it is supplied with `prodsim add`, for one catalog")

    def save(self, folder: Path) -> None:
        starts = range(0, len(self.keys), ROWS_AT_ONCE)
        save_parts(folder, ({"matrix": self._stored(slice(start, start + ROWS_AT_ONCE))} for start in starts))
        self.keys.to_parquet(folder / _KEYS, index=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(pd.read_parquet(folder / _KEYS), load_parts(folder)["matrix"])

    def rows_of(self, products: pd.DataFrame) -> np.ndarray:
        """-1 for a product that is new or has another title, unless a text with that title was supplied."""
        rows = self._by_id[1][self._by_id[0].get_indexer(pd.Index(products["id"]))]
        titles = products["title"].array
        for place in np.flatnonzero((rows < 0) | (self.keys["title"].array.take(rows) != titles)):
            key, row = title_key(titles[place]), rows[place]
            if row < 0 or title_key(self.keys["title"].iloc[row]) != key:
                # A bare title, as in a file of triplets, may also be a listed product's.
                bare = not products["id"].iloc[place]
                rows[place] = self._by_text.get(key, self._by_title.get(key, -1) if bare else -1)
        return np.asarray(rows)

    @abstractmethod
    def _stored(self, rows: slice) -> Matrix: ...

    @cached_property
    def _by_id(self) -> tuple[pd.Index, np.ndarray]:
        rows = np.flatnonzero(self.keys["id"] != "")
        return pd.Index(self.keys["id"].take(rows)), np.append(rows, -1)

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return {
            title_key(title): int(row) for row, title in self.keys["title"][self.keys["id"] == ""].items()
        }

    @cached_property
    def _by_title(self) -> dict[str, int]:
        return {
            title_key(title): row for row, title in reversed(list(enumerate(self.keys["title"].tolist())))
        }


@dataclass(eq=False)
class OwnVectors(Supplied):
    metric: Metric = "cosine"

    kind = "vectors"
    cannot_represent = "no vector was supplied for this title"

    def __post_init__(self) -> None:
        # Far from the origin, a distance is lost in the rounding of the dot product that stands in for it.
        self.pool = 50 if self.metric == "euclidean" else 0

    def save(self, folder: Path) -> None:
        super().save(folder)
        (folder / _METRIC).write_text(self.metric, encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        loaded = super().load(folder)
        return cls(loaded.keys, loaded.matrix, (folder / _METRIC).read_text(encoding="utf-8"))  # type: ignore[arg-type]

    def encode(self, products: pd.DataFrame) -> Encoding:
        rows = self.rows_of(products)
        vectors = self.matrix[rows].astype(np.float32, copy=False)
        vectors[rows < 0] = 0
        if self.metric == "euclidean":
            vectors = np.column_stack([vectors, -np.einsum("ij,ij->i", vectors, vectors) / 2])
        return Encoding(rows >= 0, {"dense": unit_rows(vectors) if self.metric == "cosine" else vectors})

    def as_queries(self, encoding: Encoding, weights: Mapping[str, float] | None = None) -> Encoding:
        if self.metric != "euclidean":
            return encoding
        queries = encoding.parts["dense"].copy()
        queries[:, -1] = 1
        return Encoding(encoding.known, {"dense": queries})

    def score(self, pairs: Pairs) -> np.ndarray:
        """A distance d gives 1 / (1 + d), so that higher is closer."""
        if self.metric != "euclidean":
            return super().score(pairs)
        parts = (
            pairs.take(slice(start, start + ROWS_AT_ONCE)) for start in range(0, len(pairs), ROWS_AT_ONCE)
        )
        distances = [np.linalg.norm(np.subtract(*part.sides("dense"))[:, :-1], axis=1) for part in parts]
        return 1 / (1 + np.concatenate(distances))

    def _stored(self, rows: slice) -> Matrix:
        return self.matrix[rows].astype(np.float32, copy=False)


class OwnRankings(Supplied):
    """`matrix` is keys × keys: 1 / rank for each product in a query's list.

    A product's vector is a mark in its own column, and then its list, by which the map places it.
    """

    kind = "rankings"
    cannot_represent = "no ranking was supplied for this query"

    def encode(self, products: pd.DataFrame) -> Encoding:
        rows = self.rows_of(products)
        entries = (rows >= 0).astype(np.float32), rows.clip(min=0), np.arange(len(rows) + 1)
        own = csr_array(entries, shape=(len(rows), len(self.keys)))
        lists = own @ self.matrix
        vectors = csr_array(hstack([own, own + lists], format="csr"))
        return Encoding(rows >= 0, {"sparse": vectors})

    def as_queries(self, encoding: Encoding, weights: Mapping[str, float] | None = None) -> Encoding:
        vectors, width = encoding.parts["sparse"], len(self.keys)
        lists = csr_array(vectors[:, width:] - vectors[:, :width])
        queries = csr_array((lists.data, lists.indices, lists.indptr), shape=vectors.shape)
        return Encoding(np.diff(queries.indptr) > 0, {"sparse": queries})

    def score(self, pairs: Pairs) -> np.ndarray:
        """NaN for a pair that was never ranked."""
        scores = super().score(pairs)
        return np.where(scores > 0, scores, np.float32("nan"))

    def _stored(self, rows: slice) -> Matrix:
        return self.matrix[rows]

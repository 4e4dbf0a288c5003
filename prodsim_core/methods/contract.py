"""What every method does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd

from prodsim_core.catalog.formats.table import in_batches
from prodsim_core.features.reading import Reader, Reading
from prodsim_core.methods.settings import Settings
from prodsim_core.pictures.encoder import PictureEncoder
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.vectors.encoding import Encoding, Pairs

T = TypeVar("T")
ROWS_AT_ONCE = 20_000


@dataclass
class Training:
    """What methods are fitted on."""

    products: pd.DataFrame
    held_out: np.ndarray
    """Mask of the products whose category and price no supervised training may see, early stopping included."""
    settings: Settings = field(default_factory=Settings)
    progress: Progress = silent
    pictures: PictureEncoder | None = None
    """Where a method that reads pictures was asked for, and some product has one."""
    reader: Reader | None = None
    """The catalog's, where a build has fitted one."""
    reading: Reading | None = None
    """What it read in `products`, where a build has stored that."""
    _shared: dict[str, Any] = field(default_factory=dict)

    def shared(self, key: str, train: Callable[[], T]) -> T:
        """Train once what several methods use, such as the price network."""
        if key not in self._shared:
            self._shared[key] = train()
        result: T = self._shared[key]
        return result


@dataclass(frozen=True)
class Explanation:
    """Why a candidate matches a query."""

    words: dict[str, float] = field(default_factory=dict)
    """The query's words and what each added to the match, largest first."""
    unknown: list[str] = field(default_factory=list)
    """The query's words that the method does not know."""
    blocks: dict[str, float] = field(default_factory=dict)
    """What each block, under its plain name, added to the score."""


@dataclass
class TrainingReport:
    """What a build's manifest keeps of a method's training."""

    inputs: list[str] = field(default_factory=lambda: ["title"])
    """The columns that `encode` reads."""
    learnt_from: list[str] = field(default_factory=list)
    """The columns that supervised it, such as the price or the category."""
    notes: list[str] = field(default_factory=list)
    curves: dict[str, list[float]] = field(default_factory=dict)
    """Plain name -> one value an epoch."""
    figures: dict[str, float] = field(default_factory=dict)
    """Plain name -> a figure measured on the held-out products."""


class Method(ABC):
    """`encode` gives vectors that retrieve candidates; `score` gives the final score. Higher is closer.

    Loading, scoring and explaining must not import torch, gensim or scikit-learn: browsing has to start fast.
    """

    pool: int = 0
    """How many candidates to retrieve before scoring. 0 says that the score is the vectors' dot product."""
    searched_roughly: ClassVar[bool] = False
    """Its vectors are only a guide to its score, so approximate search loses little and begins early."""
    rows_at_once: ClassVar[int] = ROWS_AT_ONCE
    """Of a catalog. A method that works on each distinct word once gains from more."""
    cannot_represent: ClassVar[str] = "it knows none of the title's words"
    tuned_on: frozenset[str] = frozenset()
    """The title keys of the labelled products that it learnt from, on which it must not be tested."""

    @classmethod
    @abstractmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        """Raises `CannotTrain` with the reason when the catalog lacks what the method needs."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write JSON, safetensors, .npy or LightGBM text into an existing folder; never a pickle."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path) -> Self:
        """Read what `save` wrote."""

    @abstractmethod
    def encode(self, products: pd.DataFrame) -> Encoding:
        """A product's encoding does not depend on the others in the batch."""

    def explain(self, pairs: Pairs, query_titles: Sequence[str], titles: Sequence[str]) -> list[Explanation]:
        """One explanation a pair; the query's and the candidate's titles come in the pairs' order."""
        return [Explanation() for _ in titles]

    def updated(self, products: pd.DataFrame) -> Self:
        """Take in the words of new or changed products, without training again.

        The other products keep their stored vectors, so new sparse columns must come after the old ones.
        """
        return self

    def with_pictures(self, pictures: PictureEncoder) -> Self:
        """Called after `load` in a build that has pictures."""
        return self

    def encode_catalog(self, products: pd.DataFrame) -> Iterator[Encoding]:
        """Encode the products that `fit` just saw, in chunks. A method may reuse what `fit` computed."""
        return map(self.encode, in_batches(products, self.rows_at_once))

    @property
    def blocks(self) -> dict[str, str]:
        """The blocks that a user may reweight: key -> plain name."""
        return {}

    def as_queries(self, encoding: Encoding, weights: Mapping[str, float] | None = None) -> Encoding:
        """The query side of a comparison. `weights` multiply the blocks' default shares; 0 switches one off."""
        return encoding

    def score(self, pairs: Pairs) -> np.ndarray:
        """One float32 a pair, for known products only, with the queries from `as_queries`.

        It may use statistics frozen at build time, never the other pairs.
        """
        return pairs.dot("dense" if "dense" in pairs.queries.parts else "sparse")


def score_known(method: Method, pairs: Pairs) -> np.ndarray:
    """Scores, with NaN where the method cannot represent a side."""
    known = pairs.known
    scores = np.full(len(pairs), np.nan, dtype=np.float32)
    if known.any():
        scores[known] = method.score(pairs.take(known))
    return scores

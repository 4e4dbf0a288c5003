"""The hybrid method."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.methods.contract import Explanation, Method, Training, TrainingReport
from prodsim_core.methods.hybrid.encoder import SAME_ATOMS, Encoder
from prodsim_core.text import words
from prodsim_core.vectors.encoding import Encoding, Pairs


class Hybrid(Method):
    pool = 40

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        encoder = Encoder.fit(training)
        inputs = ["title", "description", "brand", "category", "price"]
        return cls(encoder), TrainingReport(inputs, ["category"] if encoder.kinds.classes else [])

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Encoder.load(folder))

    def encode(self, products: pd.DataFrame) -> Encoding:
        return self.encoder.encode(products)

    def score(self, pairs: Pairs) -> np.ndarray:
        left, right = pairs.sides("identity")
        scores = 0.7 * np.tanh(1.5 * pairs.dot("sparse")) + 0.25 * pairs.dot("dense")
        return np.where(left[:, SAME_ATOMS] == right[:, SAME_ATOMS], 1, scores).astype(np.float32)

    def explain(self, pairs: Pairs, query_titles: Sequence[str], titles: Sequence[str]) -> list[Explanation]:
        return [
            Explanation({word: 1.0 for word in words(query) if word in words(title)})
            for query, title in zip(query_titles, titles, strict=True)
        ]

"""The hybrid method."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.methods.contract import Explanation, Method, Training, TrainingReport
from prodsim_core.methods.hybrid.encoder import INPUTS, Encoder
from prodsim_core.methods.hybrid.explaining import explain_pairs
from prodsim_core.methods.hybrid.kinds import MOST_PRODUCTS
from prodsim_core.methods.hybrid.matcher import Matchers
from prodsim_core.methods.hybrid.scoring import Shares, score_shares
from prodsim_core.runtime.errors import CannotTrain
from prodsim_core.vectors.encoding import Encoding, Pairs


class Hybrid(Method):
    pool = 30
    cannot_represent = "no word of the title is spelt like any in the catalog"
    same_product_score = 0.8
    """From this score up, two listings are more likely than not the same product."""

    def __init__(self, encoder: Encoder, matchers: Matchers) -> None:
        self.encoder = encoder
        self.matchers = matchers

    @classmethod
    def fit(cls, training: Training, matchers: Matchers | None = None) -> tuple[Self, TrainingReport]:
        """`matchers` take the place of the shipped ones."""
        matchers = matchers or Matchers.load()
        encoder = Encoder.fit(training, matchers.scout)
        if not len(encoder.titles.lexicon.vocabulary):
            raise CannotTrain("No title has a letter or a digit.")
        classes = len(encoder.kinds.classes)
        source = (
            f"{classes} categories and the titles" if classes else "the words that appear together in titles"
        )
        notes = [f"Kinds of product were learnt from {source}."]
        if len(training.products) > MOST_PRODUCTS:
            notes.append(f"That used a sample of {MOST_PRODUCTS:,} products; all products are encoded.")
        return cls(encoder, matchers), TrainingReport(list(INPUTS), ["category"] if classes else [], notes)

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)
        # With the build, so that a later release's weights can't change its scores.
        self.matchers.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Encoder.load(folder), Matchers.load(folder))

    def encode(self, products: pd.DataFrame) -> Encoding:
        return self.encoder.encode(products)

    def shares(self, pairs: Pairs) -> Shares:
        return score_shares(pairs, self.matchers.final, self.encoder.titles.lexicon)

    def score(self, pairs: Pairs) -> np.ndarray:
        return self.shares(pairs).total

    def explain(self, pairs: Pairs, query_titles: Sequence[str], titles: Sequence[str]) -> list[Explanation]:
        return explain_pairs(self.encoder, pairs, self.shares(pairs), query_titles)

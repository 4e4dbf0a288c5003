"""The hybrid method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.features.traits import audience_bits
from prodsim_core.methods.contract import Explanation, Method, RoughScores, Training, TrainingReport
from prodsim_core.methods.hybrid.encoder import INPUTS, HybridEncoder
from prodsim_core.methods.hybrid.explaining import explain_pairs
from prodsim_core.methods.hybrid.kinds import MOST_PRODUCTS
from prodsim_core.methods.hybrid.matcher import Matchers
from prodsim_core.methods.hybrid.scoring import (
    FOR_NEW_BUILDS,
    PICTURE,
    ScoreParts,
    ScoreWeights,
    rough_pair_signals,
    rough_signals,
    score_parts,
)
from prodsim_core.pictures.encoder import PictureEncoder
from prodsim_core.runtime.errors import CannotTrain
from prodsim_core.vectors.encoding import Encoding, Matrix, Pairs

_WEIGHTS = "score.json"


@dataclass(eq=False)
class Hybrid(Method):
    encoder: HybridEncoder
    matchers: Matchers
    weights: ScoreWeights = FOR_NEW_BUILDS
    pictures: PictureEncoder | None = None

    pool = FOR_NEW_BUILDS.pool
    same_product_score = 0.8
    cannot_represent = "no word of the title is spelt like any in the catalog"

    def __post_init__(self) -> None:
        self.pool = self.weights.pool

    @classmethod
    def fit(cls, training: Training, matchers: Matchers | None = None) -> tuple[Self, TrainingReport]:
        """`matchers` take the place of the shipped ones."""
        matchers = matchers or Matchers.load()
        encoder = HybridEncoder.fit(training, matchers.first_pass)
        if not len(encoder.titles.lexicon.vocabulary):
            raise CannotTrain("No title has a letter or a digit.")
        classes = len(encoder.kinds.classes)
        source = (
            f"{classes} categories and the titles" if classes else "the words that appear together in titles"
        )
        notes = [f"Kinds of product were learnt from {source}."]
        if len(training.products) > MOST_PRODUCTS:
            notes.append(f"That used a sample of {MOST_PRODUCTS:,} products; all products are encoded.")
        inputs = [*INPUTS, *(["image"] if training.pictures else [])]
        method = cls(encoder, matchers, pictures=training.pictures)
        return method, TrainingReport(inputs, ["category"] if classes else [], notes)

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)
        # With the build, so that a later release's weights can't change its scores.
        self.matchers.save(folder)
        (folder / _WEIGHTS).write_text(self.weights.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = (folder / _WEIGHTS).read_bytes() if (folder / _WEIGHTS).exists() else "{}"
        return cls(HybridEncoder.load(folder), Matchers.load(folder), ScoreWeights.model_validate_json(saved))

    def updated(self, products: pd.DataFrame) -> Self:
        titles = self.encoder.titles.with_features_of(products["title"].tolist())
        return replace(self, encoder=replace(self.encoder, titles=titles))

    def with_pictures(self, pictures: PictureEncoder) -> Self:
        return replace(self, pictures=pictures)

    def encode(self, products: pd.DataFrame) -> Encoding:
        encoding = self.encoder.encode(products)
        parts = dict(encoding.parts)
        if self.weights.other_audience:
            parts["audience"] = audience_bits(products)[:, None]
        if self.pictures:
            parts[PICTURE] = self.pictures.vectors(products["image"])
        return Encoding(encoding.known, parts)

    def score_parts(self, pairs: Pairs) -> ScoreParts:
        return score_parts(pairs, self.matchers.final, self.encoder.titles.lexicon, self.weights)

    def rough_scorer(self, catalog: Encoding, by_feature: Matrix | None) -> RoughScores | None:
        if self.weights.leaning is None:
            return None
        signals = rough_signals(catalog, by_feature, self.encoder.titles.lexicon, self.weights)
        return lambda queries: self.rough_scores(*signals(queries), queries, catalog)

    def rough_scores(
        self, likeness: np.ndarray, overlap: np.ndarray, queries: Encoding, catalog: Encoding
    ) -> list[np.ndarray]:
        """Tables of queries × products."""
        alike = factors = None
        if PICTURE in queries.parts and queries.parts[PICTURE].any():
            alike = queries.parts[PICTURE] @ catalog.parts[PICTURE].T
        if self.weights.other_audience and queries.parts["audience"].any():
            audiences = np.arange(16, dtype=np.uint8)
            by_audience = self.weights.audience_factor(audiences[:, None], audiences)
            factors = by_audience[:, catalog.parts["audience"][:, 0]][queries.parts["audience"][:, 0]]
        return self._rough(likeness, overlap, alike, factors)

    def _rough(
        self, likeness: np.ndarray, overlap: np.ndarray, alike: np.ndarray | None, factors: np.ndarray | None
    ) -> list[np.ndarray]:
        """The score of a product that is not the same one, and a leaning to those that may be."""
        other_product = self.weights.kind * likeness + self.weights.spelling * overlap
        scores = [other_product, other_product + (self.weights.leaning or 0) * overlap]
        for score in scores:
            if alike is not None:
                score += self.weights.picture_share(alike) * (alike - score)
            if factors is not None:
                score *= factors
        return scores

    def rough_pair_scores(self, pairs: Pairs) -> list[np.ndarray]:
        if self.weights.leaning is None:
            return []
        likeness, overlap = rough_pair_signals(pairs, self.encoder.titles.lexicon, self.weights)
        alike = pairs.dot(PICTURE) if PICTURE in pairs.queries.parts else None
        factors = (
            self.weights.audience_factor(*pairs.sides("audience"))[:, 0]
            if self.weights.other_audience
            else None
        )
        return self._rough(likeness, overlap, alike, factors)

    def score(self, pairs: Pairs) -> np.ndarray:
        return self.score_parts(pairs).total

    def explain(self, pairs: Pairs, query_titles: Sequence[str], titles: Sequence[str]) -> list[Explanation]:
        return explain_pairs(self.encoder, pairs, self.score_parts(pairs), query_titles)

"""Similarity by picture alone. A query may also be a photo, or words if the model reads text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.methods.contract import Explanation, Method, Training, TrainingReport
from prodsim_core.pictures.colours import COLOURS
from prodsim_core.pictures.encoder import PictureEncoder
from prodsim_core.pictures.thumbnails import digests_of
from prodsim_core.runtime.errors import CannotTrain
from prodsim_core.vectors.encoding import Encoding, Pairs

_PRODUCT, _PHOTO, _WORDS = range(3)
# A photo's light and backdrop are not the studio's, so its colours count for a tenth.
_PHOTO_CONTENT, _PHOTO_COLOURS = 1.8, 0.2
_TEXTS_AT_ONCE = 32


@dataclass(eq=False)
class Picture(Method):
    pictures: PictureEncoder | None = None

    cannot_represent = "there is no usable picture, or the model reads no text"

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        if training.pictures is None:
            raise CannotTrain("no product has a picture that could be read")
        record, images = training.pictures.record, training.products["image"]
        notes = [f"Pictures are compared by {Path(record.model).name} and by their colours."]
        if shared := int(digests_of(images).isin(record.placeholders).sum()):
            notes.append(f"Products whose picture is a placeholder that many others have too: {shared:,}.")
        if blank := int((images == "").sum()):
            notes.append(f"Products that name no picture: {blank:,}.")
        return cls(training.pictures), TrainingReport(["image"], notes=notes)

    def save(self, folder: Path) -> None:
        """The build keeps the encoder, which other methods share."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls()

    def with_pictures(self, pictures: PictureEncoder) -> Self:
        return type(self)(pictures)

    def encode(self, products: pd.DataFrame) -> Encoding:
        """Typed words, which have no id, get a vector to ask with. A product's title never does."""
        assert self.pictures
        vectors = self.pictures.vectors(products["image"])
        known, titled = np.count_nonzero(vectors, axis=1) > 0, (products["title"] != "").to_numpy()
        typed = ~known & titled & (products["id"] == "").to_numpy() & self.pictures.record.reads_text
        rows = np.flatnonzero(typed)
        for start in range(0, len(rows), _TEXTS_AT_ONCE):
            part = rows[start : start + _TEXTS_AT_ONCE]
            vectors[part, :-COLOURS] = self.pictures.model.of_texts(products["title"].take(part).tolist())
        kinds = np.select([typed, ~titled], [_WORDS, _PHOTO], _PRODUCT).astype(np.int8)
        return Encoding(known, {"dense": vectors, "query_kind": kinds})

    def as_queries(self, encoding: Encoding, weights: Mapping[str, float] | None = None) -> Encoding:
        kinds, vectors = encoding.parts["query_kind"], encoding.parts["dense"].copy()
        vectors[kinds == _PHOTO, :-COLOURS] *= _PHOTO_CONTENT
        vectors[kinds == _PHOTO, -COLOURS:] *= _PHOTO_COLOURS
        return Encoding(encoding.known | (kinds == _WORDS), {"dense": vectors})

    def explain(self, pairs: Pairs, query_titles: Sequence[str], titles: Sequence[str]) -> list[Explanation]:
        return [
            Explanation(
                blocks={
                    "What it shows": float(terms[:-COLOURS].sum()),
                    "Colours": float(terms[-COLOURS:].sum()),
                }
            )
            for terms in np.multiply(*pairs.sides("dense"))
        ]

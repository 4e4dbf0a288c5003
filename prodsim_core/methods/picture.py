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
# A photo's light and backdrop are not the studio's, so its colours count little. What the title names counts too.
_PHOTO_CONTENT, _PHOTO_COLOURS, _PHOTO_TITLE = 1.44, 0.16, 2.25


@dataclass(eq=False)
class Picture(Method):
    pictures: PictureEncoder | None = None

    pool = 50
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
        texts = (products["title"] + ", " + products["category"]).str.removesuffix(", ")
        titles = np.zeros_like(vectors[:, :-COLOURS])
        if self.pictures.record.reads_text and (read := typed | (known & titled)).any():
            titles[read] = self.pictures.text_vectors(texts[read].tolist(), products["image"][read])
        vectors[typed, :-COLOURS] = titles[typed]
        kinds = np.select([typed, ~titled], [_WORDS, _PHOTO], _PRODUCT).astype(np.int8)
        return Encoding(known, {"dense": vectors, "title": titles.astype(np.float16), "query_kind": kinds})

    def as_queries(self, encoding: Encoding, weights: Mapping[str, float] | None = None) -> Encoding:
        kinds, vectors = encoding.parts["query_kind"], encoding.parts["dense"].copy()
        photos = kinds == _PHOTO
        parts = {"title": _PHOTO_TITLE * vectors[:, :-COLOURS] * photos[:, None]} if photos.any() else {}
        vectors[photos, :-COLOURS] *= _PHOTO_CONTENT
        vectors[photos, -COLOURS:] *= _PHOTO_COLOURS
        return Encoding(encoding.known | (kinds == _WORDS), {"dense": vectors, **parts})

    def score(self, pairs: Pairs) -> np.ndarray:
        return pairs.dot("dense") + (pairs.dot("title") if "title" in pairs.queries.parts else 0)

    def explain(self, pairs: Pairs, query_titles: Sequence[str], titles: Sequence[str]) -> list[Explanation]:
        terms = np.multiply(*pairs.sides("dense"))
        blocks = {
            "What it shows": terms[:, :-COLOURS].sum(axis=1),
            "Colours": terms[:, -COLOURS:].sum(axis=1),
        }
        blocks |= {"The title": pairs.dot("title")} if "title" in pairs.queries.parts else {}
        return [
            Explanation(blocks={name: float(each[pair]) for name, each in blocks.items()})
            for pair in range(len(pairs))
        ]

"""Any sentence-transformers model, by hub name or folder. The build keeps a copy, so serving needs no network."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from prodsim_core.features.text import words
from prodsim_core.features.tokens import largest_first
from prodsim_core.methods.contract import Explanation, Method, Training, TrainingReport
from prodsim_core.runtime.errors import MissingExtra, ProdsimError
from prodsim_core.vectors.encoding import Encoding, Pairs, unit_rows

_WORDS_TO_EXPLAIN = 24


class Pretrained(Method):
    cannot_represent = "the title has no letters or digits"

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def model(self) -> Any:
        """Loaded on first use: browsing by id needs only the stored vectors."""
        try:
            from sentence_transformers import SentenceTransformer
            from transformers.utils import logging
        except ImportError:
            raise MissingExtra("pretrained", "The method 'pretrained'") from None
        logging.disable_progress_bar()
        try:
            return SentenceTransformer(self.source, trust_remote_code=False)
        except Exception as error:  # The hub client and each model family raise their own kinds.
            cause = str(error).strip().partition("\n")[0]
            raise ProdsimError(
                f"Cannot load the model '{self.source}'. Give the hub name or the folder of a "
                f"sentence-transformers model that brings no code of its own. The cause: {cause}"
            ) from error

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        name = training.settings.pretrained_model
        training.progress("Loading the pretrained model", 0)
        method = cls(str(Path(name).expanduser()) if name.startswith("~") else name)
        width = method.model.get_embedding_dimension()
        training.progress("Loading the pretrained model", 1)
        return method, TrainingReport(notes=[f"{name}, {width} wide, not trained on this catalog."])

    def save(self, folder: Path) -> None:
        self.model.save(str(folder), create_model_card=False, safe_serialization=True)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(str(folder))

    def _vectors(self, titles: list[str]) -> np.ndarray:
        vectors = self.model.encode(titles or [""], batch_size=64, show_progress_bar=False)
        return unit_rows(vectors[: len(titles)].astype(np.float32))

    def encode(self, products: pd.DataFrame) -> Encoding:
        codes, titles = pd.factorize(products["title"])
        known = np.array([bool(words(title)) for title in titles.tolist()], dtype=bool)
        return Encoding(known[codes], {"dense": self._vectors(titles.tolist())[codes]})

    def explain(self, pairs: Pairs, query_titles: Sequence[str], titles: Sequence[str]) -> list[Explanation]:
        """A word's contribution is what the score loses without it.

        That takes the model, so it is given for typed titles only: those have loaded it already.
        """
        if "model" not in vars(self):
            return [Explanation() for _ in query_titles]
        shortened = {}
        for title in dict.fromkeys(query_titles):
            parts = title.split()
            tried = list(dict.fromkeys(parts))[:_WORDS_TO_EXPLAIN]
            without = [" ".join(part for part in parts if part != word) for word in tried]
            shortened[title] = tried, self._vectors(without)
        explanations = []
        for title, query, candidate in zip(query_titles, *pairs.sides("dense"), strict=True):
            tried, vectors = shortened[title]
            explanations.append(
                Explanation(largest_first(zip(tried, (query - vectors) @ candidate, strict=True)))
            )
        return explanations

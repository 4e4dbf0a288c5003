"""Any sentence-transformers model, by hub name or folder. The build keeps a copy, so serving needs no network."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from prodsim_core.features.text import words
from prodsim_core.features.tokens import largest_first
from prodsim_core.methods.contract import Explanation, Method, Training, TrainingReport
from prodsim_core.runtime.errors import MissingExtra, loading_model
from prodsim_core.vectors.encoding import Encoding, Pairs, unit_rows

_WORDS_TO_EXPLAIN = 24
_CPU_ONLY, _PROMPT = "cpu_only", "prodsim"
# These models were trained with prefixes, but most of them say so only on their page.
_E5 = re.compile(r"(?!.*instruct)(.*[-_])?e5-(small|base|large)")


def _prefix(name: str, prompts: Mapping[str, str], default: str | None) -> str:
    """Products are compared with products, so a model that wants a prefix on each side gets the query's on both."""
    if default:
        return prompts[default]
    if prompts.get("query") and any(prompts.get(side) for side in ("document", "passage", "corpus")):
        return prompts["query"]
    return "query: " if _E5.match(Path(name).name.lower()) else ""


class Pretrained(Method):
    cannot_represent = "the title has no letters or digits"

    def __init__(self, source: str, device: str | None = None) -> None:
        self.source = source
        self.device = device
        """None takes a GPU where there is one."""

    @cached_property
    def model(self) -> Any:
        """Loaded on first use: browsing by id needs only the stored vectors."""
        try:
            from sentence_transformers import SentenceTransformer
            from transformers.utils import logging
        except ImportError:
            raise MissingExtra("pretrained", "The method 'pretrained'") from None
        logging.disable_progress_bar()
        with loading_model("model", "a sentence-transformers model", self.source):
            return SentenceTransformer(self.source, device=self.device, trust_remote_code=False)

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        from prodsim_core.runtime.devices import choose_device

        name, wanted = training.settings.pretrained_model, training.settings.network_settings().device
        training.progress("Loading the pretrained model", 0)
        method = cls(str(Path(name).expanduser()) if name.startswith("~") else name)
        method.device = None if wanted == "auto" else choose_device(wanted).type
        model = method.model
        if prefix := _prefix(name, model.prompts, model.default_prompt_name):
            model.prompts[_PROMPT] = prefix  # Saved with the model.
        width = model.get_embedding_dimension()
        training.progress("Loading the pretrained model", 1)
        notes = [f"{name}, {width} wide, not trained on this catalog."]
        notes += [f"Titles are given to it after the prefix '{prefix}'."] if prefix else []
        return method, TrainingReport(notes=notes)

    def save(self, folder: Path) -> None:
        self.model.save(str(folder), create_model_card=False, safe_serialization=True)
        if self.device == "cpu":
            (folder / _CPU_ONLY).touch()

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(str(folder), "cpu" if (folder / _CPU_ONLY).exists() else None)

    def _vectors(self, titles: list[str]) -> np.ndarray:
        prefix = self.model.prompts.get(_PROMPT)
        vectors = self.model.encode(titles or [""], prompt=prefix, batch_size=64, show_progress_bar=False)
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

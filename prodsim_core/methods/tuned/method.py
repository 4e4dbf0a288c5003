"""The tuned method."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from prodsim_core.comparison.shop import columns_read
from prodsim_core.features.text import title_key
from prodsim_core.methods.contract import Explanation, Method, Training, TrainingReport
from prodsim_core.methods.hybrid.method import Hybrid
from prodsim_core.methods.tuned.preferences import HYBRID, KIND, SPELLING, WORDS, Preferences, agreement
from prodsim_core.methods.tuned.retrieval import retrieval_vectors
from prodsim_core.methods.tuned.selection import learn_preferences
from prodsim_core.methods.tuned.traits import TitleFacts, word_presence
from prodsim_core.pictures.encoder import PictureEncoder
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.vectors.encoding import Encoding, Pairs, stacked
from prodsim_core.vectors.storage import load_parts, save_parts

_FEWEST_TRIPLETS = 10


@dataclass(eq=False)
class Tuned(Method):
    hybrid: Hybrid
    listings: TitleFacts
    preferences: Preferences
    tuned_on: frozenset[str] = frozenset()
    """The title keys of the products in the triplets that it learnt from."""
    stored: Encoding | None = field(default=None, repr=False)
    """Hybrid's encoding of the catalog, until this method's own is stored."""

    pool = Hybrid.pool
    searched_roughly = True
    cannot_represent = Hybrid.cannot_represent

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, TrainingReport]:
        """Without labels it is hybrid; `tune` adapts it."""
        hybrid, _ = Hybrid.fit(training)
        stored = stacked(list(hybrid.encode_catalog(training.products)))
        tuned = cls(
            hybrid, TitleFacts.of(hybrid.shop, training.products, stored), Preferences(), stored=stored
        )
        return tuned, tuned.report

    @property
    def report(self) -> TrainingReport:
        learnt_from = ["category"] if self.hybrid.kinds.classes else []
        inputs = [*columns_read(self.hybrid.shop.reader, self.listings.columns), *self.listings.columns]
        return TrainingReport(list(dict.fromkeys(inputs)), learnt_from, [self.preferences.describe()])

    def save(self, folder: Path) -> None:
        self.hybrid.save(folder)
        arrays = vars(self.listings).copy()
        facts = {
            "columns": arrays.pop("columns"),
            "taste": self.preferences.model_dump(),
            "tuned_on": sorted(self.tuned_on),
        }
        save_parts(folder / "listings", [arrays])
        (folder / "tuning.json").write_text(json.dumps(facts), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts = json.loads((folder / "tuning.json").read_text(encoding="utf-8"))
        listings = TitleFacts(facts["columns"], **load_parts(folder / "listings"))
        return cls(Hybrid.load(folder), listings, Preferences(**facts["taste"]), frozenset(facts["tuned_on"]))

    def encode(self, products: pd.DataFrame) -> Encoding:
        return self._extended(products, self.hybrid.encode(products))

    def encode_catalog(self, products: pd.DataFrame) -> Iterator[Encoding]:
        if self.stored is None:
            yield from super().encode_catalog(products)
        elif all(isinstance(part, np.ndarray) or issparse(part) for part in self.stored.parts.values()):
            # In one piece, so that the parts which stay as they are share hybrid's files.
            yield self._extended(products, self.stored)
        else:
            for start in range(0, len(products), self.rows_at_once):
                rows = slice(start, start + self.rows_at_once)
                yield self._extended(products.iloc[rows].reset_index(drop=True), self.stored.take(rows))

    def _extended(self, products: pd.DataFrame, encoding: Encoding) -> Encoding:
        preferences = self.preferences
        if not preferences.depart_from_hybrid:
            return encoding
        traits = self.listings.traits(self.hybrid.shop.reader, products, encoding, preferences.weights)
        labels = {
            name: values for name, values in preferences.labels(traits).items() if name in preferences.weights
        }
        words = word_presence(encoding, np.array(list(preferences.words), dtype=np.int64))
        words.data *= np.sqrt(list(preferences.words.values()), dtype=np.float32)[words.indices]
        parts = {
            **encoding.parts,
            **retrieval_vectors(preferences, encoding, labels, traits.log_prices, words),
            **{
                f"label_{n}": labels[name][:, None]
                for n, name in enumerate(preferences.weights)
                if name in labels
            },
            "likely_log_price": traits.log_prices[:, None],
            "favoured_words": words,
        }
        return Encoding(encoding.known, parts)

    def updated(self, products: pd.DataFrame) -> Self:
        return replace(self, hybrid=self.hybrid.updated(products), stored=None)

    def with_pictures(self, pictures: PictureEncoder) -> Self:
        return replace(self, hybrid=self.hybrid.with_pictures(pictures))

    def _terms(self, pairs: Pairs) -> dict[str, np.ndarray]:
        """What each signal adds to the score."""

        def sides(part: str) -> list[np.ndarray]:
            return [side[:, 0] for side in pairs.sides(part)]

        signals = _likeness(self.hybrid, pairs)
        if WORDS in self.preferences.weights:
            signals[WORDS] = pairs.dot("favoured_words")
        if self.preferences.weighs_price:
            signals |= self.preferences.price_signals(*sides("likely_log_price"))
        terms = {}
        for number, (name, weight) in enumerate(self.preferences.weights.items()):
            value = signals[name] if name in signals else agreement(*sides(f"label_{number}"))
            value = np.minimum(value, 1) if name in (WORDS, SPELLING) else value
            terms[name] = weight * value if weight > 0 else -weight * (1 - value)
        return terms

    def score(self, pairs: Pairs) -> np.ndarray:
        return np.array(list(self._terms(pairs).values()), dtype=np.float32).sum(axis=0)

    def explain(self, pairs: Pairs, query_titles: Sequence[str], titles: Sequence[str]) -> list[Explanation]:
        terms, share = self._terms(pairs), self.preferences.weights[HYBRID]
        explanations = []
        for pair, plain in enumerate(self.hybrid.explain(pairs, query_titles, titles)):
            blocks = {
                _capitalised(self.preferences.name(name)): float(each[pair]) for name, each in terms.items()
            }
            if picture := share * plain.blocks.get("Picture", 0):
                blocks[_capitalised(HYBRID)] -= picture
                blocks["Picture"] = picture
            words = {word: share * value for word, value in plain.words.items()}
            explanations.append(Explanation(words, plain.unknown, blocks))
        return explanations


def _capitalised(name: str) -> str:
    return name[0].upper() + name[1:]


def _likeness(hybrid: Hybrid, pairs: Pairs) -> dict[str, np.ndarray]:
    parts = hybrid.score_parts(pairs)
    return {HYBRID: parts.total, KIND: parts.kind_likeness, SPELLING: parts.overlap}


def tune(
    hybrid: Method,
    anchors: pd.DataFrame,
    positives: pd.DataFrame,
    negatives: pd.DataFrame,
    products: pd.DataFrame,
    stored: Encoding,
    seed: int = 0,
    progress: Progress = silent,
) -> Tuned:
    """Learn from row-aligned product tables. `products` is the catalog, and `stored` hybrid's encoding of it."""
    assert isinstance(hybrid, Hybrid)
    progress("Tuning: reading the triplets", 0.0)
    listings = TitleFacts.of(hybrid.shop, products, stored)
    members = pd.concat([anchors, positives, negatives], ignore_index=True)
    seen = frozenset(map(title_key, members["title"].tolist()))
    encoding = hybrid.encode(members)
    usable = encoding.known.reshape(3, -1).all(axis=0)
    if usable.sum() < _FEWEST_TRIPLETS:
        raise ProdsimError(
            f"Tuning needs at least {_FEWEST_TRIPLETS} triplets whose titles share words with the catalog; "
            f"there are {usable.sum()}. Label products of this catalog."
        )
    kept = np.flatnonzero(np.tile(usable, 3))
    members, encoding = members.take(kept), encoding.take(kept)
    progress("Tuning: reading the triplets", 1.0)

    progress("Tuning: learning what counts", 0.0)
    asking, *sides = np.arange(len(kept)).reshape(3, -1)
    chosen, passed_over = (_likeness(hybrid, Pairs(encoding, asking, encoding, side)) for side in sides)
    hashes = np.unique(encoding.parts["words"].indices)
    words = word_presence(encoding, hashes)
    preferences = learn_preferences(
        {name: chosen[name] - passed_over[name] for name in chosen},
        listings.traits(hybrid.shop.reader, members, encoding),
        words[asking].multiply(words[sides[0]] - words[sides[1]]),
        seed,
    )
    preferences.words = {int(hashes[column]): weight for column, weight in preferences.words.items()}
    progress("Tuning: learning what counts", 1.0)
    return Tuned(hybrid, listings, preferences, seen, stored)

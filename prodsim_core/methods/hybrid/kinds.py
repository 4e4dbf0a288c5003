"""What kind of product a text names: a ridge model from its spelling to topics and categories."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.comparison.lexicon import Features, Lexicon
from prodsim_core.comparison.shop import Texts
from prodsim_core.comparison.words import GRAM, WHOLE
from prodsim_core.features.algebra import idf, main_directions, ridge
from prodsim_core.features.reading import AMOUNT, KIND, UNIT
from prodsim_core.methods.hybrid.topics import title_topics
from prodsim_core.vectors.encoding import Matrix, unit_rows
from prodsim_core.vectors.postings import entry_rows, keep_entries
from prodsim_core.vectors.storage import load_parts, save_parts

MOST_PRODUCTS = 60_000
NARROW = 56
_MOST_CLASSES = 256
_MOST_FEATURES = 100_000
_PENALTY = 3.0
_TARGETS_AT_ONCE = 32
_WHOLE_WORD = 1.5
_DESCRIPTION = 0.5
_DESCRIPTION_LETTERS = 100
_TOPICS_BESIDE_CATEGORIES = 0.12
_OWN_CATEGORY = 0.5


def _parent(path: str) -> str:
    return path.rpartition(CATEGORY_SEPARATOR)[0]


def _classes(paths: list[str]) -> list[str]:
    """The categories to learn. While they are too many, the smallest join their parents or are left out."""
    sizes, smallest = Counter(filter(None, paths)), 0
    while len(sizes) > _MOST_CLASSES:
        smallest = max(smallest + 1, min(sizes.values()))
        for path in sorted(sizes, key=lambda path: (-path.count(CATEGORY_SEPARATOR), sizes[path], path)):
            if len(sizes) > _MOST_CLASSES and sizes[path] <= smallest:
                sizes[_parent(path)] += sizes.pop(path)
                del sizes[""]
    return sorted(sizes) if len(sizes) > 1 else []


def _class_numbers(paths: pd.Series, classes: list[str]) -> np.ndarray:
    """The nearest class at or above each path; -1 where there is none."""
    numbers = {name: number for number, name in enumerate(classes)}

    def number(path: str) -> int:
        while path and path not in numbers:
            path = _parent(path)
        return numbers.get(path, -1)

    codes, distinct = pd.factorize(paths)
    return np.array([number(path) for path in distinct.tolist()], dtype=np.int64)[codes]


def _features(letters: Matrix, descriptions: Matrix) -> list[Features]:
    """Of the titles and of the descriptions' openings. An amount or a dose says nothing of the kind."""
    opening = (
        np.arange(descriptions.nnz) - descriptions.indptr[entry_rows(descriptions)] < _DESCRIPTION_LETTERS
    )
    found = []
    for text in letters, keep_entries(descriptions, opening):
        kinds = text.data & KIND
        features = Features.of(keep_entries(text, (kinds != AMOUNT) & (kinds != UNIT)))
        found.append(features.take((features.sorts == WHOLE) | (features.sorts == GRAM)))
    return found


def _inputs(lexicon: Lexicon, importance: np.ndarray, texts: list[Features]) -> Matrix:
    """Products as the weighted features that the ridge model takes."""
    weighted = []
    for features in texts:
        places = lexicon.places(features.keys)
        known = places[places >= 0]
        weighted.append(unit_rows(features.take(places >= 0).matrix(known, importance[known], len(lexicon))))
    titles, descriptions = weighted
    return unit_rows(titles + np.float32(_DESCRIPTION) * descriptions) if descriptions.nnz else titles


def _ridges(*problems: tuple[Matrix, np.ndarray]) -> np.ndarray:
    """The weights for these features and targets, side by side. The cores share the targets."""
    from joblib import Parallel, delayed

    tasks = (
        delayed(ridge)(features, targets[:, first : first + _TARGETS_AT_ONCE], _PENALTY)
        for features, targets in problems
        for first in range(0, max(targets.shape[1], 1), _TARGETS_AT_ONCE)
    )
    return np.hstack(Parallel(-1, require="sharedmem")(tasks))


@dataclass(frozen=True)
class Kinds:
    lexicon: Lexicon
    classes: list[str]
    topic_share: float
    importance: np.ndarray
    weights: np.ndarray
    """Features × (classes, then topics)."""
    priors: np.ndarray
    narrowing: np.ndarray
    """Takes a kind vector to at most `NARROW` numbers."""

    @classmethod
    def fit(cls, texts: list[Texts], categories: pd.Series, rng: np.random.Generator) -> Self:
        """`categories` is empty for the products whose category must not be learnt."""
        rows = rng.permutation(len(categories))[:MOST_PRODUCTS]
        chosen, categories = Texts.taken(texts, rows), categories.take(rows)
        read = _features(chosen.letters, chosen.descriptions)
        keys, counts = np.unique(np.concatenate([each.keys for each in read]), return_counts=True)
        kept = np.argsort(-counts, kind="stable")[:_MOST_FEATURES]
        kept = np.sort(kept[counts[kept] > (len(rows) > 1_000)])
        lexicon = Lexicon.of(keys[kept], counts[kept])
        is_word = np.isin(lexicon.keys, np.concatenate([each.keys[each.sorts == WHOLE] for each in read]))
        rarity = 1 + idf(counts[kept], sum(len(np.unique(each.rows)) for each in read))
        importance = (rarity * np.where(is_word, _WHOLE_WORD, 1)).astype(np.float32)
        features = _inputs(lexicon, importance, read)

        topics = title_topics((features[:, is_word] > 0).astype(np.float32), rng)
        classes = _classes(categories.tolist())
        numbers = _class_numbers(categories, classes)
        labelled = np.flatnonzero(numbers >= 0)
        targets = np.eye(len(classes), dtype=np.float32)[numbers[labelled]]
        priors = (targets.sum(axis=0) / max(len(labelled), 1)).astype(np.float32)
        weights = _ridges((features[labelled], targets - priors), (features, topics))
        # Categories that only a few products have say little about the rest.
        topic_share = max(_TOPICS_BESIDE_CATEGORIES, 1 - 3 * len(labelled) / len(rows))
        wide = cls(lexicon, classes, topic_share, importance, weights.astype(np.float16), priors, priors)
        sample = wide._vectors(features[:10_000], numbers[:10_000])
        return replace(wide, narrowing=main_directions(sample, NARROW)[0])

    def save(self, folder: Path) -> None:
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        save_parts(folder / "kinds", [arrays])
        save_parts(folder / "kinds" / "lexicon", [vars(self.lexicon)])
        facts = {"classes": self.classes, "topic_share": self.topic_share}
        (folder / "kinds.json").write_text(json.dumps(facts), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts = json.loads((folder / "kinds.json").read_text(encoding="utf-8"))
        return cls(
            Lexicon(**load_parts(folder / "kinds" / "lexicon")), **facts, **load_parts(folder / "kinds")
        )

    def vectors(self, texts: Texts, categories: pd.Series) -> np.ndarray:
        """Rows of length 1, or 0 where nothing is known: how much each class fits, then the topics."""
        features = _inputs(self.lexicon, self.importance, _features(texts.letters, texts.descriptions))
        return self._vectors(features, _class_numbers(categories, self.classes))

    def _vectors(self, features: Matrix, numbers: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(np.bincount(features.indices, minlength=features.shape[1]))
        outputs = features[:, used] @ self.weights[used].astype(np.float32)
        fits, topics = np.split(outputs, [len(self.classes)], axis=1)
        fits = np.maximum(fits + self.priors, 0)
        # Sharing a small class says more than sharing a large one.
        fits = unit_rows(fits * np.sqrt(fits / self.priors))
        given = np.flatnonzero(numbers >= 0)
        fits[given, numbers[given]] += _OWN_CATEGORY
        shares = np.sqrt(np.array([1 - self.topic_share, self.topic_share], dtype=np.float32))
        return unit_rows(np.hstack([unit_rows(fits) * shares[0], unit_rows(topics) * shares[1]]))

"""What kind of product a text names: a ridge model from its spelling to topics and categories."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import vstack

from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.features.algebra import idf, main_directions, ridge
from prodsim_core.methods.hybrid.features import GRAMS, HASH_BITS, WORDS, kind_features
from prodsim_core.methods.hybrid.spelling import Spelling, spelt
from prodsim_core.methods.hybrid.topics import title_topics
from prodsim_core.methods.hybrid.vocabulary import FeatureTable
from prodsim_core.vectors.encoding import Matrix, unit_rows

MOST_PRODUCTS = 120_000
NARROW = 56
_MOST_CLASSES = 256
_MOST_FEATURES = 100_000
_PENALTY = 3.0
_WHOLE_WORD = 1.5
_DESCRIPTION = 0.5
_DESCRIPTION_LENGTH = 120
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


def _openings(products: pd.DataFrame) -> list[str]:
    return products["description"].str.slice(0, _DESCRIPTION_LENGTH).tolist()


@dataclass(frozen=True)
class KindFeatures:
    """Products as the weighted features that the ridge model takes."""

    vocabulary: FeatureTable
    importance: np.ndarray

    def read(self, titles: Spelling, products: pd.DataFrame) -> Matrix:
        features = self._weighted(titles)
        if any(openings := _openings(products)):
            features = unit_rows(features + np.float32(_DESCRIPTION) * self._weighted(Spelling(openings)))
        return features

    def _weighted(self, spelling: Spelling) -> Matrix:
        matrix = self.vocabulary.presence(kind_features(spelling))
        matrix.data = self.importance[matrix.indices]
        return unit_rows(matrix)


@dataclass(frozen=True)
class Kinds:
    reader: KindFeatures
    weights: np.ndarray
    """Features × (classes, then topics)."""
    classes: list[str]
    priors: np.ndarray
    topic_share: float
    narrowing: np.ndarray
    """Takes a kind vector to at most `NARROW` numbers."""

    @classmethod
    def fit(cls, products: pd.DataFrame, categories: pd.Series, rng: np.random.Generator) -> "Kinds":
        """`categories` is empty for the products whose category must not be learnt."""
        titles = list(spelt(products["title"].tolist()))
        texts = [*titles, *spelt([opening for opening in _openings(products) if opening])]
        vocabulary = FeatureTable.of(map(kind_features, texts))
        kept = np.argsort(-vocabulary.counts, kind="stable")[:_MOST_FEATURES]
        if len(products) > 1_000:
            kept = kept[vocabulary.counts[kept] > 1]
        vocabulary = vocabulary.take(np.sort(kept))
        blocks = vocabulary.keys >> HASH_BITS
        rarity = 1 + idf(vocabulary.counts, sum(text.count for text in texts))
        reader = KindFeatures(
            vocabulary, (rarity * np.where(blocks == GRAMS, 1, _WHOLE_WORD)).astype(np.float32)
        )
        ends = np.cumsum([batch.count for batch in titles])
        batches = [
            reader.read(b, products.iloc[end - b.count : end]) for b, end in zip(titles, ends, strict=True)
        ]
        features = vstack(batches, format="csr")

        topics = title_topics((features[:, blocks == WORDS] > 0).astype(np.float32), rng)
        classes = _classes(categories.tolist())
        numbers = _class_numbers(categories, classes)
        labelled = np.flatnonzero(numbers >= 0)
        targets = np.eye(len(classes), dtype=np.float32)[numbers[labelled]]
        priors = (targets.sum(axis=0) / max(len(labelled), 1)).astype(np.float32)
        weights = [ridge(features[labelled], targets - priors, _PENALTY), ridge(features, topics, _PENALTY)]
        # Categories that only a few products have say little about the rest.
        topic_share = max(_TOPICS_BESIDE_CATEGORIES, 1 - 3 * len(labelled) / len(products))
        wide = cls(reader, np.hstack(weights).astype(np.float16), classes, priors, topic_share, np.empty(0))
        sample = wide._vectors(features[:10_000], numbers[:10_000])
        return cls(reader, wide.weights, classes, priors, topic_share, main_directions(sample, NARROW)[0])

    def vectors(self, titles: Spelling, products: pd.DataFrame) -> np.ndarray:
        """Rows of length 1, or 0 where nothing is known: how much each class fits, then the topics."""
        numbers = _class_numbers(products["category"], self.classes)
        return self._vectors(self.reader.read(titles, products), numbers)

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

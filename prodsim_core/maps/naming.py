"""Names for a map's clusters, and the words that set some products apart."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import pairwise
from math import log

import numpy as np
import pandas as pd

from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.features.text import words

_GRID = 60
_MOST_NAMES = 16
_FEWEST_PRODUCTS = 5
_FILLER = frozenset(("an", "and", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with"))
_REACH = 0.055
"""How far around a dense spot its name looks, as a share of the map's side."""
_NAME_SIZE = np.array([0.27, 0.085])
"""The room that a name takes, in the same measure."""


@dataclass(frozen=True)
class ClusterName:
    text: str
    x: float
    y: float


def word_counts(titles: Iterable[str]) -> Counter[str]:
    """Word -> how many of the titles have it."""
    return Counter(
        word
        for title in titles
        for word in dict.fromkeys(words(title))
        if len(word) > 1 and word not in _FILLER and not (len(word) == 2 and word.isdigit())
    )


def telling_words(titles: Collection[str], everywhere: Counter[str], among: int, most: int) -> dict[str, int]:
    """Words that are common in these titles and less so in all `among` titles, with their counts."""
    counts = word_counts(titles)

    def tells(word: str) -> float:
        lift = counts[word] / len(titles) * among / max(everywhere[word], 1)
        return counts[word] * log(lift + 0.1)

    return {word: counts[word] for word in sorted(counts, key=tells, reverse=True)[:most]}


def name_clusters(positions: np.ndarray, products: pd.DataFrame) -> list[ClusterName]:
    """The densest spots, named by their main category or, where that says little, by their words."""
    from scipy.ndimage import gaussian_filter

    low, size = positions.min(axis=0), np.ptp(positions, axis=0).clip(min=1e-9)
    scaled = (positions - low) / size
    cells = tuple(np.minimum((scaled * _GRID).astype(int), _GRID - 1).T)
    counts = np.zeros((_GRID, _GRID))
    np.add.at(counts, cells, 1)
    density = gaussian_filter(counts, _REACH * _GRID / 2, mode="constant")[cells]
    everywhere = word_counts(products["title"].tolist())
    most = min(_MOST_NAMES, 6 + len(positions) // 300)
    names: dict[str, ClusterName] = {}
    while len(names) < most and density.max() > 0:
        spot = int(density.argmax())
        offsets = np.abs(scaled - scaled[spot])
        members = products[np.hypot(*offsets.T) < _REACH]
        density[(offsets < _NAME_SIZE).all(axis=1)] = 0
        if len(members) < _FEWEST_PRODUCTS:
            continue
        text = _main_category(members["category"])
        if not text or text in names:
            text = _in_words(members["title"].tolist(), everywhere, len(products))
        if text:
            names.setdefault(text, ClusterName(text, *map(float, positions[spot])))
    return list(names.values())


def _main_category(paths: pd.Series) -> str:
    path, count = Counter(paths.tolist()).most_common(1)[0]
    return str(path).rpartition(CATEGORY_SEPARATOR)[2] if count >= 0.6 * len(paths) else ""


def _in_words(titles: list[str], everywhere: Counter[str], among: int) -> str:
    """The most telling word, with the one that usually stands next to it, as in "urban decay"."""
    telling = list(telling_words(titles, everywhere, among, 4))
    if not telling:
        return ""
    pairs = Counter(
        pair
        for title in titles
        for pair in pairwise(words(title))
        if telling[0] in pair and set(pair) <= set(telling)
    )
    for pair, count in pairs.most_common(1):
        if count >= 0.25 * len(titles):
            return " ".join(pair)
    return ", ".join(telling[:2])

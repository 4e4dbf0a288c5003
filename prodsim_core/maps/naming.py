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
_NAMING_SHARE = 0.1
"""A word in fewer of a cluster's titles would misname it."""
_FILLER = frozenset(("an", "and", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with"))
_REACH = 0.055
"""How far around a dense spot its name looks, as a share of the map's side."""
_NAME_SIZE = np.array([0.27, 0.085])
"""The room that a name takes, in the same measure."""
_LETTER_SIZE = np.array([0.014, 0.04])
_SHIFTS = np.array([0.03, -0.03, 0.045, -0.045, 0])
"""How far above its spot a name may stand."""


@dataclass(frozen=True)
class ClusterName:
    text: str
    x: float
    y: float


@dataclass(frozen=True)
class _Box:
    centre: np.ndarray
    reach: np.ndarray

    def covers(self, points: np.ndarray, margin: np.ndarray | float = 0) -> np.ndarray:
        return np.asarray((np.abs(points - self.centre) < self.reach + margin).all(axis=-1))


def word_counts(titles: Iterable[str]) -> Counter[str]:
    """Word -> how many of the titles have it."""
    return Counter(
        word
        for title in titles
        for word in dict.fromkeys(words(title))
        if len(word) > 1 and word not in _FILLER and not (len(word) == 2 and word.isdigit())
    )


def distinctive_words(
    titles: Collection[str], everywhere: Counter[str], among: int, most: int
) -> dict[str, int]:
    """Words that are common in these titles and less so in all `among` titles, with their counts."""
    counts = word_counts(titles)

    def distinction(word: str) -> float:
        lift = counts[word] / len(titles) * among / max(everywhere[word], 1)
        return counts[word] * log(lift + 0.1)

    return {word: counts[word] for word in sorted(counts, key=distinction, reverse=True)[:most]}


def name_clusters(positions: np.ndarray, products: pd.DataFrame) -> list[ClusterName]:
    """The largest islands and then the densest spots, named by their main category or else by their words."""
    from scipy.ndimage import gaussian_filter, label

    low, size = positions.min(axis=0), np.ptp(positions, axis=0).clip(min=1e-9)
    scaled = (positions - low) / size
    cells = tuple(np.minimum((scaled * _GRID).astype(int), _GRID - 1).T)
    counts = np.zeros((_GRID, _GRID))
    np.add.at(counts, cells, 1)
    smooth = gaussian_filter(counts, _REACH * _GRID / 2, mode="constant")
    density = smooth[cells]
    # A large cluster is often an even one, with no spot as dense as a few duplicates make.
    islands = label(smooth > np.median(density) / 4)[0][cells]
    for _, island in pd.Series(density)[islands > 0].groupby(islands[islands > 0]):
        density[island.idxmax()] += len(island)
    everywhere = word_counts(products["title"].tolist())
    most = min(_MOST_NAMES, 6 + len(positions) // 300)
    names: dict[str, ClusterName] = {}
    boxes: list[_Box] = []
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
        if text and text not in names and (box := _clearest_box(scaled, spot, len(text), boxes)):
            boxes.append(box)
            names[text] = ClusterName(text, *map(float, low + size * box.centre))
    return list(names.values())


def _clearest_box(scaled: np.ndarray, spot: int, letters: int, taken: list[_Box]) -> _Box | None:
    """Just above or below the spot, wherever a name covers no other name and the fewest dots."""
    reach = _LETTER_SIZE * [letters, 1] / 2
    boxes = [_Box(scaled[spot] + [0, shift], reach) for shift in _SHIFTS]
    free = [box for box in boxes if not any(box.covers(other.centre, other.reach) for other in taken)]
    return min(free, key=lambda box: box.covers(scaled).sum(), default=None)


def _main_category(paths: pd.Series) -> str:
    path, count = Counter(paths.tolist()).most_common(1)[0]
    return str(path).rpartition(CATEGORY_SEPARATOR)[2] if count >= 0.6 * len(paths) else ""


def _in_words(titles: list[str], everywhere: Counter[str], among: int) -> str:
    """The most distinctive word, with the one that usually stands next to it, as in "urban decay"."""
    counts = distinctive_words(titles, everywhere, among, 4)
    distinctive = [word for word, count in counts.items() if count >= _NAMING_SHARE * len(titles)]
    if not distinctive:
        return ""
    pairs = Counter(
        pair
        for title in titles
        for pair in pairwise(words(title))
        if distinctive[0] in pair and set(pair) <= set(distinctive)
    )
    for pair, count in pairs.most_common(1):
        if count >= 0.25 * len(titles):
            return " ".join(pair)
    return ", ".join(distinctive[:2])

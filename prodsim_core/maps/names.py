"""The names that fit a view of a map, and the words that set some products apart."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from math import log

import numpy as np
from scipy.ndimage import gaussian_filter

from prodsim_core.builds.build import Build
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.features.text import words
from prodsim_core.indexes.facets import Facets

LOOKED_AT = 4_000
_TITLED_UP_TO = 60
_FEWEST_PRODUCTS = 5
_GROUPS_A_LEVEL, _TITLES_A_NAME = 40, 60
_MOST = 0.8
"""A category that holds more of the view than this tells nothing apart."""
_NAMING_SHARE = 0.1
"""A word in fewer of a cluster's titles would misname it."""
_FILLER = frozenset(("an", "and", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with"))
_LONGEST = 26
# In pixels.
_CELL, _REACH, _ROOM_A_NAME = 12, 28, 15_000
_LARGE, _MEDIUM, _SMALL = 16, 13, 12
_LETTER_WIDTH, _PADDING = 0.6, 4
_SHIFTS = (-14, 14, -26, 26)
"""A name stands above or below its spot, so that it does not hide a small cluster."""


@dataclass(frozen=True)
class Name:
    text: str
    x: float
    y: float
    size: int
    """Of its letters, in pixels, as are `x` and `y`."""

    @property
    def reach(self) -> np.ndarray:
        return np.array([_LETTER_WIDTH * len(self.text), 1.2]) * self.size / 2 + _PADDING

    def covers(self, pixels: np.ndarray, margin: np.ndarray | float = 0) -> np.ndarray:
        return np.asarray((np.abs(pixels - (self.x, self.y)) < self.reach + margin).all(axis=-1))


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


def names_for(build: Build, rows: np.ndarray, pixels: np.ndarray, size: np.ndarray) -> list[Name]:
    """For a view of `size` with these products: departments, then categories, then words, or a few products' titles.

    The rows come shuffled, and none of the names overlap.
    """
    rows, pixels, placed = rows[:LOOKED_AT], pixels[:LOOKED_AT], list[Name]()
    titles = build.column("title").take(rows).tolist()
    if len(rows) <= _TITLED_UP_TO:
        most = len(rows)
        candidates: Iterable[Name] = (
            Name(title, x, y, _SMALL) for title, (x, y) in zip(titles, pixels, strict=True)
        )
    else:
        candidates = chain(
            _of_categories(build.facets, rows, pixels, size), _of_words(titles, pixels, size, placed)
        )
        most = max(4, size.prod() // _ROOM_A_NAME)
    for candidate in candidates:
        if all(name.text != candidate.text for name in placed) and (
            name := _fitted(candidate, pixels, size, placed)
        ):
            placed.append(name)
        if len(placed) == most:
            break
    return placed


def _fitted(name: Name, pixels: np.ndarray, size: np.ndarray, placed: list[Name]) -> Name | None:
    """Inside the view, clear of the other names, and over the fewest dots."""
    text = name.text if len(name.text) <= _LONGEST else f"{name.text[: _LONGEST - 1]}…"
    reach = Name(text, 0, 0, name.size).reach
    spots = np.clip([(name.x, name.y + shift) for shift in _SHIFTS], reach, size - reach)
    for other in placed:
        spots = spots[~other.covers(spots, reach)]
    free = [Name(text, x, y, name.size) for x, y in spots[:2].tolist()]
    return min(free, key=lambda one: one.covers(pixels).sum(), default=None)


def _density(pixels: np.ndarray, size: np.ndarray) -> np.ndarray:
    """At each of these pixels, of all of them."""
    grid = np.zeros(size // _CELL + 1)
    np.add.at(grid, cells := tuple((pixels // _CELL).astype(int).T), 1)
    return np.asarray(gaussian_filter(grid, _REACH / _CELL / 2, mode="constant")[cells])


def _of_categories(facets: Facets, rows: np.ndarray, pixels: np.ndarray, size: np.ndarray) -> Iterator[Name]:
    """Level by level and the largest first, each where it is dense and outnumbers the others."""
    codes, crowd, letters = facets.category[rows], _density(pixels, size), _LARGE
    counts = np.bincount(codes, minlength=len(facets.categories)).tolist()
    sizes = Counter({path: sum(counts[code] for code in own) for path, own in facets.branches.items()})
    largest = [path for path, count in sizes.most_common() if _FEWEST_PRODUCTS <= count <= _MOST * len(rows)]
    for depth in range(3):
        level = [path for path in largest if path.count(CATEGORY_SEPARATOR) == depth]
        for path in level[:_GROUPS_A_LEVEL]:
            own = np.flatnonzero(np.isin(codes, facets.branches[path]))
            density = _density(pixels[own], size)
            best = (density**3 / crowd[own] ** 2).argmax()
            if density[best] >= crowd[own[best]] / 2:
                # A branch with little else than one of its parts in view goes by that part's name.
                parts = (part for part in largest if part.startswith(path + CATEGORY_SEPARATOR))
                name = max((part for part in parts if sizes[part] > _MOST * len(own)), key=len, default=path)
                x, y = pixels[own[best]]
                yield Name(name.rpartition(CATEGORY_SEPARATOR)[2], x, y, letters)
        letters = _MEDIUM if level else letters


def _of_words(titles: list[str], pixels: np.ndarray, size: np.ndarray, placed: list[Name]) -> Iterator[Name]:
    """For the densest spots that are far from the names `placed` so far."""
    density = _density(pixels, size)
    background = titles[: LOOKED_AT // 4]
    everywhere = word_counts(background)
    for name in placed:
        density[name.covers(pixels, _REACH)] = 0
    for _ in range(_GROUPS_A_LEVEL):
        if density[spot := density.argmax()] == 0:
            return
        distances = np.hypot(*(pixels - pixels[spot]).T)
        density[distances < 2 * _REACH] = 0
        members = [titles[place] for place in np.flatnonzero(distances < _REACH)[:_TITLES_A_NAME]]
        if len(members) >= _FEWEST_PRODUCTS and (text := _in_words(members, everywhere, len(background))):
            x, y = pixels[spot]
            yield Name(text, x, y, _SMALL)


def _in_words(titles: list[str], everywhere: Counter[str], among: int) -> str:
    """The most distinctive word, with the one that usually stands next to it, as in "urban decay"."""
    counts = distinctive_words(titles, everywhere, among, 4)
    distinctive = [word for word, count in counts.items() if count >= max(3, _NAMING_SHARE * len(titles))]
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

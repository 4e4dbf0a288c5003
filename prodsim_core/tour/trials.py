"""Queries whose right answers are known without labels, and what each method finds for them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.builds.neighbours import outside_neighbours
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR, from_titles
from prodsim_core.evaluation.derived import held_out_products
from prodsim_core.features.text import words
from prodsim_core.indexes.searcher import UNLISTED
from prodsim_core.pictures.thumbnails import thumbnail_address
from prodsim_core.runtime.progress import Progress
from prodsim_core.tour.audience import Audience
from prodsim_core.tour.scenes import Column, Item, Showdown, short_category

SHOWN = 3
_QUERIES = 200
_FEWEST_QUERIES = 10
_RETRIEVED = 12
_NEARLY_RIGHT = 0.85
_UNJUDGED = 0.9
"""The closeness of a neighbour that has no category, which is marked neither right nor wrong."""
_READABLE_LENGTH = 25, 65


@dataclass(frozen=True)
class Trials:
    build: Build
    judged_by: str
    queries: list[Item]
    found: dict[str, np.ndarray]
    """Method -> queries × `SHOWN` catalog rows, -1 where it found nothing."""
    closeness: dict[str, np.ndarray]
    """The same shape: 1 for a right neighbour, and less the further off it is."""
    quality: dict[str, np.ndarray]
    """Method -> one figure a query, from 0 to 1."""
    objections: np.ndarray
    """To each query, with what the methods find for it."""

    def showdown(self, query: int, methods: list[str]) -> Showdown:
        return Showdown(query=self.queries[query], columns=[self._column(query, name) for name in methods])

    def _column(self, query: int, method: str) -> Column:
        hits = [
            _item(self.build, row, None if closeness == _UNJUDGED else closeness == 1)
            for row, closeness in zip(self.found[method][query], self.closeness[method][query], strict=True)
            if row >= 0
        ]
        reason = "" if hits else f"No answer: {self.build.method(method).cannot_represent}."
        return Column(method=method, hits=hits, reason=reason)


def _item(build: Build, row: int, right: bool | None = None) -> Item:
    return Item(
        title=build.column("title").iloc[row],
        facts=short_category(build.facets.categories[build.facets.category[row]]),
        thumbnail=thumbnail_address(build.column("image").iloc[row]),
        right=right,
    )


def run_trials(audience: Audience, progress: Progress) -> Trials:
    return _by_category(audience, progress) or _by_misspelling(audience, progress)


def _by_category(audience: Audience, progress: Progress) -> Trials | None:
    build = audience.build
    pool, facets = held_out_products(build), build.facets
    sizes = np.bincount(facets.category)[facets.category[pool.rows]]
    chosen = [place for place in _most_fitting_first(audience, pool.rows) if sizes[place] > SHOWN][:_QUERIES]
    if len(chosen) < _FEWEST_QUERIES or len(set(pool.categories)) < 2:
        return None
    titles = [pool.titles[place] for place in chosen]
    found = _search(build, pool.products.take(chosen), pool.rows[chosen], progress)
    paths = [path.split(CATEGORY_SEPARATOR) for path in facets.categories]

    def shared_levels(place: int, row: int) -> float:
        own, other = paths[facets.category[pool.rows[place]]], paths[facets.category[row]]
        if row >= 0 and other == [""]:
            return _UNJUDGED
        shared = sum(own[:depth] == other[:depth] for depth in range(1, len(own) + 1))
        return shared / len(own) if row >= 0 else 0.0

    closeness = {
        name: np.array(
            [[shared_levels(place, row) for row in rows] for place, rows in zip(chosen, lists, strict=True)]
        )
        for name, lists in found.items()
    }
    for query, title in enumerate(titles):
        _forgive_lookalikes(
            build.column("title"), title, [(found[name][query], closeness[name][query]) for name in found]
        )
    seen = "title and picture" if build.pictures else "title"
    return Trials(
        build,
        f"✓ means in the query's category. The methods were given only the query's {seen}.",
        [_item(build, row) for row in pool.rows[chosen]],
        found,
        closeness,
        {name: (own**2).mean(axis=1) for name, own in closeness.items()},
        _objections(audience, pool.rows[chosen], found),
    )


def _forgive_lookalikes(listed: pd.Series, title: str, lists: list[tuple[np.ndarray, np.ndarray]]) -> None:
    """Shops file one kind of product in several places, and a vacuum cleaner is no poor match for a vacuum cleaner.

    So a wrong neighbour counts as nearly right if it has a word that the query shares with most right ones.
    """
    all_rows = np.concatenate([rows for rows, _ in lists])
    own, titles = set(words(title)), listed.take(all_rows).tolist()
    shared = {row: own.intersection(words(other)) for row, other in zip(all_rows, titles, strict=True)}
    right = {row for rows, closeness in lists for row in rows[closeness == 1]}
    typical = {word for word in own if 2 * sum(word in shared[row] for row in right) >= max(len(right), 1)}
    for rows, closeness in lists:
        alike = np.array([row >= 0 and bool(shared[row] & typical) for row in rows])
        closeness[alike] = closeness[alike].clip(min=_NEARLY_RIGHT)


def _by_misspelling(audience: Audience, progress: Progress) -> Trials:
    build = audience.build
    sample = np.random.default_rng(0).choice(len(build), min(len(build), 5 * _QUERIES), replace=False)
    rows = sample[_most_fitting_first(audience, sample)[:_QUERIES]]
    titles = build.column("title").take(rows).tolist()
    typed = list(map(_misspelt, titles))
    found = _search(build, from_titles(typed), np.full(len(rows), UNLISTED), progress)
    groups = build.facets.title_group
    closeness = {
        name: 1.0 * ((groups[own] == groups[rows, None]) & (own >= 0)) for name, own in found.items()
    }
    return Trials(
        build,
        "Each query is a listed title with a typo added; ✓ marks the product that was meant.",
        [Item(title=title, facts="with a typo") for title in typed],
        found,
        closeness,
        {name: own @ (1 / np.arange(1, SHOWN + 1)) for name, own in closeness.items()},
        _objections(audience, rows, found),
    )


def _most_fitting_first(audience: Audience, rows: np.ndarray) -> list[int]:
    """Places in `rows`: those that are welcome, and among them those of a readable length."""
    (shortest, longest), products = _READABLE_LENGTH, audience.build.short_rows(rows)
    lengths = products["title"].str.len().to_numpy()
    misfit = np.maximum(shortest - lengths, lengths - longest).clip(min=0)
    return list(
        np.lexsort(
            (np.random.default_rng(0).random(len(rows)), misfit, audience.objections_to_asking(products))
        )
    )


def _objections(audience: Audience, rows: np.ndarray, found: dict[str, np.ndarray]) -> np.ndarray:
    shown = np.hstack(list(found.values()))
    shown = np.where(shown >= 0, shown, rows[:, None])
    to_hits = audience.objections_to_showing(audience.build.short_rows(shown.ravel())).reshape(shown.shape)
    return np.asarray(audience.objections_to_asking(audience.build.short_rows(rows)) + to_hits.max(axis=1))


def _misspelt(title: str) -> str:
    word = max(title.split() or [title], key=lambda word: sum(map(str.isalpha, word)))
    middle = len(word) // 2
    return title.replace(word, word[:middle] + word[middle + 1 :], 1) if len(word) > 3 else title


def _search(
    build: Build, queries: pd.DataFrame, own_rows: np.ndarray, progress: Progress
) -> dict[str, np.ndarray]:
    """The nearest distinct titles, without the query's own relistings."""
    groups = build.facets.title_group
    found = {}
    for done, name in enumerate(build.methods):
        progress("Looking for wins and losses", done / len(build.methods))
        neighbours = outside_neighbours(build.searcher(name), _RETRIEVED, queries).collapsed(groups)
        found[name] = np.full((len(queries), SHOWN), -1)
        for query, own_row in enumerate(own_rows):
            rows = neighbours.rows[neighbours.query_rows == query]
            kept = (rows if own_row == UNLISTED else rows[groups[rows] != groups[own_row]])[:SHOWN]
            found[name][query, : len(kept)] = kept
    return found

"""Anchors, and what each method ranks nearest to them. The cost hardly grows with the catalog."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.builds.neighbours import listed_neighbours
from prodsim_core.features.text import words
from prodsim_core.labels.tasks.content import Product, snapshots
from prodsim_core.vectors.encoding import Encoding, Pairs

DEPTH, DRAWN_FOR_A_CHECK = 40, 30
_SAMPLE = 6_000
_FEWEST_TO_TELL, _TYPICAL = 5, 0.15


class NearProducts:
    def __init__(self, build: Build, random: np.random.Generator) -> None:
        self.build = build
        self.random = random
        self.sample = np.sort(random.choice(len(build), min(len(build), _SAMPLE), replace=False))
        self._titles = build.column("title")
        self._words: dict[int, set[str]] = {}
        self._sample_encodings: dict[str, Encoding] = {}

    def anchors(self, count: int) -> np.ndarray:
        """At even steps through the categories, so that each gets its share of the catalog."""
        shuffled = self.random.permutation(self.sample)
        ordered = shuffled[np.argsort(self.build.facets.category[shuffled], kind="stable")]
        steps = (np.arange(count) + self.random.random()) * len(ordered) / count
        return self.random.permutation(ordered[steps.astype(np.int64)])

    def strangers(self) -> tuple[Product, Product | None]:
        """A product, and one that shares no word with it."""
        row, *others = self.anchors(DRAWN_FOR_A_CHECK).tolist()
        far = [
            other for other in others if other != row and self.words_of(other).isdisjoint(self.words_of(row))
        ]
        product, *unrelated = snapshots(self.build.take([row, *far[:1]]))
        return product, next(iter(unrelated), None)

    def words_of(self, row: int) -> set[str]:
        if row not in self._words:
            self._words[row] = set(words(self._titles.iat[row]))
        return self._words[row]

    def names_a_product(self, row: int) -> bool:
        """False for "Bundle for Sam" or "Must see!", which nobody can compare.

        Where its category has enough products to tell, a title must have a word that is typical of it.
        """
        if self.build.reader.says(self._titles.iat[row], "reserved") or len(self.words_of(row)) < 2:
            return False
        facets = self.build.facets
        own, others = facets.category[row], self.sample != row
        alike = (self._sample_categories == own) & others
        if alike.sum() < _FEWEST_TO_TELL or not facets.categories[own]:
            return True
        named = self.words_of(row) - set(words(facets.brands[facets.brand[row]]))
        holders = (
            alike[places][others[places]] for word in named if (places := self._places_of_word.get(word))
        )
        return any(held.sum() >= 2 and held.mean() >= _TYPICAL for held in holders)

    @cached_property
    def _sample_categories(self) -> np.ndarray:
        return self.build.facets.category[self.sample]

    def nearest(self, method: str, anchors: Sequence[int], no_shared_word: bool) -> list[list[int]]:
        """For each anchor up to `DEPTH` rows, best first, one for each title and none with the anchor's."""
        rows = np.array(anchors)
        if no_shared_word:
            ranked = self._nearest_in_other_words(method, rows)
        else:
            found = listed_neighbours(self.build, method, DEPTH, rows)
            ranked = [found.rows[found.query_rows == place] for place in range(len(rows))]
        groups = self.build.facets.title_group
        lists = []
        for anchor, near in zip(rows, ranked, strict=True):
            near = near[groups[near] != groups[anchor]]
            lists.append(near[np.sort(np.unique(groups[near], return_index=True)[1])][:DEPTH].tolist())
        return lists

    def _nearest_in_other_words(self, name: str, anchors: np.ndarray) -> list[np.ndarray]:
        """Within the sample: in a large catalog, thousands of the nearest products all share a word."""
        method, encoding = self.build.method(name), self.build.encoding(name)
        if name not in self._sample_encodings:
            self._sample_encodings[name] = encoding.take(self.sample)
        sample = self._sample_encodings[name]
        queries = method.as_queries(encoding.take(anchors))
        retrieving = [part for part in ("dense", "sparse") if part in sample.parts]
        dots = [(sample.parts[part] @ queries.parts[part].T).T for part in retrieving]
        dots = [dot if isinstance(dot, np.ndarray) else dot.toarray() for dot in dots]
        ranked = []
        for place, anchor in enumerate(anchors):
            allowed = sample.known & queries.known[place]
            for word in self.words_of(anchor):
                allowed[self._places_of_word.get(word, [])] = False
            places = np.flatnonzero(allowed)
            best = np.unique([places[np.argsort(-dot[place, places])[:DEPTH]] for dot in dots])
            if len(best):
                best = best[
                    np.argsort(-method.score(Pairs(queries, np.full(len(best), place), sample, best)))
                ]
            ranked.append(self.sample[best])
        return ranked

    @cached_property
    def _places_of_word(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, title in enumerate(self._titles.take(self.sample).tolist()):
            for word in words(title):
                places.setdefault(word, []).append(place)
        return places

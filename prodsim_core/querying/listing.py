"""Lists that keep to rules. One product's list and a whole catalog's are made here, so they are the same."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.features.variants import variant_key
from prodsim_core.querying.rules import Rules
from prodsim_core.search.conditions import BLANK
from prodsim_core.search.filters import QueryLacksField, Selection
from prodsim_core.search.searcher import Neighbours

Search = Callable[[np.ndarray, int, Selection | None], Neighbours]
"""From some of the queries, a count and a selection to their neighbours."""
PairScores = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From queries and catalog rows to their scores."""

_FIRST_LOOK = 50


@dataclass(frozen=True)
class Lister:
    build: Build
    rules: Rules
    k: int
    collapse: bool = False

    def lists(
        self,
        queries: pd.DataFrame,
        own_rows: np.ndarray,
        search: Search,
        score: PairScores,
        lenient: bool = False,
    ) -> Neighbours:
        """`queries` has the `query_columns`. If `lenient`, one that lacks what a filter needs gets no list."""
        reads = self.rules.reads(self.build.columns)
        groups = queries.groupby(reads, dropna=False).indices.values() if reads else [np.arange(len(queries))]
        found = []
        for asked in groups:
            try:
                selection = self.rules.select(self.build.facets, queries.iloc[asked[0]], self.build.columns)
            except QueryLacksField:
                if not lenient:
                    raise
                continue
            if self._ranks_alone:
                hits = search(asked, self.k, selection)
                hits = hits.take(hits.scores >= self._lowest)
                found.append(replace(hits, query_rows=asked[hits.query_rows]))
            else:
                found += self._picked(asked, own_rows, selection, search, score)
        joined = Neighbours.joined(found)
        return joined.take(np.argsort(joined.query_rows, kind="stable"))

    @property
    def query_columns(self) -> list[str]:
        return ["id", *(name for name in self.rules.reads(self.build.columns) if name != "id")]

    @property
    def _ranks_alone(self) -> bool:
        return not (self.caps or self.rules.one_variant or self.rules.pinned or self.rules.banned)

    @property
    def _lowest(self) -> float:
        return -np.inf if self.rules.min_score is None else self.rules.min_score - 1e-6

    @cached_property
    def caps(self) -> list[tuple[np.ndarray, int]]:
        columns = self.build.columns
        caps = [(columns.codes(columns.name(name)), most) for name, most in self.rules.at_most.items()]
        return caps + ([(self.build.relistings, 1)] if self.collapse else [])

    @cached_property
    def _pinned(self) -> dict[int, list[int]]:
        meeting = [self.build.columns.meeting(condition) for condition in self.rules.where]
        pinned = self._partners(self.rules.pinned).items()
        return {own: [row for row in rows if all(mask[row] for mask in meeting)] for own, rows in pinned}

    @cached_property
    def _banned(self) -> dict[int, list[int]]:
        return self._partners([*self.rules.banned, *((other, one) for one, other in self.rules.banned)])

    def _partners(self, pairs: Sequence[tuple[str, str]]) -> dict[int, list[int]]:
        """A pair rests while the build lacks one of its products."""
        partners: dict[int, list[int]] = {}
        for own, row in self.build.rows_of(id for pair in pairs for id in pair).reshape(-1, 2).tolist():
            if min(own, row) >= 0 and own != row and row not in partners.setdefault(own, []):
                partners[own].append(row)
        return partners

    def _picked(
        self,
        asked: np.ndarray,
        own_rows: np.ndarray,
        selection: Selection | None,
        search: Search,
        score: PairScores,
    ) -> list[Neighbours]:
        depth, found = max(_FIRST_LOOK, self.k), []
        first = search(asked, depth, selection)
        bounds = np.searchsorted(first.query_rows, np.arange(len(asked) + 1))
        for place, query in enumerate(asked.tolist()):
            own, hits = int(own_rows[query]), first.take(slice(bounds[place], bounds[place + 1]))
            banned = self._banned.get(own, [])
            pins = np.array(
                [row for row in self._pinned.get(own, []) if row not in banned][: self.k], np.int64
            )
            draft = _Draft(self, own, banned)
            draft.pin(pins, score(np.full(len(pins), query), pins) if len(pins) else np.empty(0))
            # What is full is shut out of the next search, so that a large brand cannot crowd out the rest.
            while draft.offer(hits, self._lowest) and len(hits.rows) == depth:
                hits = search(np.array([query]), depth, draft.remaining(selection))
            found.append(draft.result(query, len(pins)))
        return found

    def variant(self, row: int) -> Hashable:
        return self.build.facets.brand[row], variant_key(self.build.column("title").array[row])


class _Draft:
    """One list, while it fills."""

    def __init__(self, lister: Lister, own: int, banned: list[int]) -> None:
        self.lister = lister
        self.scores: dict[int, float] = {}
        self.passed = set(banned)
        self.counts = [Counter[int]() for _ in lister.caps]
        self.variants = {lister.variant(own)} if lister.rules.one_variant and own >= 0 else set()

    def pin(self, rows: np.ndarray, scores: np.ndarray) -> None:
        for row, score in zip(rows.tolist(), scores.tolist(), strict=True):
            self._add(row, score)

    def offer(self, hits: Neighbours, lowest: float) -> bool:
        """Take what fits, best first. Gives whether more would be of use."""
        lister = self.lister
        for row, score in zip(hits.rows.tolist(), hits.scores.tolist(), strict=True):
            if len(self.scores) == lister.k or score < lowest:
                return False
            caps = zip(lister.caps, self.counts, strict=True)
            fits = row not in self.passed and all(counts[codes[row]] < most for (codes, most), counts in caps)
            if fits and not (lister.rules.one_variant and lister.variant(row) in self.variants):
                self._add(row, score)
            self.passed.add(row)
        return len(self.scores) < lister.k

    def remaining(self, selection: Selection | None) -> Selection:
        build = self.lister.build
        mask = np.ones(len(build), dtype=bool) if selection is None else selection.mask.copy()
        mask[list(self.passed)] = False
        for (codes, most), counts in zip(self.lister.caps, self.counts, strict=True):
            mask &= ~np.isin(codes, [code for code, count in counts.items() if count >= most])
        return Selection(build.facets, None, None, None, mask)

    def result(self, query: int, pins: int) -> Neighbours:
        rows, scores = np.array(list(self.scores), np.int64), np.array(list(self.scores.values()), np.float32)
        order = np.r_[:pins, pins + np.argsort(-scores[pins:], kind="stable")]
        return Neighbours(np.full(len(rows), query), rows[order], scores[order])

    def _add(self, row: int, score: float) -> None:
        self.scores[row] = score
        self.passed.add(row)
        if self.lister.rules.one_variant:
            self.variants.add(self.lister.variant(row))
        for (codes, _), counts in zip(self.lister.caps, self.counts, strict=True):
            counts[codes[row]] += codes[row] != BLANK

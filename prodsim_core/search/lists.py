"""Lists that keep to rules. One product's list and a whole catalog's are made here, so they are the same."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.features.variants import variant_hashes
from prodsim_core.indexes.conditions import BLANK
from prodsim_core.indexes.filters import RelativeFilter, Selection, among
from prodsim_core.indexes.searcher import Neighbours
from prodsim_core.methods.contract import score_known
from prodsim_core.methods.registry import METHODS
from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.search.lookup import relistings
from prodsim_core.search.rules import Rules
from prodsim_core.vectors.encoding import Encoding, Pairs

_FIRST_LOOK = 50
# A filter that keeps less of the catalog goes into the search. A looser one is checked on the candidates.
_TIGHT_BELOW = 0.5
_IDS_NAMED = 5


@dataclass(frozen=True)
class Asking:
    """Some queries, and how to search for them."""

    own_rows: np.ndarray
    search: Callable[[np.ndarray, int, Selection | None], Neighbours]
    """From some of the queries, a count and a selection to their neighbours."""
    score: Callable[[np.ndarray, np.ndarray], np.ndarray] = lambda _, rows: np.zeros(len(rows))
    """From queries and catalog rows to their scores."""
    pool: int = 0
    """So many neighbours cost no more than fewer."""
    for_storefront: bool = False

    @classmethod
    def by_vectors(cls, build: Build, method: str, queries: Encoding, own_rows: np.ndarray) -> "Asking":
        """`queries` come from `Lister.as_queries`."""

        def search(asked: np.ndarray, k: int, selection: Selection | None) -> Neighbours:
            searcher = build.searcher(method, local=selection is not None and selection.is_local)
            return searcher.search(queries.take(asked), own_rows[asked], k, selection)

        def score(asked: np.ndarray, rows: np.ndarray) -> np.ndarray:
            return score_known(build.method(method), Pairs(queries, asked, build.encoding(method), rows))

        for_storefront = build.entry(method).answers_shoppers and bool((own_rows >= 0).all())
        return cls(own_rows, search, score, build.method(method).pool, for_storefront)


class _Cap(NamedTuple):
    codes: np.ndarray
    most: int
    counts_query: bool = False


class Lister:
    """Some rules, worked out for one build. Rules that do not fit its columns are refused."""

    def __init__(self, build: Build, rules: Rules) -> None:
        self.build, self.rules, self.k = build, rules, rules.length
        self.notes: list[str] = []
        """What the rules name and the catalog lacks."""
        columns = build.columns
        self.fixed = rules.select(build.facets, columns, lambda problem: self.notes.append(str(problem)))
        self.relative = RelativeFilter(rules, build.facets, columns)
        self.lowest = -np.inf if rules.min_score is None else rules.min_score - 1e-6
        self._is_tight = self.fixed is not None and self.fixed.mask.mean() < _TIGHT_BELOW
        self._at_most = {columns.name(name): most for name, most in rules.at_most.items()}
        pinned = self._partners("pin", rules.pinned)
        meeting = self.fixed.others if self.fixed else None
        self._pinned = _by_first(pinned if meeting is None else pinned[meeting[pinned[:, 1]]])
        banned = self._partners("ban", rules.banned)
        self._banned = _by_first(np.vstack([banned, banned[:, ::-1]]))

    @classmethod
    def of(cls, build: Build, rules: Rules) -> "Lister":
        return build.columns.remembered(rules.key, lambda: cls(build, rules))

    def as_queries(self, method: str, encoding: Encoding) -> Encoding:
        loaded = self.build.method(method)
        return loaded.as_queries(
            encoding, self.rules.weights if loaded.blocks and self.rules.weights else None
        )

    def repeats(self, asking: Asking) -> np.ndarray | None:
        """Equal among the products of which a list holds only one, if it is to hold no repeats."""
        if asking.for_storefront and "title" not in self._at_most:
            return self.build.facets.title_group
        return self.build.kept(relistings) if self.rules.collapse else None

    def lists(self, asking: Asking, values: Mapping[str, Sequence[Any]]) -> Neighbours:
        """`values` has the queries' own, for each column that `relative` reads.

        Most lists fill from one search that ignores the rules, which all queries share. The others search again.
        """
        caps = [_Cap(self.build.columns.codes(name), most) for name, most in self._at_most.items()]
        if self.rules.one_variant:
            caps.append(
                _Cap(self.build.columns.remembered(_variants, lambda: _variants(self.build)), 1, True)
            )
        if (repeats := self.repeats(asking)) is not None:
            caps.append(_Cap(repeats, 1))
        if not (caps or values or self.fixed or self._pinned or self._banned):
            found = asking.search(np.arange(len(asking.own_rows)), self.k, None)
            return found.take(found.scores >= self.lowest)

        depth = max(asking.pool or _FIRST_LOOK, 2 * self.k)

        def still_short(drafts: list[_DraftList], selection: Selection | None) -> list[_DraftList]:
            hits = asking.search(np.array([draft.query for draft in drafts]), depth, selection)
            bounds = pairwise(np.searchsorted(hits.query_rows, np.arange(len(drafts) + 1)).tolist())
            return [
                draft
                for draft, (start, end) in zip(drafts, bounds, strict=True)
                if draft.offer(hits.rows[start:end], hits.scores[start:end]) and end - start == depth
            ]

        drafts, first = self._drafts(asking, values, caps), self.fixed if self._is_tight else None
        alike: dict[Selection | None, list[_DraftList]] = {}
        for draft in still_short(drafts, first):
            alike.setdefault(draft.selection, []).append(draft)
        for selection, short in alike.items():
            # A copy holds the mask, so that thousands of them are not kept at once.
            own = selection if selection is self.fixed else selection and replace(selection)
            for draft in short if selection is first else still_short(short, own):
                # What is full is shut out of the next search, so that a large brand cannot crowd out the rest.
                while still_short([draft], draft.remaining(own)):
                    pass
        entries = [draft.entries() for draft in drafts]
        return Neighbours(
            np.repeat(np.arange(len(drafts)), [len(each) for each in entries]),
            np.array([row for row, _ in chain(*entries)], dtype=np.int64),
            np.array([score for _, score in chain(*entries)], dtype=np.float32),
        )

    def _drafts(
        self, asking: Asking, values: Mapping[str, Sequence[Any]], caps: list[_Cap]
    ) -> list["_DraftList"]:
        selections: dict[str, Selection | None] = {}
        drafts = []
        for query, row in enumerate(asking.own_rows.tolist()):
            own = {name: column[query] for name, column in values.items()}
            if (key := repr(own)) not in selections:
                selections[key] = self.relative.narrowed(self.fixed, own)
            banned = self._banned.get(row, [])
            draft = _DraftList(self, query, row, selections[key], caps, banned)
            if pins := [pin for pin in self._pinned.get(row, ()) if pin not in banned][: self.k]:
                draft.pin(pins, asking.score(np.full(len(pins), query), np.array(pins)))
            drafts.append(draft)
        return drafts

    def _partners(self, kind: str, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """Pairs of rows. A pair rests while the build lacks one of its products."""
        ids = list(chain(*pairs))
        rows = self.build.rows_of(ids) if ids else np.empty(0, dtype=np.int64)
        if unknown := list(dict.fromkeys(f"'{id}'" for id, row in zip(ids, rows, strict=True) if row < 0)):
            more = f" and {len(unknown) - _IDS_NAMED:,} more" * (len(unknown) > _IDS_NAMED)
            self.notes.append(
                f"A {kind} has no effect while the catalog lacks its product: {', '.join(unknown[:_IDS_NAMED])}{more}."
            )
        rows = rows.reshape(-1, 2)
        return rows[(rows >= 0).all(axis=1) & (rows[:, 0] != rows[:, 1])]


class _DraftList:
    """One list, while it fills."""

    def __init__(
        self,
        lister: Lister,
        query: int,
        own: int,
        selection: Selection | None,
        caps: list[_Cap],
        banned: list[int],
    ) -> None:
        self.query, self.selection = query, selection
        self._lister, self._pins = lister, 0
        self._taken: list[tuple[int, float]] = []
        self._passed = set(banned)
        self._caps: list[tuple[np.ndarray, int, dict[int, int]]] = [
            (codes, most, {codes.item(own): 1} if counts_query and own >= 0 else {})
            for codes, most, counts_query in caps
        ]

    def pin(self, rows: list[int], scores: np.ndarray) -> None:
        for row, score in zip(rows, scores.tolist(), strict=True):
            self._add(row, score)
        self._passed.update(rows)
        self._pins = len(rows)

    def offer(self, rows: np.ndarray, scores: np.ndarray) -> bool:
        """Take what fits, best first. Gives whether more would be of use."""
        lister = self._lister
        scores_hold = not len(scores) or scores[-1] >= lister.lowest
        if self.selection:
            allowed = self.selection.allows(rows)
            rows, scores = rows[allowed], scores[allowed]
        for row, score in zip(rows.tolist(), scores.tolist(), strict=True):
            if len(self._taken) == lister.k or score < lister.lowest:
                return False
            if row not in self._passed and self._fits(row):
                self._add(row, score)
            self._passed.add(row)
        return len(self._taken) < lister.k and bool(scores_hold)

    def remaining(self, selection: Selection | None) -> Selection:
        build = self._lister.build
        mask = selection.mask.copy() if selection else np.ones(len(build), dtype=bool)
        mask[list(self._passed)] = False
        for codes, most, counts in self._caps:
            mask &= ~among(codes, [code for code, count in counts.items() if count >= most])
        return Selection(build.facets, others=mask)

    def entries(self) -> list[tuple[int, float]]:
        """Rows and scores: the pinned, then the best first."""
        return self._taken[: self._pins] + sorted(self._taken[self._pins :], key=lambda entry: -entry[1])

    def _fits(self, row: int) -> bool:
        return all(counts.get(codes.item(row), 0) < most for codes, most, counts in self._caps)

    def _add(self, row: int, score: float) -> None:
        self._taken.append((row, score))
        for codes, _, counts in self._caps:
            if (code := codes.item(row)) != BLANK:
                counts[code] = counts.get(code, 0) + 1


def _variants(build: Build) -> np.ndarray:
    """Equal among the sizes and colours of one product."""
    titles = pd.factorize(variant_hashes(build.reading_of()))[0]
    return titles * len(build.facets.brands) + build.facets.brand


def _by_first(pairs: np.ndarray) -> dict[int, list[int]]:
    partners: dict[int, list[int]] = {}
    for own, row in dict.fromkeys(map(tuple, pairs.tolist())):
        partners.setdefault(own, []).append(row)
    return partners


def check_weights(build: Build, rules: Rules, methods: Sequence[str]) -> None:
    """Raises unless each weight is for a block of one of the methods."""
    if not rules.weights:
        return
    blocks = [block for name in dict.fromkeys(methods) for block in build.method(name).blocks]
    if not blocks:
        able = " and ".join(f"'{name}'" for name, entry in METHODS.items() if entry.reweightable)
        raise ProdsimError(f"Block weights apply to {able}, which is not among the methods asked for.")
    for block in rules.weights.keys() - blocks:
        raise unknown_choice("block", block, blocks)

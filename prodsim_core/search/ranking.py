"""One query's neighbours by one method, with the products to show."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.indexes.searcher import Neighbours
from prodsim_core.methods.contract import Explanation
from prodsim_core.search.lists import Asking, Lister
from prodsim_core.search.query import Query, values_at
from prodsim_core.search.query_words import Synonyms
from prodsim_core.search.rules import Rules
from prodsim_core.search.typed_query import Shopping
from prodsim_core.vectors.encoding import Encoding, Pairs

RANKING_COLUMNS = ["method", "rank", "id", "title", "score", "percentile", "brand", "category", "price"]
_NUMBERS = {"rank": int, "score": float, "percentile": int, "price": float, "row": int, "listings": int}
_RELISTINGS_SHOWN = 20


@dataclass(frozen=True, eq=False)
class Ranking:
    """Its tables are made when first asked for: they take longer than the search."""

    method: str
    _query: Query = field(repr=False)
    _lister: Lister = field(repr=False)
    _found: Neighbours = field(repr=False)
    _repeats: np.ndarray | None = field(repr=False)
    reason: str = ""
    """Set when the method cannot represent the query; there are no hits then."""
    explanations: list[Explanation] = field(default_factory=list)
    corrected: str = ""
    """A shopper's query as it was understood, if a word was changed."""

    def __len__(self) -> int:
        return len(self._found.rows)

    @cached_property
    def hits(self) -> pd.DataFrame:
        """Best first: `RANKING_COLUMNS`, `row`, `listings`, and the rest of the clean table."""
        added = {
            name: self.values(name) for name in ("method", "rank", "score", "percentile", "row", "listings")
        }
        products = self._query.build.take(self._found.rows).drop(columns=list(added), errors="ignore")
        return pd.concat([as_table(added), products], axis=1)

    def values(self, column: str) -> list[Any]:
        """One column of `hits`."""
        build, found = self._query.build, self._found
        match column:
            case "method":
                return [self.method] * len(self)
            case "rank":
                return list(range(1, len(self) + 1))
            case "score":
                return list(found.scores.astype(np.float64).round(6).tolist())
            case "percentile":
                return list(build.manifest.methods[self.method].search.percentile(found.scores).tolist())
            case "row":
                return list(found.rows.tolist())
            case "listings":
                return [1 + len(self._left_out.get(row, ())) for row in found.rows.tolist()]
        return values_at(build, column, found.rows)

    @cached_property
    def relistings(self) -> dict[int, pd.DataFrame]:
        """A hit's row -> the first of the listings that it stands for."""
        short_rows = self._query.build.short_rows
        return {
            row: short_rows(rows[:_RELISTINGS_SHOWN]) for row, rows in self._left_out.items() if len(rows)
        }

    @cached_property
    def _left_out(self) -> dict[int, np.ndarray]:
        """For each hit, its repeats that pass the filter."""
        groups, query, lister, rows = self._repeats, self._query, self._lister, self._found.rows
        if groups is None:
            return {}
        order = query.build.columns.remembered(
            ("order", id(groups)), lambda: np.argsort(groups, kind="stable")
        )
        starts, ends = (np.searchsorted(groups, groups[rows], side, order) for side in ("left", "right"))
        selection = lister.relative.narrowed(
            lister.fixed, {name: query.value(name) for name in lister.relative.reads}
        )
        left_out = {}
        for row, start, end in zip(rows.tolist(), starts.tolist(), ends.tolist(), strict=True):
            if end - start > 1:
                alike = order[start:end]
                allowed = selection.allows(alike) if selection else True
                left_out[row] = alike[(alike != row) & (alike != query.row) & allowed]
        return left_out


def as_table(columns: Mapping[str, list[Any]]) -> pd.DataFrame:
    arrays: dict[str, Any] = {
        name: np.array(values, _NUMBERS[name]) if name in _NUMBERS else pd.array(values, dtype="str")
        for name, values in columns.items()
    }
    return pd.DataFrame(arrays, copy=False)


def rank(
    build: Build,
    query: Query,
    method: str,
    rules: Rules | None = None,
    synonyms: Synonyms = (),
    explain: bool = False,
) -> Ranking:
    entry, lister, own_rows = build.entry(method), Lister.of(build, rules or Rules()), np.array([query.row])

    def listed(asking: Asking) -> tuple[Ranking, Neighbours]:
        found = lister.lists(asking, {name: [query.value(name)] for name in lister.relative.reads})
        return Ranking(method, query, lister, found, lister.repeats(asking)), found

    is_typed = not (query.listed or query.is_photo)
    if is_typed and (shopping := Shopping.of(build, method, query.title, synonyms, query.given)):
        ranking, found = listed(Asking(own_rows, shopping.search))
        explanations = shopping.explain(found.rows) if explain else []
        return replace(
            ranking, reason=shopping.reason, corrected=shopping.corrected, explanations=explanations
        )

    catalog, loaded = build.encoding(method), build.method(method)
    answerable = query.listed or (entry.reads_pictures if query.is_photo else entry.reads_text)
    encoding = query.encode(build, method) if answerable else _no_vector(catalog)
    asked = lister.as_queries(method, encoding)
    ranking, found = listed(Asking.by_vectors(build, method, asked, own_rows))
    if not ranking and not asked.known[0]:
        cause = loaded.cannot_represent
        if not answerable:
            cause = "it reads no text, so it knows only the catalog's own products"
            cause = "it needs a title, and this is a photo" if query.is_photo else cause
        elif encoding.known[0] and loaded.blocks:
            cause = "every block that the query fills is switched off"
        return replace(ranking, reason=f"{entry.label} cannot answer: {cause}.")
    if not (explain and ranking):
        return ranking
    pairs, titles = Pairs(asked, found.query_rows, catalog, found.rows), ranking.values("title")
    return replace(ranking, explanations=loaded.explain(pairs, [query.title] * len(titles), titles))


def _no_vector(catalog: Encoding) -> Encoding:
    return Encoding(np.zeros(1, dtype=bool), catalog.take(slice(1)).parts)

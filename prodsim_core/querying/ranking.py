"""One query's neighbours by one method, with the products to show."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.methods.contract import Explanation, score_known
from prodsim_core.querying.listing import Lister, PairScores, Search
from prodsim_core.querying.query import Query
from prodsim_core.querying.rules import Rules
from prodsim_core.querying.shopping import Shopping
from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.search.filters import Selection
from prodsim_core.search.searcher import Neighbours, Searcher
from prodsim_core.search.wording import Synonyms
from prodsim_core.vectors.encoding import Encoding, Pairs

_RELISTINGS_SHOWN = 20
RANKING_COLUMNS = ["method", "rank", "id", "title", "score", "percentile", "brand", "category", "price"]


@dataclass(frozen=True)
class SearchOptions:
    k: int = 10
    rules: Rules = field(default_factory=Rules)
    weights: Mapping[str, float] = field(default_factory=dict)
    """Block -> multiplier, for the methods that have blocks."""
    collapse: bool = False
    """Show one of the listings that share a title and a brand, and count them in the column `listings`."""
    explain: bool = False
    synonyms: Synonyms = ()


@dataclass(frozen=True)
class Ranking:
    method: str
    hits: pd.DataFrame
    """Best first: `RANKING_COLUMNS`, `row`, `listings`, and the rest of the clean table."""
    reason: str = ""
    """Set when the method cannot represent the query; there are no hits then."""
    explanations: list[Explanation] = field(default_factory=list)
    corrected: str = ""
    """A shopper's query as it was understood, if a word was changed."""
    relistings: dict[int, pd.DataFrame] = field(default_factory=dict)
    """A hit's row -> the first of the listings that were collapsed into it."""


def rank(build: Build, query: Query, method: str, options: SearchOptions | None = None) -> Ranking:
    options = options or SearchOptions()
    if options.k < 1:
        raise ProdsimError("Ask for at least one neighbour.")
    searcher, entry = build.searcher(method), build.entry(method)
    weights, own_rows = _checked_weights(searcher, options.weights), np.array([query.row])
    lister = Lister(build, options.rules, options.k, options.collapse)

    is_bare = not (query.listed or query.described or query.is_photo)
    if is_bare and (shopping := Shopping.of(build, method, query.title, options.synonyms)):
        found = lister.lists(query.products, own_rows, shopping.search, lambda _, rows: np.zeros(len(rows)))
        ranking = replace(
            _ranking(build, method, query, found, options),
            reason=shopping.reason,
            corrected=shopping.corrected,
        )
        return replace(ranking, explanations=shopping.explain(found.rows)) if options.explain else ranking

    answerable = query.listed or (entry.reads_pictures if query.is_photo else entry.reads_text)
    encoding = query.encode(build, method) if answerable else _no_vector(searcher.catalog)
    asked = searcher.method.as_queries(encoding, weights)
    found = lister.lists(query.products, own_rows, *searches(build, method, asked, own_rows))
    ranking = _ranking(build, method, query, found, options)
    if ranking.hits.empty and not asked.known[0]:
        cause = searcher.method.cannot_represent
        if not answerable:
            cause = "it reads no text, so it knows only the catalog's own products"
            cause = "it needs a title, and this is a photo" if query.is_photo else cause
        elif encoding.known[0] and weights:
            cause = "every block that the query fills is switched off"
        return replace(ranking, reason=f"{entry.label} cannot answer: {cause}.")
    if not options.explain or ranking.hits.empty:
        return ranking
    pairs, titles = (
        Pairs(asked, found.query_rows, searcher.catalog, found.rows),
        ranking.hits["title"].tolist(),
    )
    return replace(ranking, explanations=searcher.method.explain(pairs, [query.title] * len(titles), titles))


def searches(build: Build, method: str, asked: Encoding, own_rows: np.ndarray) -> tuple[Search, PairScores]:
    """What a `Lister` needs to know of a method. `asked` comes from `Method.as_queries`."""

    def search(queries: np.ndarray, k: int, selection: Selection | None) -> Neighbours:
        searcher = build.searcher(method, local=selection is not None and selection.others is not None)
        return searcher.search(asked.take(queries), own_rows[queries], k, selection)

    def score(queries: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return score_known(build.method(method), Pairs(asked, queries, build.encoding(method), rows))

    return search, score


def _ranking(build: Build, method: str, query: Query, found: Neighbours, options: SearchOptions) -> Ranking:
    alike = _relistings(build, query, found.rows, options.rules) if options.collapse else {}
    added = {
        "method": method,
        "rank": found.ranks,
        "score": found.scores.astype(np.float64).round(6),
        "percentile": build.manifest.methods[method].search.percentile(found.scores),
        "row": found.rows,
        "listings": np.array([1 + len(alike.get(row, ())) for row in found.rows.tolist()], dtype=np.int64),
    }
    products = build.take(found.rows).drop(columns=list(added), errors="ignore")
    shown = {row: build.short_rows(rows[:_RELISTINGS_SHOWN]) for row, rows in alike.items() if len(rows)}
    return Ranking(method, pd.concat([pd.DataFrame(added), products], axis=1), relistings=shown)


def _relistings(build: Build, query: Query, found: np.ndarray, rules: Rules) -> dict[int, np.ndarray]:
    """For each of `found`, the other listings of its kind that pass the filter."""
    groups = build.relistings
    rows = np.flatnonzero(np.isin(groups, groups[found]))
    selection = rules.select(build.facets, query.product, build.columns)
    rows = rows[(rows != query.row) & (selection.mask[rows] if selection else True)]
    return {row: rows[(groups[rows] == groups[row]) & (rows != row)] for row in found.tolist()}


def _no_vector(catalog: Encoding) -> Encoding:
    return Encoding(np.zeros(1, dtype=bool), catalog.take(slice(1)).parts)


def _checked_weights(searcher: Searcher, weights: Mapping[str, float]) -> Mapping[str, float] | None:
    blocks = searcher.method.blocks
    if not blocks or not weights:
        return None
    for block, weight in weights.items():
        if block not in blocks:
            raise unknown_choice("block", block, blocks)
        if not 0 <= weight <= 100:
            raise ProdsimError(f"The weight of '{block}' must be between 0 and 100.")
    return weights

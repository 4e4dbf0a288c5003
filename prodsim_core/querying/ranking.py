"""One query's neighbours by one method, with the products to show."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.methods.contract import Explanation
from prodsim_core.querying.query import Query
from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.search.filters import Filter, Selection
from prodsim_core.search.searcher import Neighbours, Searcher
from prodsim_core.vectors.encoding import Encoding, Pairs

RANKING_COLUMNS = ["method", "rank", "id", "title", "score", "percentile", "brand", "category", "price"]


@dataclass(frozen=True)
class SearchOptions:
    k: int = 10
    filter: Filter = field(default_factory=Filter)
    weights: Mapping[str, float] = field(default_factory=dict)
    """Block -> multiplier, for the methods that have blocks."""
    collapse: bool = False
    """Show one of the listings that share a title, and count them in the column `listings`."""
    explain: bool = False


@dataclass(frozen=True)
class Ranking:
    method: str
    hits: pd.DataFrame
    """Best first: `RANKING_COLUMNS`, `row`, `listings`, and the rest of the clean table."""
    reason: str = ""
    """Set when the method cannot represent the query; there are no hits then."""
    explanations: list[Explanation] = field(default_factory=list)


def rank(build: Build, query: Query, method: str, options: SearchOptions | None = None) -> Ranking:
    options = options or SearchOptions()
    if options.k < 1:
        raise ProdsimError("Ask for at least one neighbour.")
    searcher = build.searcher(method)
    selection = options.filter.select(build.facets, query.product)
    weights = _checked_weights(searcher, options.weights)
    entry = build.entry(method)
    answerable = query.listed or entry.reads_text
    encoding = query.encode(build, method) if answerable else _no_vector(searcher.catalog)
    asked = searcher.method.as_queries(encoding, weights)
    own_row = np.array([query.row])
    if options.collapse:
        found, listings = _collapsed(searcher, asked, own_row, options.k, selection, build.facets.title_group)
    else:
        found = searcher.search(asked, own_row, options.k, selection)
        listings = np.ones(len(found.rows), dtype=np.int64)
    products = build.take(found.rows)
    added = {
        "method": method,
        "rank": found.ranks,
        "score": found.scores.astype(np.float64).round(6),
        "percentile": build.manifest.methods[method].search.percentile(found.scores),
        "row": found.rows,
        "listings": listings,
    }
    hits = pd.concat([pd.DataFrame(added), products.drop(columns=list(added), errors="ignore")], axis=1)
    if not asked.known[0]:
        cause = searcher.method.cannot_represent
        if not answerable:
            cause = "it reads no text, so it knows only the catalog's own products"
        elif encoding.known[0]:
            cause = "every block that the query fills is switched off"
        return Ranking(method, hits, f"{entry.label} cannot answer: {cause}.")
    if not options.explain or hits.empty:
        return Ranking(method, hits)
    pairs = Pairs(asked, found.query_rows, searcher.catalog, found.rows)
    explanations = searcher.method.explain(pairs, [query.title] * len(hits), hits["title"].tolist())
    return Ranking(method, hits, explanations=explanations)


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


def _collapsed(
    searcher: Searcher,
    asked: Encoding,
    own_row: np.ndarray,
    k: int,
    selection: Selection | None,
    title_groups: np.ndarray,
) -> tuple[Neighbours, np.ndarray]:
    """The best listing of each of the k nearest titles, and how many listings that pass the filter share it."""
    wanted = max(k, searcher.method.pool) if searcher.method.pool else 2 * k
    while True:
        found = searcher.search(asked, own_row, wanted, selection)
        distinct = found.collapsed(title_groups)
        if len(distinct.rows) >= k or len(found.rows) < wanted:
            break
        wanted *= 4
    found = distinct.take(distinct.ranks <= k)
    groups = title_groups[found.rows]
    rows = np.flatnonzero(np.isin(title_groups, groups))
    rows = rows[rows != own_row[0]]
    if selection is not None:
        rows = rows[selection.mask[rows]]
    return found, (title_groups[rows][:, None] == groups).sum(axis=0)

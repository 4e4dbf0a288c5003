"""Several methods' rankings of one query, and what they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import combinations

import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.methods.registry import METHODS
from prodsim_core.querying.query import Query
from prodsim_core.querying.ranking import RANKING_COLUMNS, Ranking, SearchOptions, rank
from prodsim_core.runtime.errors import ProdsimError


@dataclass(frozen=True)
class Overlap:
    first: str
    second: str
    shared: int
    out_of: int


@dataclass(frozen=True)
class Comparison:
    """One query's neighbours by each method. A notebook shows it as its `table`."""

    query: Query
    rankings: dict[str, Ranking]
    places: dict[int, dict[str, int]]
    """Catalog row -> method -> rank. When relistings are collapsed, any of them stands for the rest."""
    collapsed: bool

    @property
    def table(self) -> pd.DataFrame:
        """One row a neighbour, by method and then best first."""
        columns = [*RANKING_COLUMNS, *(["listings"] if self.collapsed else [])]
        return pd.concat([ranking.hits[columns] for ranking in self.rankings.values()], ignore_index=True)

    @property
    def reasons(self) -> dict[str, str]:
        """Method -> why it cannot represent the query."""
        return {name: ranking.reason for name, ranking in self.rankings.items() if ranking.reason}

    @property
    def corrected(self) -> str:
        """A shopper's query as it was understood, if a word was changed."""
        return next((ranking.corrected for ranking in self.rankings.values() if ranking.corrected), "")

    @property
    def overlaps(self) -> list[Overlap]:
        """How many neighbours each two methods share."""
        answered = [ranking for ranking in self.rankings.values() if len(ranking.hits)]
        return [
            Overlap(
                first.method,
                second.method,
                sum(second.method in self.places[row] for row in first.hits["row"]),
                max(len(first.hits), len(second.hits)),
            )
            for first, second in combinations(answered, 2)
        ]

    def _repr_html_(self) -> str:
        reasons = "".join(f"<p>{escape(reason)}</p>" for reason in self.reasons.values())
        # The class stops a notebook from reading the text between two dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>Similar to <b>{escape(self.query.title)}</b></p>'
            f"{self.table.to_html(index=False, na_rep='')}{reasons}</div>"
        )


def compare(build: Build, query: Query, methods: Sequence[str], options: SearchOptions) -> Comparison:
    if options.weights and not any(build.entry(name).reweightable for name in methods):
        able = " and ".join(f"'{name}'" for name, entry in METHODS.items() if entry.reweightable)
        raise ProdsimError(f"Block weights apply to {able}, which is not among the methods asked for.")
    rankings = {name: rank(build, query, name, options) for name in dict.fromkeys(methods)}
    by_product: dict[int, dict[str, int]] = {}
    places = {}
    for name, ranking in rankings.items():
        for place, row in enumerate(ranking.hits["row"], start=1):
            product = int(build.relistings[row]) if options.collapse else row
            places[row] = by_product.setdefault(product, {})
            places[row][name] = place
    return Comparison(query, rankings, places, options.collapse)


def side_by_side_methods(build: Build) -> list[str]:
    """The two to compare first: the price network's, or else the two that lead the build."""
    published = [name for name in build.methods if build.entry(name).family == "network"]
    return published if len(published) == 2 else build.methods[:2]

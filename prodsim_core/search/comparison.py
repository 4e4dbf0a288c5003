"""Several methods' rankings of one query, and what they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import combinations
from typing import Any

import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.indexes.filters import as_text
from prodsim_core.search.lists import Lister
from prodsim_core.search.lookup import relistings
from prodsim_core.search.query import Query
from prodsim_core.search.query_words import Synonyms
from prodsim_core.search.ranking import RANKING_COLUMNS, Ranking, as_table, rank
from prodsim_core.search.rules import Rules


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
    rules: Rules
    notes: Sequence[str] = ()
    """What the rules name and the catalog lacks."""

    @property
    def table(self) -> pd.DataFrame:
        """One row a neighbour, by method and then best first."""
        return as_table(self._columns)

    @property
    def records(self) -> list[dict[str, Any]]:
        """The rows of `table` as plain data, which is several times as quick to make."""
        columns = self._columns
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    @property
    def _columns(self) -> dict[str, list[Any]]:
        return {
            name: [value for ranking in self.rankings.values() for value in ranking.values(name)]
            for name in (*RANKING_COLUMNS, *["listings"] * self.rules.collapse)
        }

    @cached_property
    def places(self) -> dict[int, dict[str, int]]:
        """Catalog row -> method -> rank. When relistings are collapsed, any of them stands for the rest."""
        by_product: dict[int, dict[str, int]] = {}
        places = {}
        for name, ranking in self.rankings.items():
            for place, row in enumerate(ranking.values("row"), start=1):
                product = int(self.query.build.kept(relistings)[row]) if self.rules.collapse else row
                places[row] = by_product.setdefault(product, {})
                places[row][name] = place
        return places

    @property
    def reasons(self) -> dict[str, str]:
        """Method -> why it cannot represent the query."""
        return {name: ranking.reason for name, ranking in self.rankings.items() if ranking.reason}

    @property
    def lacking(self) -> list[str]:
        """The columns in which a rule compares with the query, and the query has no value."""
        reads = Lister.of(self.query.build, self.rules).relative.reads
        return [name for name in reads if not as_text(self.query.value(name))]

    @property
    def corrected(self) -> str:
        """A shopper's query as it was understood, if a word was changed."""
        return next((ranking.corrected for ranking in self.rankings.values() if ranking.corrected), "")

    @property
    def overlaps(self) -> list[Overlap]:
        """How many neighbours each two methods share."""
        answered = [ranking for ranking in self.rankings.values() if ranking]
        return [
            Overlap(
                first.method,
                second.method,
                sum(second.method in self.places[row] for row in first.values("row")),
                max(len(first), len(second)),
            )
            for first, second in combinations(answered, 2)
        ]

    def _repr_html_(self) -> str:
        reasons = "".join(f"<p>{escape(reason)}</p>" for reason in (*self.reasons.values(), *self.notes))
        # The class stops a notebook from reading the text between two dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>Similar to <b>{escape(self.query.title)}</b></p>'
            f"{self.table.to_html(index=False, na_rep='')}{reasons}</div>"
        )


def compare(
    build: Build,
    query: Query,
    methods: Sequence[str],
    rules: Rules,
    synonyms: Synonyms = (),
    explain: bool = False,
) -> Comparison:
    rankings = {name: rank(build, query, name, rules, synonyms, explain) for name in dict.fromkeys(methods)}
    return Comparison(query, rankings, rules, Lister.of(build, rules).notes)


def side_by_side_methods(build: Build) -> list[str]:
    """The two to compare first: the price network's, or else the two that lead the build."""
    published = [name for name in build.methods if build.entry(name).family == "network"]
    return published if len(published) == 2 else build.methods[:2]

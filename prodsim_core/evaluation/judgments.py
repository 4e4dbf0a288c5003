"""People's ratings of the products that a query should find."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.cells.plain_text import one_line
from prodsim_core.catalog.formats.any_file import TableSource, read_table, source_name
from prodsim_core.evaluation.triplets import NothingToScore
from prodsim_core.features.text import title_key
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.search.query import LONGEST_FIELD


@dataclass(frozen=True)
class JudgedQuery:
    name: str
    """Its text, or the id of a listed product."""
    is_typed: bool
    gains: dict[int, float]
    """By catalog row."""


@dataclass(frozen=True)
class Judgments:
    queries: list[JudgedQuery]
    notes: list[str]

    def without(self, texts: Iterable[str]) -> "Judgments":
        unwanted = set(map(title_key, texts))
        return Judgments([one for one in self.queries if title_key(one.name) not in unwanted], self.notes)


def read_judgments(build: Build, source: TableSource, name: str = "") -> Judgments:
    """`query` (text) or `query_id` (a product), `id` and `relevance`. Several ratings of one pair are averaged."""
    cells = read_table(source, required=("id", "relevance"), optional=("query", "query_id", "finished"))
    file = name or source_name(source)
    if not {"query", "query_id"} & set(cells) or cells.empty:
        raise ProdsimError(f"{file} needs rows with the columns query or query_id, id and relevance.")
    table = cells.reindex(columns=["query", "query_id", "id"], fill_value="").apply(
        lambda column: column.str.strip()
    )
    table["query"] = one_line(table["query"].astype("str"))
    table["typed"] = table["query"] != ""
    table["name"] = table["query"].where(table["typed"], table["query_id"])
    table["gain"] = pd.to_numeric(cells["relevance"].str.replace(",", "."), errors="coerce")
    faults = {
        "the relevance must be a number from 0 up": ~table["gain"].between(0, 1e9),
        "the query is empty or too long": ~table["name"].str.len().between(1, LONGEST_FIELD),
    }
    for fault, wrong in faults.items():
        if wrong.any():
            raise ProdsimError(f"{file}, line {wrong.idxmax()}: {fault}.")
    half_rated: set[str] = set()
    if "finished" in cells:
        is_open = cells["finished"].str.strip().str.lower().isin(("false", "0", "no"))
        half_rated, table = set(table["name"][is_open]) - set(table["name"][~is_open]), table[~is_open]
    if table.empty:
        raise NothingToScore(f"No search in {file} is rated whole yet, with its conflicts settled.")
    table["row"] = build.rows_of(table["id"].tolist())
    known = (table["row"] >= 0) & (table["typed"] | (build.rows_of(table["name"].tolist()) >= 0))
    if not known.any():
        raise ProdsimError(
            f"No row of {file} is about this build, whose ids look like '{build.take([0])['id'].iloc[0]}'. "
            "A query_id is a product's id; a shopper's words go in a column named query."
        )
    gains: dict[tuple[str, bool], dict[int, float]] = {}
    for (text, typed, row), gain in (
        table[known].groupby(["name", "typed", "row"], sort=False)["gain"].mean().items()
    ):
        gains.setdefault((text, typed), {})[row] = gain
    queries = [JudgedQuery(*key, own) for key, own in gains.items() if max(own.values()) > 0]
    if not queries:
        raise NothingToScore(f"No product in {file} has a relevance above 0.")
    notes = [
        f"Measured on {len(queries):,} queries in {file}. A product that nobody judged counts as irrelevant."
    ]
    if half_rated:
        notes.append(f"Queries left out as half rated, unclear or in conflict: {len(half_rated):,}.")
    if not known.all():
        notes.append(f"{np.sum(~known):,} ratings are left out, because this build lacks their products.")
    if len(queries) < len(gains):
        notes.append(
            f"{len(gains) - len(queries):,} queries are left out, because no product is relevant to them."
        )
    return Judgments(queries, notes)

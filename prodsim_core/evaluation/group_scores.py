"""Finding the same product: top-1 accuracy, MAP@10 and recall@k against known groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.builds.neighbours import listed_neighbours
from prodsim_core.builds.table import ProductTable
from prodsim_core.catalog.formats.any_file import TableSource, read_table, source_name
from prodsim_core.evaluation.conclusion import conclusion
from prodsim_core.evaluation.leaderboard import Leaderboard, Marks, leaderboard
from prodsim_core.evaluation.marks import tuned_on
from prodsim_core.features.text import title_key
from prodsim_core.methods.registry import method_label
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent

_MAP_DEPTH = 10
_MOST_QUERIES = 50_000


@dataclass(frozen=True)
class Groups:
    of_row: np.ndarray
    """A group's number for each catalog row, or -1."""
    unknown_ids: int


@dataclass(frozen=True)
class Retrieval:
    """Methods scored on finding the same product."""

    board: Leaderboard
    """Of top-1 accuracy."""
    measures: pd.DataFrame
    """`method, top1_accuracy, map_at_10, recall_at_K`, best first."""
    notes: list[str]

    @property
    def conclusion(self) -> str:
        return conclusion(self.board, "products with a twin")


def read_groups(build: Build, source: TableSource) -> Groups:
    cells, file = read_table(source, required=("id", "group")), source_name(source)
    ids, groups = cells["id"].str.strip(), cells["group"].str.strip()
    if (nameless := (ids == "") & (groups != "")).any():
        raise ProdsimError(f"{file}, line {nameless.idxmax()}: the id is empty.")
    given = pd.DataFrame({"id": ids, "group": groups})[groups != ""].drop_duplicates()
    if (again := given["id"].duplicated()).any():
        line = again.idxmax()
        raise ProdsimError(f"{file}, line {line}: '{ids[line]}' is in another group already.")
    rows = build.rows_of(given["id"].tolist())
    if len(rows) and (rows < 0).all():
        raise ProdsimError(
            f"No id in {file} is in this build: it has '{given['id'].iloc[0]}', "
            f"and the build's ids look like '{build.take([0])['id'].iloc[0]}'."
        )
    of_row = np.full(len(build), -1)
    of_row[rows[rows >= 0]] = pd.factorize(given["group"][rows >= 0])[0]
    if np.bincount(of_row[of_row >= 0], minlength=1).max() < 2:
        raise ProdsimError(f"No two of this build's products share a group in {file}.")
    return Groups(of_row, int((rows < 0).sum()))


def measure_retrieval(
    build: Build, groups: Groups, methods: list[str], k: int = 10, progress: Progress = silent
) -> Retrieval:
    """Each product that has a twin is a query among all other products."""
    if k < 1:
        raise ProdsimError("Recall needs at least one neighbour.")
    twins_of_group = np.bincount(groups.of_row[groups.of_row >= 0]) - 1
    queries = np.flatnonzero((groups.of_row >= 0) & (twins_of_group[groups.of_row] > 0))
    notes = [f"{len(queries):,} products have a twin; each is a query among all {len(build):,} products."]
    if len(queries) > _MOST_QUERIES:
        queries = np.sort(np.random.default_rng(0).choice(queries, _MOST_QUERIES, replace=False))
        notes.append(f"A random {_MOST_QUERIES:,} of them were searched.")
    if groups.unknown_ids:
        notes.append(f"{groups.unknown_ids:,} of the file's ids are not in this build, and were left out.")
    own_group = groups.of_row[queries]
    twins = twins_of_group[own_group]
    depth = min(max(k, _MAP_DEPTH), len(build))
    marks, measures = {}, {}
    for name in methods:
        found = listed_neighbours(build, name, depth, queries, _under_name(name, progress))
        hits = np.zeros((len(queries), depth), dtype=bool)
        hits[found.query_rows, found.ranks - 1] = groups.of_row[found.rows] == own_group[found.query_rows]
        counted = ~np.isin(own_group, _seen_groups(build.table, groups, tuned_on(build, name)))
        answered = np.isin(np.arange(len(queries)), found.query_rows)
        counted &= answered | (name not in build.supplied)
        marks[name] = Marks(hits[:, 0], answered, counted)
        if counted.any():
            measures[name] = ranking_measures(hits[counted], twins[counted], k)
    board = leaderboard(marks, own_group)
    rows = [{"method": standing.method, **measures[standing.method]} for standing in board.standings]
    return Retrieval(board, pd.DataFrame(rows, columns=None if rows else ["method"]), notes)


def ranking_measures(hits: np.ndarray, twins: np.ndarray, k: int) -> dict[str, float]:
    """`hits` is queries × ranks; `twins` says how many each query could have found."""
    top = hits[:, :_MAP_DEPTH]
    precision = top.cumsum(axis=1) / np.arange(1, top.shape[1] + 1)
    return {
        "top1_accuracy": float(hits[:, 0].mean()),
        f"map_at_{_MAP_DEPTH}": float(((precision * top).sum(axis=1) / twins.clip(max=_MAP_DEPTH)).mean()),
        f"recall_at_{k}": float((hits[:, :k].sum(axis=1) / twins).mean()),
    }


def _seen_groups(table: ProductTable, groups: Groups, seen: frozenset[str]) -> np.ndarray:
    rows = np.flatnonzero(groups.of_row >= 0) if seen else np.empty(0, dtype=np.int64)
    titles = table.column("title").take(rows).tolist()
    return groups.of_row[rows[np.array([title_key(title) in seen for title in titles], dtype=bool)]]


def _under_name(method: str, progress: Progress) -> Progress:
    return lambda stage, done: progress(f"{method_label(method)}: {stage.lower()}", done)

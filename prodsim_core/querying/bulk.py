"""The lists of every product, for a storefront: how far they cover the catalog, and which have changed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build, in_chunks
from prodsim_core.catalog.notebook import table_html
from prodsim_core.querying.carrying import Carried
from prodsim_core.querying.listing import Lister
from prodsim_core.querying.ranking import searches
from prodsim_core.querying.rules import Rules
from prodsim_core.runtime.cache import Cache, CacheEntry, Result
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress
from prodsim_core.runtime.workers import LOCAL, Workers
from prodsim_core.search.searcher import Neighbours

_MOST_PARTS, _ROWS_A_PART, _FEW_LISTS = 50, 20_000, 500
# A product is recommended everywhere if it is in this share of the lists, and in several times its fair number.
_EVERYWHERE_SHARE, _EVERYWHERE_TIMES = 0.01, 10


@dataclass(frozen=True)
class Coverage:
    """How well the lists serve the whole catalog."""

    k: int
    table: pd.DataFrame
    """A row a product: `id, title, length` (of its own list), `recommended` (in how many others) and `problem`."""

    def count(self, problem: str) -> int:
        """Of "short list", "never recommended" or "recommended everywhere"."""
        return int(self.table["problem"].str.contains(problem).sum())

    def __str__(self) -> str:
        table, most = self.table, self.table.loc[self.table["recommended"].idxmax()]
        return (
            f"Of {len(table):,} products, {self.count('short'):,} have fewer than {self.k} neighbours "
            f"({(table['length'] == 0).sum():,} have none), {self.count('never'):,} are never recommended, and "
            f"{self.count('everywhere'):,} are recommended everywhere. "
            f"The most recommended, “{most['title']}”, is in {most['recommended']:,} lists."
        )


@dataclass(frozen=True, eq=False)
class Lists:
    """Every product's neighbours as `table` or `wide`, and their `coverage`."""

    build: Build
    k: int
    found: Neighbours
    rows: np.ndarray | None = None
    """Only these products' lists are given; one that has become empty keeps a row."""

    @property
    def table(self) -> pd.DataFrame:
        """A row a neighbour: `query_id, rank, id, score`."""
        return pd.concat(self.parts(), ignore_index=True)

    @property
    def wide(self) -> pd.DataFrame:
        """A row a product: `query_id`, then its neighbours' ids in `id_1`, `id_2` and so on."""
        return pd.concat(self.parts(wide=True), ignore_index=True)

    def parts(self, wide: bool = False) -> Iterator[pd.DataFrame]:
        """Either table in pieces, so that a large one can be written without being held."""
        ids, asked = (
            self.build.column("id").array,
            np.arange(len(self.build)) if self.rows is None else self.rows,
        )
        for rows in np.array_split(asked, len(asked) // 50_000 + 1):
            found = self.found.between(rows.min(initial=len(ids)), rows.max(initial=-1) + 1)
            found = found.take(np.isin(found.query_rows, rows))
            if wide:
                grid = _grid(
                    replace(found, query_rows=np.searchsorted(rows, found.query_rows)), len(rows), self.k
                )
                cells = {
                    f"id_{n}": ids.take(each, allow_fill=True, fill_value="")
                    for n, each in enumerate(grid.T, 1)
                }
                yield pd.DataFrame({"query_id": ids.take(rows), **cells})
                continue
            scores = found.scores.astype("float64").round(6)
            table = {"query_id": ids.take(found.query_rows), "rank": found.ranks, "id": ids.take(found.rows)}
            yield (
                pd.DataFrame({**table, "score": scores})
                if self.rows is None
                else _with_emptied(
                    pd.DataFrame({**table, "score": scores}), ids.take(np.setdiff1d(rows, found.query_rows))
                )
            )

    @cached_property
    def coverage(self) -> Coverage:
        count = len(self.build)
        length, recommended = (
            np.bincount(each, minlength=count) for each in (self.found.query_rows, self.found.rows)
        )
        problems = {
            "short list": length < min(self.k, count - 1),
            "never recommended": recommended == 0,
            "recommended everywhere": recommended
            >= max(_EVERYWHERE_SHARE * count, _EVERYWHERE_TIMES * self.k),
        }
        names = [", ".join(name for bit, name in enumerate(problems) if code >> bit & 1) for code in range(8)]
        codes = sum(flags * (1 << bit) for bit, flags in enumerate(problems.values()))
        table = pd.DataFrame({name: self.build.column(name) for name in ("id", "title")})
        return Coverage(
            self.k,
            table.assign(
                length=length, recommended=recommended, problem=pd.array(names, dtype="str").take(codes)
            ),
        )

    def changed_since(self, earlier: "Lists") -> "Lists":
        """Only the lists whose products or order differ. A score alone is no change."""
        now = np.append(self.build.rows_of(earlier.build.column("id").tolist()), -1)
        before = _grid(earlier.found, len(earlier.build), self.k)
        before = np.where((before >= 0) & (now[before] < 0), -2, now[before])
        then = np.full((len(self.build), self.k), -1)
        then[now[now >= 0]] = before[now[:-1] >= 0]
        return replace(
            self, rows=np.flatnonzero((then != _grid(self.found, len(self.build), self.k)).any(axis=1))
        )

    def _repr_html_(self) -> str:
        return table_html(self.table, str(self.coverage))


@dataclass(frozen=True)
class Export:
    """One build's lists by one method. They are kept part by part, so an interrupted export goes on."""

    build: Build
    method: str
    k: int
    rules: Rules

    def entries(self, cache: Cache) -> list[tuple[np.ndarray, CacheEntry]]:
        build = self.build
        identity = (
            build.name,
            str(build.manifest.created),
            self.method,
            self.k,
            self.rules.stated,
            build.index_uri,
        )
        parts = np.array_split(np.arange(len(build)), min(_MOST_PARTS, len(build) // _ROWS_A_PART + 1))
        return [(rows, cache.entry(*identity, int(rows[0]))) for rows in parts]

    def kept(self, cache: Cache) -> Neighbours | None:
        """If every part is in the cache."""
        parts = []
        for _, entry in self.entries(cache):
            if (result := entry.load()) is None:
                return None
            parts.append(_as_neighbours(result))
        return Neighbours.joined(parts)

    @cached_property
    def _lister(self) -> Lister:
        return Lister(self.build, self.rules, self.k)

    def lists_of(self, rows: np.ndarray) -> Neighbours:
        build, lister = self.build, self._lister
        asked = build.method(self.method).as_queries(build.encoding(self.method).take(rows))
        columns = pd.DataFrame({name: build.column(name).take(rows) for name in lister.query_columns})
        lists = lister.lists(columns, rows, *searches(build, self.method, asked, rows), lenient=True)
        return replace(lists, query_rows=rows[lists.query_rows])


def all_lists(
    export: Export, cache: Cache, carried: Callable[[], Carried | None], workers: Workers, progress: Progress
) -> Lists:
    """`carried` gives the lists of an earlier export that still hold."""
    build = export.build
    if export.k < 1:
        raise ProdsimError("Ask for at least one neighbour.")
    build.searcher(export.method)  # Before any thread, so that it is opened once.
    entries = export.entries(cache)
    parts = [entry.load() for _, entry in entries]
    missing = [place for place, part in enumerate(parts) if part is None]
    earlier = carried() if missing else None
    due = {
        place: entries[place][0][earlier.stale[entries[place][0]]] if earlier else entries[place][0]
        for place in missing
    }
    chunks = {place: [rows[chunk] for chunk in in_chunks(len(rows))] for place, rows in due.items()}
    tasks = [rows for place in missing for rows in chunks[place]]
    workers = workers if sum(map(len, tasks)) > _FEW_LISTS else LOCAL
    results = workers.map(Export.lists_of, export, tasks, threads=len(tasks) > 1 and not build.index_uri)
    for place in missing:
        rows, entry = entries[place]
        found = [earlier.lists.between(rows[0], rows[-1] + 1)] if earlier else []
        for chunk in chunks[place]:
            progress("Finding neighbours", chunk[0] / len(build))
            found.append(next(results))
        joined = Neighbours.joined(found)
        result = Result(pd.DataFrame(vars(joined.take(np.argsort(joined.query_rows, kind="stable")))))
        parts[place] = entry.get(lambda result=result: result)  # type: ignore[misc]
    list(results)  # Lets the threads go.
    progress("Finding neighbours", 1.0)
    return Lists(build, export.k, Neighbours.joined([_as_neighbours(part) for part in parts if part]))


def _as_neighbours(result: Result) -> Neighbours:
    return Neighbours(*(column.to_numpy() for _, column in result.table.items()))


def _grid(found: Neighbours, queries: int, k: int) -> np.ndarray:
    grid = np.full((queries, k), -1)
    grid[found.query_rows, found.ranks - 1] = found.rows
    return grid


def _with_emptied(table: pd.DataFrame, ids: pd.api.extensions.ExtensionArray) -> pd.DataFrame:
    return pd.concat(
        [table.astype({"rank": "Int64"}), pd.DataFrame({"query_id": ids, "id": ""})], ignore_index=True
    )

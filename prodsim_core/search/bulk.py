"""The lists of every product, for a storefront: how far they cover the catalog, and which have changed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from xxhash import xxh3_64_intdigest

from prodsim_core.builds.build import Build
from prodsim_core.builds.neighbours import in_chunks
from prodsim_core.catalog.notebook import table_html
from prodsim_core.indexes.searcher import Neighbours
from prodsim_core.runtime.cache import Cache, CacheEntry, Result
from prodsim_core.runtime.progress import Progress
from prodsim_core.runtime.workers import LOCAL, Workers
from prodsim_core.search.list_updates import Carried
from prodsim_core.search.lists import Asking, Lister
from prodsim_core.search.query import values_at
from prodsim_core.search.rules import Rules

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
    method: str
    k: int
    found: Neighbours
    rows: np.ndarray | None = None
    """Only these products' lists are given; one that has become empty keeps a row."""
    withdrawn: Sequence[str] = ()
    """The ids of products that had a list and are gone. Each has a row, as an empty list has."""
    notes: Sequence[str] = ()
    """What the rules name and the catalog lacks."""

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
        ids = self.build.column("id").array
        asked = np.arange(len(ids)) if self.rows is None else self.rows
        for rows in np.array_split(asked, len(asked) // 50_000 + 1):
            found = self.found.between(rows.min(initial=len(ids)), rows.max(initial=-1) + 1)
            found = found.take(np.isin(found.query_rows, rows))
            if wide:
                grid = np.full((self.k, len(rows)), -1)
                grid[found.ranks - 1, np.searchsorted(rows, found.query_rows)] = found.rows
                cells = [ids.take(each, allow_fill=True, fill_value="") for each in grid]
                yield pd.DataFrame(
                    {"query_id": ids.take(rows), **dict(zip(self._places, cells, strict=True))}
                )
            else:
                table = {
                    "query_id": ids.take(found.query_rows),
                    "rank": found.ranks,
                    "id": ids.take(found.rows),
                }
                yield pd.DataFrame({**table, "score": found.scores.astype("float64").round(6)})
        if self.rows is not None:
            emptied = [] if wide else ids.take(np.setdiff1d(self.rows, self.found.query_rows)).tolist()
            gone = pd.DataFrame({"query_id": [*emptied, *self.withdrawn]}, dtype="str")
            if wide:
                yield gone.assign(**dict.fromkeys(self._places, ""))
            else:
                yield gone.assign(rank=pd.Series(dtype="Int64"), id="", score=np.nan)

    @property
    def _places(self) -> list[str]:
        return [f"id_{place + 1}" for place in range(self.k)]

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

    @cached_property
    def fingerprints(self) -> pd.Series:
        """By id, a number that stands for a list's products and their order; 0 for an empty list."""
        ids, found = self.build.column("id"), self.found
        hashes = np.fromiter((xxh3_64_intdigest(id.encode()) for id in ids.tolist()), np.uint64, len(ids))
        sums = np.zeros(len(ids), dtype=np.uint64)
        np.add.at(sums, found.query_rows, hashes[found.rows] * (2 * found.ranks + 1).astype(np.uint64))
        return pd.Series(sums, pd.Index(ids))

    def changed_from(self, sent: pd.Series) -> "Lists":
        """Only the lists that differ from these `fingerprints`. A score alone is no change."""
        now = self.fingerprints
        differs = now.to_numpy() != sent.reindex(now.index, fill_value=0).to_numpy()
        return replace(
            self, rows=np.flatnonzero(differs), withdrawn=sent.index.difference(now.index).tolist()
        )

    def _repr_html_(self) -> str:
        return table_html(self.table, str(self.coverage), *self.notes)


@dataclass(frozen=True)
class Export:
    """One build's lists by one method. They are kept part by part, so an interrupted export goes on."""

    build: Build
    method: str
    rules: Rules

    def entries(self, cache: Cache) -> list[tuple[np.ndarray, CacheEntry]]:
        build = self.build
        rules = replace(self.rules, method=self.method, k=self.rules.length)
        identity = build.name, str(build.manifest.created), rules.stated, build.index_uri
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

    def lists_of(self, rows: np.ndarray) -> Neighbours:
        build, lister = self.build, Lister.of(self.build, self.rules)
        queries = lister.as_queries(self.method, build.encoding(self.method).take(rows))
        asking = Asking.by_vectors(build, self.method, queries, rows)
        lists = lister.lists(asking, {name: values_at(build, name, rows) for name in lister.relative.reads})
        return replace(lists, query_rows=rows[lists.query_rows])


def all_lists(
    export: Export, cache: Cache, carried: Callable[[], Carried | None], workers: Workers, progress: Progress
) -> Lists:
    """`carried` gives the lists of an earlier export that still hold."""
    build = export.build
    notes = Lister.of(build, export.rules).notes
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
    every = Neighbours.joined([_as_neighbours(part) for part in parts if part])
    return Lists(build, export.method, export.rules.length, every, notes=notes)


def _as_neighbours(result: Result) -> Neighbours:
    return Neighbours(*(column.to_numpy() for _, column in result.table.items()))

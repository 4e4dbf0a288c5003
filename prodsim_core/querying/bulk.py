"""The lists of every product, for a storefront: how far they cover the catalog, and which have changed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from prodsim_core.builds.build import QUERIES_AT_ONCE, Build
from prodsim_core.catalog.notebook import table_html
from prodsim_core.querying.listing import Lister
from prodsim_core.querying.ranking import searches
from prodsim_core.querying.rules import Rules
from prodsim_core.runtime.cache import Cache, Result
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress
from prodsim_core.search.searcher import Neighbours

_MOST_PARTS = 50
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
            bounds = np.searchsorted(
                self.found.query_rows, [rows.min(initial=len(ids)), rows.max(initial=-1) + 1]
            )
            found = self.found.take(slice(*bounds))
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


def all_lists(build: Build, method: str, k: int, rules: Rules, cache: Cache, progress: Progress) -> Lists:
    """The work is kept part by part, so an interrupted export goes on where it stopped."""
    if k < 1:
        raise ProdsimError("Ask for at least one neighbour.")
    lister, stored = Lister(build, rules, k), build.encoding(method)
    columns = pd.DataFrame({name: build.column(name) for name in lister.query_columns})

    def listed(part: np.ndarray) -> Result:
        found = []
        for rows in np.array_split(part, -(-len(part) // QUERIES_AT_ONCE)):
            progress("Finding neighbours", rows[0] / len(build))
            asked = build.method(method).as_queries(stored.take(rows))
            lists = lister.lists(
                columns.take(rows), rows, *searches(build, method, asked, rows), lenient=True
            )
            found.append(replace(lists, query_rows=rows[lists.query_rows]))
        return Result(pd.DataFrame(vars(Neighbours.joined(found))))

    parts, identity = [], (build.name, str(build.manifest.created), method, k, rules.stated, build.index_uri)
    for part in np.array_split(
        np.arange(len(build)), min(_MOST_PARTS, len(build) // (5 * QUERIES_AT_ONCE) + 1)
    ):
        table = cache.entry(*identity, int(part[0])).get(lambda part=part: listed(part)).table  # type: ignore[misc]
        parts.append(Neighbours(*(table[name].to_numpy() for name in table)))
    progress("Finding neighbours", 1.0)
    return Lists(build, k, Neighbours.joined(parts))


def _grid(found: Neighbours, queries: int, k: int) -> np.ndarray:
    grid = np.full((queries, k), -1)
    grid[found.query_rows, found.ranks - 1] = found.rows
    return grid


def _with_emptied(table: pd.DataFrame, ids: pd.api.extensions.ExtensionArray) -> pd.DataFrame:
    return pd.concat(
        [table.astype({"rank": "Int64"}), pd.DataFrame({"query_id": ids, "id": ""})], ignore_index=True
    )

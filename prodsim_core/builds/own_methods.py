"""Adding a user's own vectors or rankings to a build, and carrying them into the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, get_args

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from prodsim_core.builds.build import Build
from prodsim_core.builds.derived_builds import add_method
from prodsim_core.builds.neighbours import listed_neighbours
from prodsim_core.builds.own_rankings import read_rankings
from prodsim_core.builds.own_vectors import VectorSource, as_text, keys_of, read_vectors
from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.formats.any_file import TableSource, read_table, source_name
from prodsim_core.features.text import title_key, words
from prodsim_core.methods.contract import TrainingReport
from prodsim_core.methods.registry import METHODS, check_name
from prodsim_core.methods.supplied import Metric, OwnRankings, OwnVectors, Supplied
from prodsim_core.runtime.errors import ProdsimError, require_writable, unknown_choice
from prodsim_core.runtime.progress import Progress

Ids: TypeAlias = TableSource | Sequence[str] | pd.Series | np.ndarray
_SAMPLE, _FEWEST_TO_JUDGE = 300, 30


@dataclass(frozen=True)
class Added:
    """What `Workspace.add` did."""

    name: str
    kind: str
    covered: int
    """How many of the catalog's products have a vector, or a list of their own."""
    products: int
    texts: int
    """Typed queries and outside titles."""
    warning: str

    def __str__(self) -> str:
        texts = f", and for {self.texts:,} typed queries" if self.texts else ""
        covered = f"{self.kind} for {self.covered:,} of {self.products:,} products{texts}"
        return f"Added '{self.name}': {covered}. {self.warning}".strip()

    @classmethod
    def of(cls, build: Build, name: str, method: Supplied) -> "Added":
        rows = np.flatnonzero(build.encoding(name).known)
        if isinstance(method, OwnRankings):
            rows = np.flatnonzero(method.as_queries(build.encoding(name).take(slice(None))).known)
        texts = int((method.keys["id"] == "").sum())
        return cls(name, method.kind, len(rows), len(build), texts, _if_random(build, name, rows))


def add_own(
    store: BuildStore,
    base: Build,
    name: str,
    vectors: VectorSource | None,
    rankings: TableSource | None,
    ids: Ids | None,
    queries: VectorSource | None,
    metric: Metric,
    progress: Progress,
) -> Added:
    require_writable(store.read_only)
    check_name(name := name.strip().lower())
    if name in METHODS:
        raise ProdsimError(f"'{name}' is a registered method. Choose another name.")
    products = pd.DataFrame({each: base.column(each) for each in ("id", "title")})
    record = base.manifest.catalog
    progress("Reading the file", 0.0)
    if vectors is not None and rankings is None:
        updated = record.updated or base.manifest.origin.startswith("updated")
        disorder = (
            "it has been updated since it was read" if updated else disorder_of(record.rows_read, len(base))
        )
        method: Supplied = own_vectors(products, disorder, vectors, ids, queries, metric)
    elif rankings is not None and vectors is None and ids is None and not isinstance(queries, np.ndarray):
        method = own_rankings(products, rankings, queries)
    else:
        raise ProdsimError("Give either vectors, with their ids if need be, or rankings.")
    add_method(store, base, name, method, TrainingReport(), progress, products)
    return Added.of(store.up_to_date(str(store.current())), name, method)


def disorder_of(rows: int, products: int) -> str:
    return "" if rows == products else f"its file had {rows:,} rows, of which some were folded or left out"


def own_vectors(
    products: pd.DataFrame,
    disorder: str,
    source: VectorSource,
    ids: Ids | None = None,
    queries: VectorSource | None = None,
    metric: Metric = "cosine",
) -> OwnVectors:
    """`disorder` says why the `products` are not simply the rows of their file, or is ""."""
    if metric not in get_args(Metric):
        raise unknown_choice("metric", metric, get_args(Metric))
    name = _name(source)
    others, matrix = read_vectors(source, name)
    keys = keys_of(others, products) if ids is None else pd.DataFrame({"id": _read_ids(ids, products)})
    if "id" not in keys:
        if disorder or len(matrix) != len(products):
            cause = f"The catalog has {len(products):,} products" + (f", and {disorder}" if disorder else "")
            raise ProdsimError(
                f"{name} has {len(matrix):,} vectors and no ids, so their order would have to be the catalog's. "
                f"{cause}. Give each vector's id, in a column or with --ids."
            )
        keys = products[["id"]]
    if len(keys) != len(matrix):
        raise ProdsimError(f"There are {len(keys):,} ids for the {len(matrix):,} vectors of {name}.")
    keys = keys.reindex(columns=["id", "text"], fill_value="")
    if queries is not None:
        others, more = read_vectors(queries, _name(queries))
        texts = keys_of(others, products)
        if "text" not in texts or more.shape[1] != matrix.shape[1]:
            raise ProdsimError(
                f"{_name(queries)} needs a column 'query', and vectors of {matrix.shape[1]} numbers like the products'."
            )
        keys = pd.concat([keys, texts[["text"]].assign(id="")], ignore_index=True)
        matrix = np.vstack([matrix, more])

    listed = keys["id"] != ""
    names = keys["id"].where(listed, keys["text"][~listed].map(title_key).astype("str"))
    faults = {"has no id": names == "", "repeats '{}'": pd.DataFrame({0: names, 1: listed}).duplicated()}
    for fault, wrong in faults.items():
        if wrong.any():
            raise ProdsimError(
                f"In {name}, vector {wrong.argmax() + 1:,} {fault.format(names[wrong].iloc[0])}."
            )
    titles = keys["text"].copy()
    titles[listed] = products["title"].array.take(_rows(products, keys["id"][listed], name))
    return OwnVectors(pd.DataFrame({"id": keys["id"], "title": titles}), matrix, metric)


def own_rankings(
    products: pd.DataFrame, source: TableSource, topics: TableSource | None = None
) -> OwnRankings:
    table, name = read_rankings(source, topics), source_name(source)
    typed = table["query"] != ""
    asked = np.empty(len(table), dtype=np.int64)
    asked[~typed] = _rows(
        products, table["query_id"][~typed], name, " For typed queries, give their text too."
    )
    codes, texts = pd.factorize(table["query"][typed].map(title_key))
    asked[typed] = len(products) + codes
    keys = pd.concat([products[["id", "title"]], pd.DataFrame({"id": "", "title": texts})], ignore_index=True)
    # Two spellings of one query count as one, and a product keeps its better rank.
    entries = pd.DataFrame(
        {"asked": asked, "row": _rows(products, table["id"], name), "rank": table["rank"].to_numpy()}
    )
    best = entries.groupby(["asked", "row"], as_index=False)["rank"].min()
    places = best["asked"].to_numpy(np.int32), best["row"].to_numpy(np.int32)
    return OwnRankings(
        keys.astype("str"), csr_array((1 / best["rank"].to_numpy(np.float32), places), (len(keys),) * 2)
    )


def _name(source: VectorSource) -> str:
    return "the array" if isinstance(source, np.ndarray) else source_name(source)


def _read_ids(ids: Ids, products: pd.DataFrame) -> pd.Series:
    """A table with a column `id`, or one id a line."""
    if not isinstance(ids, str | Path | pd.DataFrame):
        return as_text(pd.Series(list(ids)))
    if isinstance(ids, pd.DataFrame) or Path(ids).suffix.lower() not in (".txt", ".ids", ""):
        table = read_table(ids, optional=("id",)).reset_index(drop=True)
        found = keys_of(table, products)
        return found["id"] if "id" in found else as_text(read_table(ids, required=("id",))["id"])
    try:
        lines = as_text(
            pd.Series(Path(ids).expanduser().read_text(encoding="utf-8-sig").strip().splitlines())
        )
    except (OSError, UnicodeError) as error:
        raise ProdsimError(f"Cannot read the ids in {ids}: {error}.") from None
    is_header = len(lines) and lines[0].lower() == "id" and not (products["id"] == lines[0]).any()
    return lines[int(is_header) :].reset_index(drop=True)


def _rows(products: pd.DataFrame, ids: pd.Series, name: str, advice: str = "") -> np.ndarray:
    rows = pd.Index(products["id"]).get_indexer(pd.Index(ids))
    if (unknown := ids[rows < 0].unique()).size:
        raise ProdsimError(
            f"{name} has ids that the catalog lacks ({len(unknown):,}), such as '{unknown[0]}'. "
            f"The catalog's ids look like '{products['id'].iloc[0]}'.{advice}"
        )
    return rows


def _if_random(build: Build, name: str, rows: np.ndarray) -> str:
    """Real neighbours share title words far more often than products drawn at random do."""
    random = np.random.default_rng(0)
    rows = random.permutation(rows)[:_SAMPLE]
    found = listed_neighbours(build, name, 1, rows)
    if len(found.rows) < _FEWEST_TO_JUDGE:
        return ""
    asked, near = (
        [set(words(title)) for title in build.column("title").take(side)]
        for side in (rows[found.query_rows], found.rows)
    )
    shared = np.array([[len(one & other) / max(len(one | other), 1) for other in near] for one in asked])
    if shared.diagonal().mean() > shared.mean() + 4 * shared.std() / np.sqrt(len(shared)):
        return ""
    return "Its neighbours look random: their titles are no more alike than any two. Check the order and the ids."

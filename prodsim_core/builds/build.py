"""An open build. It loads each part when first asked, and is safe to share between threads."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from prodsim_core.builds.manifest import read_manifest, reading
from prodsim_core.builds.table import ProductTable
from prodsim_core.methods.contract import Method, score_known
from prodsim_core.methods.registry import METHODS, method_entry
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.search.facets import Facets
from prodsim_core.search.finder import Finder
from prodsim_core.search.searcher import UNLISTED, Neighbours, Searcher
from prodsim_core.search.setup import open_searcher
from prodsim_core.vectors.encoding import Encoding, Pairs
from prodsim_core.vectors.storage import load_encoding, load_parts

if TYPE_CHECKING:
    from prodsim_core.builds.remote import RemoteIndexes

_QUERIES_AT_ONCE = 4_000


class Build:
    def __init__(self, folder: Path, index_uri: str | None = None) -> None:
        self.folder = folder
        self.name = folder.name
        self.index_uri = index_uri
        self.manifest = read_manifest(folder)
        self._methods: dict[str, Method] = {}
        self._encodings: dict[str, Encoding] = {}
        self._searchers: dict[str, Searcher] = {}

    def __len__(self) -> int:
        return self.manifest.catalog.products

    @cached_property
    def table(self) -> ProductTable:
        return ProductTable(self.folder / "catalog" / "products.parquet")

    @property
    def products(self) -> pd.DataFrame:
        """The whole clean table. For a large catalog prefer `take` and `column`."""
        return self.table.whole

    def take(self, rows: Sequence[int] | np.ndarray) -> pd.DataFrame:
        return self.table.take(np.asarray(rows, dtype=np.int64))

    def column(self, name: str) -> pd.Series:
        return self.table.column(name)

    def rows_of(self, ids: Iterable[str]) -> np.ndarray:
        """-1 for an id that is not in the catalog."""
        return self.table.rows_of(list(ids))

    def find(self, text: str, limit: int = 10) -> np.ndarray:
        """The rows of the product with this id and of those whose titles have these words, or their beginnings."""
        rows = np.concatenate([self.rows_of([text.strip()]), self._finder.find(text, limit)])
        return pd.unique(rows[rows >= 0])[:limit]

    def left_out_rows(self) -> pd.DataFrame:
        """The file's rows that gave no product, with the line and the reason."""
        with reading(path := self.folder / "catalog" / "left_out.parquet"):
            return pd.read_parquet(path)

    @cached_property
    def facets(self) -> Facets:
        with reading(folder := self.folder / "catalog" / "facets"):
            return Facets.load(folder)

    @cached_property
    def held_out(self) -> np.ndarray:
        """Mask of the products that no supervised training saw."""
        with reading(folder := self.folder / "catalog" / "split"):
            return np.asarray(load_parts(folder)["held_out"])

    @cached_property
    def _finder(self) -> Finder:
        with reading(folder := self.folder / "catalog" / "finder"):
            return Finder(folder)

    @property
    def methods(self) -> list[str]:
        """In the registry's order, which puts the default first."""
        return [name for name in METHODS if name in self.manifest.methods]

    @property
    def default_method(self) -> str:
        return self.methods[0]

    def method_folder(self, name: str) -> Path:
        if method_entry(name).name not in self.manifest.methods:
            reason = self.manifest.left_out.get(name, "it was not among the methods asked for").rstrip(".")
            raise ProdsimError(f"This build lacks '{name}': {reason}. It has: {', '.join(self.methods)}.")
        return self.folder / "methods" / name

    def method(self, name: str) -> Method:
        if name not in self._methods:
            with reading(folder := self.method_folder(name)):
                self._methods[name] = method_entry(name).load_class().load(folder / "model")
        return self._methods[name]

    def encoding(self, name: str) -> Encoding:
        """The whole catalog's, memory-mapped."""
        if name not in self._encodings:
            with reading(folder := self.method_folder(name)):
                self._encodings[name] = load_encoding(folder / "vectors")
        return self._encodings[name]

    def searcher(self, name: str) -> Searcher:
        if name not in self._searchers:
            method, encoding = self.method(name), self.encoding(name)
            if self.index_uri:
                self._searchers[name] = Searcher(method, encoding, self.remote.open(name))
            else:
                with reading(folder := self.method_folder(name)):
                    effort = self.manifest.methods[name].search.effort
                    self._searchers[name] = open_searcher(folder / "index", method, encoding, effort)
        return self._searchers[name]

    @cached_property
    def remote(self) -> "RemoteIndexes":
        if not self.index_uri:
            raise ProdsimError("Give the Milvus server's address with --index URI.")
        from prodsim_core.builds.remote import RemoteIndexes

        return RemoteIndexes(self, self.index_uri)

    def score(self, name: str, queries: pd.DataFrame, candidates: pd.DataFrame) -> np.ndarray:
        """Row by row, for any products, listed or not. NaN where the method cannot represent one."""
        method = self.method(name)
        return score_known(
            method, Pairs.aligned(method.as_queries(method.encode(queries)), method.encode(candidates))
        )

    def neighbours(
        self, name: str, k: int, rows: np.ndarray | None = None, progress: Progress = silent
    ) -> Neighbours:
        """The nearest k for each of these catalog rows; by default for all."""
        asked = np.arange(len(self)) if rows is None else np.asarray(rows)
        searcher = self.searcher(name)
        return _in_chunks(len(asked), lambda chunk: searcher.search_listed(asked[chunk], k), progress)

    def matches(self, name: str, k: int, products: pd.DataFrame, progress: Progress = silent) -> Neighbours:
        """The nearest k in the catalog for each of some products from outside it."""
        searcher = self.searcher(name)

        def search(chunk: slice) -> Neighbours:
            encoding = searcher.method.encode(products.iloc[chunk].reset_index(drop=True))
            return searcher.search(searcher.method.as_queries(encoding), np.full(len(encoding), UNLISTED), k)

        return _in_chunks(len(products), search, progress)


def _in_chunks(queries: int, search: Callable[[slice], Neighbours], progress: Progress) -> Neighbours:
    query_rows, rows, scores = [np.empty(0, np.int64)], [np.empty(0, np.int64)], [np.empty(0, np.float32)]
    for start in range(0, queries, _QUERIES_AT_ONCE):
        progress("Finding neighbours", start / queries)
        found = search(slice(start, start + _QUERIES_AT_ONCE))
        query_rows.append(found.query_rows + start)
        rows.append(found.rows)
        scores.append(found.scores)
    progress("Finding neighbours", 1.0)
    return Neighbours(np.concatenate(query_rows), np.concatenate(rows), np.concatenate(scores))

"""An open build. It loads each part when first asked, and is safe to share between threads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd

from prodsim_core.builds.catalogs import Catalogs
from prodsim_core.builds.integrity import Verifier
from prodsim_core.builds.manifest import (
    MANIFEST,
    build_names,
    read_manifest,
    reading,
)
from prodsim_core.builds.remote import RemoteIndexes
from prodsim_core.builds.table import ProductTable
from prodsim_core.features.reading import Reader, Reading
from prodsim_core.indexes.conditions import Columns
from prodsim_core.indexes.facets import Facets
from prodsim_core.indexes.index import Indexes
from prodsim_core.indexes.keywords import JoinedKeywords, Keywords
from prodsim_core.indexes.searcher import Searcher
from prodsim_core.indexes.setup import open_segments
from prodsim_core.methods.contract import Method
from prodsim_core.methods.entry import MethodEntry
from prodsim_core.methods.registry import METHODS, not_registered, registered, supplied_entry
from prodsim_core.pictures.encoder import PictureEncoder
from prodsim_core.pictures.thumbnails import Thumbnails
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.vectors.encoding import Encoding
from prodsim_core.vectors.segments import Layout, SegmentedMatrix, joined_encoding
from prodsim_core.vectors.storage import load_encoding, load_parts

T = TypeVar("T")
SEARCH_WEIGHTS, PICTURES, READER = "search.json", "pictures", "catalog/reader"


class Build:
    """A catalog with its trained methods and vectors. Each part is checked against its checksum before use."""

    def __init__(self, folder: Path, index_uri: str | None = None, verifier: Verifier | None = None) -> None:
        self.folder = folder
        self.name = folder.name
        self.index_uri = index_uri
        self.verifier = verifier or Verifier(folder)
        self._kept: dict[Callable[[Build], Any], Any] = {}
        self._methods: dict[str, Method] = {}
        self._segments: dict[str, tuple[list[Encoding], Layout]] = {}
        self._encodings: dict[str, Encoding] = {}
        self._searchers: dict[tuple[str, bool, int], Searcher] = {}
        self.manifest = read_manifest(folder, self._way_back)
        self.verify(MANIFEST)
        records = self.manifest.methods.items()
        self.supplied = {
            name: supplied_entry(name, record.supplied) for name, record in records if record.supplied
        }
        """The user's own vectors and rankings."""
        if known := Catalogs(folder.parent.parent).get(self.manifest.catalog.id):
            self.manifest.catalog.name = known.name

    def verify(self, part: str = "", again: bool = False) -> None:
        """Raises `DamagedWorkspace` unless the files under `part` are whole. `again` reads them all anew."""
        with reading(self.folder / part, self._way_back):
            self.verifier.verify(part, again, checksums_expected=self.manifest.format > 1)

    @contextmanager
    def reading(self, part: str) -> Iterator[Path]:
        """The path of a part, once verified; a failure to read it becomes a message."""
        self.verify(part)
        with reading(self.folder / part, self._way_back):
            yield self.folder / part

    def _way_back(self) -> str:
        for name in build_names(self.folder.parent):
            with suppress(ProdsimError, OSError, ValueError, TypeError):
                other = read_manifest(self.folder.parent / name)
                ours = getattr(self, "manifest", other).catalog.id == other.catalog.id
                if ours and name != self.name:
                    Verifier(self.folder.parent / name).verify(checksums_expected=other.format > 1)
                    return f"The build {name} is whole: switch to it with `prodsim builds --use {name}`"
        return "No other build of this catalog is whole. Restore a copy"

    def __reduce__(self) -> tuple[Callable[..., "Build"], tuple[object, ...]]:
        """A cluster's node opens it from the shared folder."""
        return _opened, (self.folder, self.index_uri, self.manifest.created)

    def __len__(self) -> int:
        return self.manifest.catalog.products

    @cached_property
    def layout(self) -> Layout:
        """Of the catalog's own files. Each method's vectors have one too."""
        with self.reading("catalog/layout"):
            return Layout.load(self.folder / "catalog", len(self))

    def _of_segments(self, part: str, load: Callable[[Path], T]) -> list[T]:
        loaded = []
        for folder in self.layout.folders(Path("catalog")):
            with self.reading((folder / part).as_posix()) as path:
                loaded.append(load(path))
        return loaded

    @cached_property
    def table(self) -> ProductTable:
        self._of_segments("products.parquet", str)
        return ProductTable(self.folder / "catalog", self.layout)

    @property
    def products(self) -> pd.DataFrame:
        """The whole clean table. For a large catalog prefer `take` and `column`."""
        return self.table.whole

    def take(self, rows: Sequence[int] | np.ndarray) -> pd.DataFrame:
        return self.table.take(np.asarray(rows, dtype=np.int64))

    def column(self, name: str) -> pd.Series:
        return self.table.column(name)

    def short_rows(self, rows: np.ndarray) -> pd.DataFrame:
        """`row, id, title, brand, category, price`. `take` would read a large catalog's every description."""
        facets = self.facets
        return pd.DataFrame(
            {
                "row": rows,
                "id": self.column("id").array.take(rows),
                "title": self.column("title").array.take(rows),
                "brand": pd.array(facets.brands, dtype="str").take(facets.brand[rows]),
                "category": pd.array(facets.categories, dtype="str").take(facets.category[rows]),
                "price": facets.price[rows],
            }
        )

    def rows_of(self, ids: Iterable[str]) -> np.ndarray:
        """-1 for an id that is not in the catalog."""
        return self.table.rows_of(ids if isinstance(ids, pd.Series) else list(ids))

    def rows_file(self, name: Literal["left_out", "changed"]) -> pd.DataFrame:
        """The file's rows that gave no product, with the line and the reason; or the ids that an update touched."""
        with self.reading(f"catalog/{name}.parquet") as path:
            return pd.read_parquet(path)

    @cached_property
    def facets(self) -> Facets:
        return Facets.joined(self._of_segments("facets", Facets.load), self.layout)

    @cached_property
    def reader(self) -> Reader:
        with self.reading(READER) as folder:
            return Reader.load(folder)

    def reading_of(self, rows: np.ndarray | slice = slice(None)) -> Reading:
        """What these products' listings say; by default all."""
        parts = self._listings.items()
        is_whole = isinstance(rows, slice) and rows == slice(None) and self.layout.is_plain
        return {name: part if is_whole else part[rows] for name, part in parts}

    @cached_property
    def _listings(self) -> Reading:
        segments = self._of_segments("reading", load_parts)
        if self.layout.is_plain:
            return segments[0]
        return {name: SegmentedMatrix([each[name] for each in segments], self.layout) for name in segments[0]}

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.table.columns, self.column, self.manifest.catalog.columns)

    @cached_property
    def keywords(self) -> Keywords:
        segments = self._of_segments("keywords", partial(Keywords.load, self.reader))
        return segments[0] if self.layout.is_plain else JoinedKeywords(segments, self.layout)

    def kept(self, load: Callable[["Build"], T]) -> T:
        """`load(build)`, made once. A feature keeps here what it reads of the build."""
        if load not in self._kept:
            self._kept[load] = load(self)
        return self._kept[load]

    @property
    def thumbnails(self) -> Thumbnails:
        return Thumbnails(self.folder.parent.parent)

    @cached_property
    def pictures(self) -> PictureEncoder | None:
        """None unless a method that reads pictures was built."""
        if not (self.folder / PICTURES).exists():
            return None
        with self.reading(PICTURES) as folder:
            return PictureEncoder.load(folder, self.thumbnails)

    @property
    def photo_methods(self) -> list[str]:
        """Those that can answer for a photo."""
        return [name for name in self.methods if self.entry(name).reads_pictures]

    @cached_property
    def held_out(self) -> np.ndarray:
        """Mask of the products that no supervised training saw."""
        return self.layout.joined([parts["held_out"] for parts in self._of_segments("split", load_parts)])

    @cached_property
    def title_hashes(self) -> np.ndarray:
        """By which an update finds relistings."""
        return self.layout.joined([parts["title_hash"] for parts in self._of_segments("split", load_parts)])

    @property
    def methods(self) -> list[str]:
        """In the registry's order, which puts the default first."""
        return [name for name in {**METHODS, **self.supplied} if name in self.manifest.methods]

    @property
    def default_method(self) -> str:
        if not self.methods:
            raise ProdsimError(not_registered(next(iter(self.manifest.methods))))
        return self.methods[0]

    def entry(self, name: str) -> MethodEntry:
        """What the method declares. Raises unless this build has it."""
        if name not in self.manifest.methods:
            reason = self.manifest.left_out.get(name)
            if reason is None:
                registered(name)
            reason = (reason or "it was not among the methods asked for").rstrip(".")
            raise ProdsimError(f"This build lacks '{name}': {reason}. It has: {', '.join(self.methods)}.")
        if entry := self.supplied.get(name) or METHODS.get(name):
            return entry
        raise ProdsimError(not_registered(name))

    def method(self, name: str) -> Method:
        if name not in self._methods:
            method_class = self.entry(name).load_class()
            with self.reading(f"methods/{name}/model") as folder:
                method = method_class.load(folder)
            self._methods[name] = method.with_pictures(self.pictures) if self.pictures else method
        return self._methods[name]

    def segments(self, name: str) -> tuple[list[Encoding], Layout]:
        """The method's vectors as they are stored, memory-mapped."""
        if name not in self._segments:
            own = Path("methods", self.entry(name).name)
            with self.reading((own / "layout").as_posix()):
                layout, segments = Layout.load(self.folder / own, len(self)), []
            for segment in layout.folders(own):
                with self.reading((segment / "vectors").as_posix()) as folder:
                    segments.append(load_encoding(folder))
            self._segments[name] = segments, layout
        return self._segments[name]

    def encoding(self, name: str) -> Encoding:
        """The whole catalog's. Index its parts by rows, or `take` some, to get plain matrices."""
        if name not in self._encodings:
            self._encodings[name] = joined_encoding(*self.segments(name))
        return self._encodings[name]

    def searcher(self, name: str, local: bool = False, most_effort: int = 2**31) -> Searcher:
        """In Milvus where there is one, unless `local`. Less effort than the build measured finds less, sooner."""
        key = name, local or not self.index_uri, most_effort
        if key not in self._searchers:
            method, (segments, layout) = self.method(name), self.segments(name)
            if key[1]:
                indexes = [folder / "index" for folder in layout.folders(Path("methods", name))]
                with ExitStack() as stack:
                    folders = [stack.enter_context(self.reading(index.as_posix())) for index in indexes]
                    effort = self.manifest.methods[name].search.effort
                    effort = effort and min(effort, most_effort)
                    self._searchers[key] = open_segments(folders, method, segments, layout, effort)
            else:
                self._searchers[key] = Searcher(method, self.encoding(name), Indexes(self.remote.open(name)))
        return self._searchers[key]

    @cached_property
    def remote(self) -> RemoteIndexes:
        if not self.index_uri:
            raise ProdsimError("Give the Milvus server's address with --index URI.")
        return RemoteIndexes(self, self.index_uri)


@lru_cache(2)
def _opened(folder: Path, index_uri: str | None, created: object) -> Build:
    return Build(folder, index_uri)

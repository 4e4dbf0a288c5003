"""The listings that a question is about: a catalog's, and perhaps those of a file from outside."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.attribute_columns import propose_column, role_text
from prodsim_core.matching.keys import placeholders, read_keys
from prodsim_core.matching.listings import Listing, prepare
from prodsim_core.matching.words import WordCounts
from prodsim_core.pictures.encoder import PictureEncoder
from prodsim_core.pictures.thumbnails import digests_of
from prodsim_core.runtime.workers import LOCAL, Workers
from prodsim_core.search.searcher import Searcher
from prodsim_core.vectors.encoding import Encoding

_ROLES = ("gtin", "model", "quantity")
_MOST_COUNTED, _ROWS_AT_ONCE = 200_000, 50_000


@dataclass(frozen=True)
class Outside:
    """Listings that are not in the build."""

    products: pd.DataFrame
    """A clean table, such as `Catalog.products`."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """`Catalog.columns`. A role that it lacks is looked for by the headers."""


def _with_roles(columns: Mapping[str, str], products: pd.DataFrame) -> dict[str, str]:
    """Settled once, so that a few rows are read as the whole table is."""
    return {role: columns[role] if role in columns else propose_column(products, role) for role in _ROLES}


@dataclass(frozen=True)
class Listed:
    """A catalog, as matching needs it. What is derived from it is computed once."""

    take: Callable[[np.ndarray], pd.DataFrame]
    titles: pd.Series
    given_columns: Mapping[str, str]
    searcher: Searcher
    method: str
    """The one that finds the candidates."""
    pictures: PictureEncoder | None = None
    picture_searcher: Searcher | None = None
    images: pd.Series | None = None
    build: Build | None = None

    @classmethod
    def of(cls, build: Build) -> "Listed":
        method = next((name for name in ("hybrid", "tfidf") if name in build.methods), build.default_method)
        columns = build.manifest.catalog.columns
        listed = cls(build.take, build.column("title"), columns, build.searcher(method), method, build=build)
        if not build.photo_methods:
            return listed
        searcher = build.searcher(build.photo_methods[0])
        return replace(
            listed, pictures=build.pictures, picture_searcher=searcher, images=build.column("image")
        )

    def __reduce__(self) -> tuple[Callable[..., "Listed"], tuple[object, ...]]:
        return _listed_on_node, (self.build,)

    def __len__(self) -> int:
        return len(self.titles)

    def spread(self, most: int) -> np.ndarray:
        """At most so many rows, always the same."""
        return np.sort(np.random.default_rng(0).permutation(len(self))[:most])

    @cached_property
    def columns(self) -> dict[str, str]:
        return _with_roles(self.given_columns, self.take(self.spread(2_000)))

    @cached_property
    def counts(self) -> WordCounts:
        sample = self.take(self.spread(_MOST_COUNTED))
        return WordCounts.of(sample["title"].tolist(), role_text(sample, self.columns, "model").tolist())

    @cached_property
    def keys(self) -> pd.DataFrame:
        return pd.concat(map(self.keys_of, self.key_chunks), ignore_index=True)

    @property
    def key_chunks(self) -> list[np.ndarray]:
        return np.array_split(np.arange(len(self)), len(self) // _ROWS_AT_ONCE + 1)

    def keys_of(self, rows: np.ndarray) -> pd.DataFrame:
        return read_keys(self.take(rows), self.columns, rows[0])


@lru_cache(1)
def _listed_on_node(build: Build) -> Listed:
    return Listed.of(build)


@dataclass(frozen=True)
class Sources:
    """Numbers the catalog's listings by their rows, and the outside ones after them."""

    listed: Listed
    outside: Outside | None = None
    workers: Workers = LOCAL
    _encodings: dict[type, Encoding] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, object]:
        """A node has the catalog already."""
        return {
            name: value for name, value in vars(self).items() if name not in ("titles", "keys", "digests")
        }

    def __len__(self) -> int:
        return len(self.listed) + len(self.outside_products)

    @cached_property
    def outside_products(self) -> pd.DataFrame:
        return (
            self.outside.products.reset_index(drop=True) if self.outside else self.listed.take(np.arange(0))
        )

    @cached_property
    def outside_columns(self) -> dict[str, str]:
        return _with_roles(self.outside.columns if self.outside else {}, self.outside_products)

    def outside_encoding(self, searcher: Searcher) -> Encoding:
        if type(searcher.method) not in self._encodings:
            self._encodings[type(searcher.method)] = searcher.method.encode(self.outside_products)
        return self._encodings[type(searcher.method)]

    @cached_property
    def digests(self) -> np.ndarray:
        return digests_of(pd.concat([self.listed.images, self.outside_products["image"]])).to_numpy()

    @cached_property
    def titles(self) -> pd.Series:
        return pd.concat([self.listed.titles, self.outside_products["title"]], ignore_index=True)

    @cached_property
    def keys(self) -> pd.DataFrame:
        """Without the barcodes that prove nothing."""
        if self.workers.is_remote:
            keys = pd.concat(
                self.workers.map(Listed.keys_of, self.listed, self.listed.key_chunks), ignore_index=True
            )
        else:
            keys = self.listed.keys
        if self.outside:
            theirs = read_keys(self.outside_products, self.outside_columns, len(self.listed))
            keys = pd.concat([keys, theirs], ignore_index=True)
        return keys[~keys["key"].isin(placeholders(keys, self.titles))]

    def listings(self, numbers: np.ndarray) -> list[Listing]:
        """`numbers` ascend."""
        listed = self.listed
        ours, theirs = numbers[numbers < len(listed)], numbers[numbers >= len(listed)] - len(listed)
        found = prepare(listed.take(ours), listed.columns, listed.counts, False) if len(ours) else []
        if len(theirs):
            found += prepare(self.outside_products.take(theirs), self.outside_columns, listed.counts, True)
        return found

"""A catalog as matching needs it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.comparison.shop import Shop, Texts
from prodsim_core.features.facts import Codes, barcodes
from prodsim_core.indexes.searcher import Searcher
from prodsim_core.matching.look_alikes import Search, search_in_memory
from prodsim_core.methods.hybrid.method import Hybrid
from prodsim_core.vectors.encoding import Encoding


@dataclass(frozen=True)
class Listed:
    """What is derived from the build is computed once."""

    build: Build

    def __reduce__(self) -> tuple[Callable[..., "Listed"], tuple[Build]]:
        return _listed_on_node, (self.build,)

    def __len__(self) -> int:
        return len(self.build)

    @cached_property
    def method(self) -> str:
        """The one whose similarity is shown beside a match."""
        return next(
            (name for name in ("hybrid", "tfidf") if name in self.build.methods), self.build.default_method
        )

    @cached_property
    def hybrid(self) -> Hybrid | None:
        method = self.build.method(self.method)
        return method if isinstance(method, Hybrid) else None

    @cached_property
    def shop(self) -> Shop:
        """A build without `hybrid` has not stored it."""
        reader = self.build.reader
        return (
            self.hybrid.shop
            if self.hybrid
            else Shop.fit(Texts.in_batches(reader, self.build.products), reader)
        )

    @cached_property
    def encoding(self) -> Encoding:
        return self.build.encoding(self.method) if self.hybrid else self.shop.encode(self.build.products)

    @cached_property
    def search(self) -> Search:
        return self._by(self.build.searcher(self.method)) if self.hybrid else search_in_memory(self.encoding)

    @cached_property
    def search_within(self) -> Search:
        """For the catalog's own listings. A pair can be found from either side, so less effort does."""
        return self._by(self.build.searcher(self.method, most_effort=2)) if self.hybrid else self.search

    @cached_property
    def namesakes(self) -> np.ndarray:
        """For each row, the first with its title. A search by rare words can miss a title of common ones."""
        _, firsts, groups = np.unique(self.build.facets.title_group, return_index=True, return_inverse=True)
        return firsts[groups]

    @staticmethod
    def _by(searcher: Searcher) -> Search:
        retriever = searcher.retriever
        return lambda sparse, k: retriever.top(
            Encoding(np.ones(sparse.shape[0], bool), {"sparse": sparse}), k, None
        )

    @cached_property
    def picture_searcher(self) -> Searcher | None:
        return self.build.searcher(self.build.photo_methods[0]) if self.build.photo_methods else None

    @cached_property
    def barcodes(self) -> Codes:
        return barcodes(self.build.reading_of())


@lru_cache(1)
def _listed_on_node(build: Build) -> Listed:
    return Listed(build)

"""The listings that a question is about: a catalog's, and perhaps those of a file from outside."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from prodsim_core.features.reading import Reader
from prodsim_core.indexes.searcher import Searcher
from prodsim_core.methods.contract import score_known
from prodsim_core.vectors.encoding import Encoding, Pairs

if TYPE_CHECKING:
    from prodsim_core.matching.listed import Listed

_FEW_ROWS = 30


@dataclass(frozen=True)
class Outside:
    """Listings that are not in the build."""

    products: pd.DataFrame
    """A clean table, such as `Catalog.products`."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """`Catalog.columns`. A role that it lacks is looked for by the headers."""
    name: str = ""
    """Its file's, by which a supplier is known again."""


@dataclass(frozen=True)
class Sources:
    """A question pairs some of the `asking` with rows of the catalog. They are the outside file's, or its own."""

    listed: "Listed"
    outside: Outside | None = None

    @cached_property
    def products(self) -> pd.DataFrame:
        """The outside file's."""
        assert self.outside
        return self.outside.products.reset_index(drop=True)

    @cached_property
    def reader(self) -> Reader:
        """Of the asking."""
        shop = self.listed.shop
        if not self.outside:
            return shop.reader
        # Unrelated rows must not decide what language the others are read in.
        related = shop.known_shares(self.products["title"]) > 0.5
        sample = (
            self.products[related] if related.sum() >= min(_FEW_ROWS, len(related) / 2) else self.products
        )
        return shop.reader.for_file(sample, self.outside.columns)

    @cached_property
    def asking(self) -> Encoding:
        listed = self.listed
        return (
            (listed.hybrid or listed.shop).encode(self.products, self.reader)
            if self.outside
            else listed.encoding
        )

    @cached_property
    def asking_pictures(self) -> Encoding:
        assert self.listed.picture_searcher
        return self._encoded(self.listed.picture_searcher)

    def column(self, name: str) -> pd.Series:
        """Of the asking."""
        return self.products[name] if self.outside else self.listed.build.column(name)

    def scores(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The similarity by `Listed.method`, or NaN where it cannot represent a side."""
        searcher = self.listed.build.searcher(self.listed.method)
        queries = self.asking if self.listed.hybrid else self._encoded(searcher)
        return score_known(
            searcher.method, Pairs(searcher.method.as_queries(queries), left, searcher.catalog, right)
        )

    def _encoded(self, searcher: Searcher) -> Encoding:
        return searcher.method.encode(self.products) if self.outside else searcher.catalog

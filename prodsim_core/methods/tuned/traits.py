"""What labelers may go by besides the titles' likeness: brand, price, category and the file's other columns."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from prodsim_core.catalog.schema import CATEGORY_LEVELS, other_columns
from prodsim_core.comparison.graph import NO_TITLE
from prodsim_core.comparison.shop import BRAND, CATEGORY, DESCRIPTION, TITLE, Shop, name_hashes, split_words
from prodsim_core.comparison.words import word_hashes
from prodsim_core.features.facts import colours
from prodsim_core.features.reading import Reader
from prodsim_core.vectors.encoding import Encoding, Matrix
from prodsim_core.vectors.postings import entry_rows

COLUMN_PREFIX = "value of "
_MOST_COLUMNS = 12
_LONGEST_BRAND = 3


@dataclass(frozen=True)
class Traits:
    labels: dict[str, np.ndarray]
    """Plain name -> a hash a product, or 0 where it has none."""
    log_prices: np.ndarray


def comparable_columns(products: pd.DataFrame) -> list[str]:
    """Those of the file's other columns whose values repeat, unlike a link or a barcode."""
    sample = products.iloc[:: 1 + len(products) // 20_000]
    return [name for name in other_columns(products) if 1 < sample[name].nunique() <= len(sample) / 2][
        :_MOST_COLUMNS
    ]


def word_presence(encoding: Encoding, hashes: np.ndarray) -> Matrix:
    """Products × the words with these hashes."""
    words = encoding.parts["words"]
    columns = pd.Index(hashes).get_indexer(words.indices)
    cells = entry_rows(words)[columns >= 0], columns[columns >= 0].astype(np.int32)
    return csr_array((np.ones(len(cells[0]), bool), cells), (len(encoding), len(hashes))).astype(np.float32)


def _column_hashes(reader: Reader, products: pd.DataFrame, column: str) -> np.ndarray:
    if column not in products:
        return np.zeros(len(products), dtype=np.int64)
    return name_hashes(reader, products[column].astype("str").fillna(""))


@dataclass(frozen=True)
class TitleFacts:
    """What the catalog says about each title of hybrid's graph, for labels and queries that are bare titles.

    Categories are left out: triplets derived from them are scored on bare titles, and must stay a fair test.
    """

    columns: list[str]
    hashes: np.ndarray
    """Titles × (brand, then `columns`)."""
    log_prices: np.ndarray
    brands: np.ndarray
    titles: np.ndarray
    """The hashes of the titles alone, ascending, and then the place of each in the graph."""

    @classmethod
    def of(cls, shop: Shop, products: pd.DataFrame, stored: Encoding) -> "TitleFacts":
        columns, reader, titles = comparable_columns(products), shop.reader, len(shop.graph.hashes)
        places, identity = pd.Index(stored.parts["places"][:, 0]), stored.parts["identity"][:]
        rows = np.flatnonzero(~places.duplicated() & (places != NO_TITLE))
        places, brands = places.to_numpy()[rows], identity[:, BRAND]
        hashes = np.zeros((titles, 1 + len(columns)), dtype=np.int64)
        hashes[places] = np.column_stack(
            [brands, *(_column_hashes(reader, products, name) for name in columns)]
        )[rows]
        prices = np.full(titles, np.nan, dtype=np.float32)
        prices[places] = stored.parts["log_price"][rows, 0]
        alone, firsts = np.unique(identity[rows, TITLE], return_index=True)
        return cls(columns, hashes, prices, np.unique(brands[brands != 0]), np.array([alone, places[firsts]]))

    def traits(
        self, reader: Reader, products: pd.DataFrame, encoding: Encoding, only: Collection[str] | None = None
    ) -> Traits:
        """Of `products` it reads just the levels of the category and the `columns`."""
        identity, (titles, their_places) = encoding.parts["identity"], self.titles
        found = titles.searchsorted(identity[:, TITLE]).clip(max=len(titles) - 1)
        places = np.where(titles[found] == identity[:, TITLE], their_places[found], NO_TITLE)
        prices = encoding.parts["log_price"][:, 0].copy()
        bare = np.isnan(prices) & ~identity[:, [BRAND, CATEGORY]].any(axis=1)
        bare &= identity[:, DESCRIPTION] == 0
        looked_up = bare & (places != NO_TITLE)
        prices[looked_up] = self.log_prices[places[looked_up]]
        guessed = np.flatnonzero(np.isnan(prices) & (places == NO_TITLE))
        prices[guessed] = self._neighbours_prices(encoding.take(guessed))

        def stated(column: int) -> np.ndarray:
            given = (
                _column_hashes(reader, products, self.columns[column - 1]) if column else identity[:, BRAND]
            )
            return np.where(looked_up & (given == 0), self.hashes[places, column], given)

        brands, words, (top, second, *_) = stated(0), encoding.parts["words"], CATEGORY_LEVELS
        labels: dict[str, Callable[[], np.ndarray]] = {
            "brand": lambda: brands,
            "brand, given or named in the title": lambda: self._with_named_brands(brands, encoding),
            "first word": lambda: (
                np.append(words.indices, 0)[words.indptr[:-1]] * (np.diff(words.indptr) > 0)
            ),
            "colour": lambda: colours(encoding.parts),
            "category": lambda: identity[:, CATEGORY],
            "top category": lambda: name_hashes(reader, products[top]),
            "second-level category": lambda: name_hashes(reader, products[top] + products[second]),
        }
        labels |= {COLUMN_PREFIX + name: partial(stated, place) for place, name in enumerate(self.columns, 1)}
        return Traits({name: read() for name, read in labels.items() if only is None or name in only}, prices)

    def _neighbours_prices(self, encoding: Encoding) -> np.ndarray:
        prices = self.log_prices[encoding.parts["places"][:, 1:]]
        weights = (encoding.parts["closeness"] / 255) ** 3 * ~np.isnan(prices)
        totals = weights.sum(axis=1)
        return np.nansum(prices * weights, axis=1) / np.where(totals > 0, totals, np.nan)

    def _with_named_brands(self, brands: np.ndarray, encoding: Encoding) -> np.ndarray:
        """Where there is none, the first of the catalog's brands that the title names, in its longest form."""
        lacking = np.flatnonzero(brands == 0)
        letters = encoding.parts["letters"][lacking]
        words, starts = split_words(letters)
        firsts = np.repeat(np.arange(len(words.keys)), _LONGEST_BRAND)
        rows = np.searchsorted(words.offsets, firsts, side="right") - 1
        ends = np.minimum(
            firsts + _LONGEST_BRAND - np.arange(len(firsts)) % _LONGEST_BRAND, words.offsets[rows + 1]
        )
        hashes = word_hashes(letters.indices, starts[firsts], starts[ends])
        is_brand = np.isin(hashes, self.brands)
        named_in, earliest = np.unique(rows[is_brand], return_index=True)
        named = brands.copy()
        named[lacking[named_in]] = hashes[is_brand][earliest]
        return named

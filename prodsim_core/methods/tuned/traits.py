"""What labelers may go by besides the titles' likeness: brand, price, category and the file's other columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from prodsim_core.catalog.schema import CATEGORY_LEVELS, other_columns
from prodsim_core.comparison.graph import NO_TITLE
from prodsim_core.comparison.shop import BRAND, CATEGORY, TITLE, Shop, log_prices, name_hashes, split_words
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
        places, rows = np.unique(stored.parts["places"][:, 0], return_index=True)
        places, rows = places[places != NO_TITLE], rows[places != NO_TITLE]
        brands = stored.parts["identity"][:, BRAND]
        hashes = np.zeros((titles, 1 + len(columns)), dtype=np.int64)
        hashes[places] = np.column_stack(
            [brands, *(_column_hashes(reader, products, name) for name in columns)]
        )[rows]
        prices = np.full(titles, np.nan, dtype=np.float32)
        prices[places] = log_prices(products)[rows]
        alone, firsts = np.unique(stored.parts["identity"][:, TITLE][rows], return_index=True)
        return cls(columns, hashes, prices, np.unique(brands[brands != 0]), np.array([alone, places[firsts]]))

    def traits(self, reader: Reader, products: pd.DataFrame, encoding: Encoding) -> Traits:
        identity, (titles, their_places) = encoding.parts["identity"], self.titles
        found = titles.searchsorted(identity[:, TITLE]).clip(max=len(titles) - 1)
        places = np.where(titles[found] == identity[:, TITLE], their_places[found], NO_TITLE)
        prices = encoding.parts["log_price"][:, 0].copy()
        bare = np.isnan(prices) & ~identity[:, [BRAND, CATEGORY]].any(axis=1)
        bare &= (products["description"] == "").to_numpy()
        looked_up = bare & (places != NO_TITLE)
        given = np.column_stack(
            [identity[:, BRAND], *(_column_hashes(reader, products, name) for name in self.columns)]
        )
        brands, *others = np.where(looked_up[:, None] & (given == 0), self.hashes[places], given).T
        prices[looked_up] = self.log_prices[places[looked_up]]
        guessed = np.flatnonzero(np.isnan(prices) & (places == NO_TITLE))
        prices[guessed] = self._neighbours_prices(encoding.take(guessed))
        words = encoding.parts["words"]
        labels = {
            "brand": brands,
            "brand, given or named in the title": np.where(brands != 0, brands, self._named_brands(encoding)),
            "first word": np.append(words.indices, 0)[words.indptr[:-1]] * (np.diff(words.indptr) > 0),
            "colour": colours(encoding.parts),
            "category": identity[:, CATEGORY],
            "top category": name_hashes(reader, products[CATEGORY_LEVELS[0]]),
            "second-level category": name_hashes(
                reader, products[CATEGORY_LEVELS[0]] + products[CATEGORY_LEVELS[1]]
            ),
        }
        names = [COLUMN_PREFIX + name for name in self.columns]
        return Traits(labels | dict(zip(names, others, strict=True)), prices)

    def _neighbours_prices(self, encoding: Encoding) -> np.ndarray:
        prices = self.log_prices[encoding.parts["places"][:, 1:]]
        weights = (encoding.parts["closeness"] / 255) ** 3 * ~np.isnan(prices)
        totals = weights.sum(axis=1)
        return np.nansum(prices * weights, axis=1) / np.where(totals > 0, totals, np.nan)

    def _named_brands(self, encoding: Encoding) -> np.ndarray:
        """The first of the catalog's brands that each title names, in its longest form."""
        letters = encoding.parts["letters"]
        words, starts = split_words(letters)
        firsts = np.repeat(np.arange(len(words.keys)), _LONGEST_BRAND)
        rows = np.searchsorted(words.offsets, firsts, side="right") - 1
        ends = np.minimum(
            firsts + _LONGEST_BRAND - np.arange(len(firsts)) % _LONGEST_BRAND, words.offsets[rows + 1]
        )
        hashes = word_hashes(letters.indices, starts[firsts], starts[ends])
        is_brand = np.isin(hashes, self.brands)
        named_in, earliest = np.unique(rows[is_brand], return_index=True)
        named = np.zeros(len(encoding), dtype=np.int64)
        named[named_in] = hashes[is_brand][earliest]
        return named

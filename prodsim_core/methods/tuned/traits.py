"""What labelers may go by besides the titles' likeness: brand, price, category and the file's other columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prodsim_core.catalog.schema import CATEGORY_LEVELS, other_columns
from prodsim_core.methods.hybrid.encoder import BRAND, CATEGORY, log_prices, name_hashes
from prodsim_core.methods.hybrid.graph import NO_TITLE
from prodsim_core.methods.hybrid.spelling import Spans, Spelling, mixed
from prodsim_core.vectors.encoding import Encoding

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


def _column_hashes(products: pd.DataFrame, column: str) -> np.ndarray:
    if column not in products:
        return np.zeros(len(products), dtype=np.int64)
    return name_hashes(products[column].astype("str").fillna(""))


@dataclass(frozen=True)
class Listings:
    """What the catalog says about each title of hybrid's graph, for labels and queries that are bare titles.

    Categories are left out: triplets derived from them are scored on bare titles, and must stay a fair test.
    """

    columns: list[str]
    hashes: np.ndarray
    """Titles × (brand, then `columns`)."""
    log_prices: np.ndarray
    brands: np.ndarray

    @classmethod
    def of(cls, products: pd.DataFrame, stored: Encoding, titles: int) -> "Listings":
        columns = comparable_columns(products)
        places, rows = np.unique(stored.parts["places"][:, 0], return_index=True)
        places, rows = places[places != NO_TITLE], rows[places != NO_TITLE]
        brands = stored.parts["identity"][:, BRAND]
        hashes = np.zeros((titles, 1 + len(columns)), dtype=np.int64)
        hashes[places] = np.column_stack([brands, *(_column_hashes(products, name) for name in columns)])[
            rows
        ]
        prices = np.full(titles, np.nan, dtype=np.float32)
        prices[places] = log_prices(products)[rows]
        return cls(columns, hashes, prices, np.unique(brands[brands != 0]))

    def traits(self, products: pd.DataFrame, encoding: Encoding) -> Traits:
        identity, places = encoding.parts["identity"], encoding.parts["places"][:, 0]
        prices = encoding.parts["log_price"][:, 0].copy()
        bare = np.isnan(prices) & ~identity[:, [BRAND, CATEGORY]].any(axis=1)
        bare &= (products["description"] == "").to_numpy()
        looked_up = bare & (places != NO_TITLE)
        given = np.column_stack(
            [identity[:, BRAND], *(_column_hashes(products, name) for name in self.columns)]
        )
        brands, *others = np.where(looked_up[:, None] & (given == 0), self.hashes[places], given).T
        prices[looked_up] = self.log_prices[places[looked_up]]
        guessed = np.flatnonzero(np.isnan(prices) & (places == NO_TITLE))
        prices[guessed] = self._neighbours_prices(encoding.take(guessed))
        labels = {
            "brand": brands,
            "brand, given or named in the title": np.where(brands != 0, brands, self._named_brands(products)),
            "first word": encoding.parts["atom_hashes"][:, 0].astype(np.int64),
            "category": identity[:, CATEGORY],
            "top category": name_hashes(products[CATEGORY_LEVELS[0]]),
            "second-level category": name_hashes(products[CATEGORY_LEVELS[0]] + products[CATEGORY_LEVELS[1]]),
        }
        names = [COLUMN_PREFIX + name for name in self.columns]
        return Traits(labels | dict(zip(names, others, strict=True)), prices)

    def _neighbours_prices(self, encoding: Encoding) -> np.ndarray:
        prices = self.log_prices[encoding.parts["places"][:, 1:]]
        weights = encoding.parts["closeness"] ** 3 * ~np.isnan(prices)
        totals = weights.sum(axis=1)
        return np.nansum(prices * weights, axis=1) / np.where(totals > 0, totals, np.nan)

    def _named_brands(self, products: pd.DataFrame) -> np.ndarray:
        """The first of the catalog's brands that each title names, in its longest form."""
        spelling = Spelling(products["title"].tolist())
        words = spelling.words
        firsts = np.repeat(np.arange(len(words.starts)), _LONGEST_BRAND)
        lasts = np.minimum(
            firsts + np.tile(np.arange(_LONGEST_BRAND)[::-1], len(words.starts)), len(words.starts) - 1
        )
        spans = Spans(words.starts[firsts], words.ends[lasts])
        rows, hashes = spelling.rows[spans.starts], mixed(spelling.hashes(spans)).view(np.int64)
        is_brand = (rows == spelling.rows[spans.ends - 1]) & np.isin(hashes, self.brands)
        named_in, earliest = np.unique(rows[is_brand], return_index=True)
        named = np.zeros(len(products), dtype=np.int64)
        named[named_in] = hashes[is_brand][earliest]
        return named

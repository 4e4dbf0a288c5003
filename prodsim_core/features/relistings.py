"""Relistings: products whose titles differ only in case, spacing or punctuation."""

from itertools import pairwise
from statistics import median

import numpy as np
import pandas as pd
from xxhash import xxh3_64_intdigest

from prodsim_core.catalog.formats.table import in_batches
from prodsim_core.features.text import title_key
from prodsim_core.features.tokeniser import Spelt
from prodsim_core.vectors.postings import spans

_SLICE = 300_000
FEW_TITLES, _MOST_TITLES, _TITLES_ALIKE = 3, 50, 60
_UNRELATED_BELOW = 50


def title_groups(titles: pd.Series) -> np.ndarray:
    """One number a product, equal among relistings."""
    return groups_of(title_hashes(titles))


def groups_of(hashes: np.ndarray) -> np.ndarray:
    return pd.factorize(hashes)[0].astype(np.int32)


def title_hashes(titles: pd.Series) -> np.ndarray:
    """Equal among relistings, in any catalog."""
    return np.concatenate([_hashes(some) for some in in_batches(titles, _SLICE)])


def _hashes(titles: pd.Series) -> np.ndarray:
    spelt = Spelt.of(titles)
    # The sign of a strength, as in "reading glasses -2.5", is no punctuation.
    texts = [
        token.mark * (token.mark in "+-" and not token.glued and "." in token.text) + token.text
        for token in spelt.distinct
    ]
    places = spans(np.zeros(len(spelt), dtype=np.int64), np.diff(spelt.offsets)).astype(np.uint64)
    hashes = row_hashes(_hashed(texts)[spelt.codes] + places, spelt.offsets)
    wordless = np.flatnonzero(np.diff(spelt.offsets) == 0)
    hashes[wordless] = _hashed(titles.iloc[wordless].tolist())
    return hashes


def _hashed(texts: list[str]) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, texts)), dtype=np.uint64, count=len(texts))


def row_hashes(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """One for each stretch of `values`, whatever their order in it."""
    sums = np.cumsum(np.append(np.uint64(0), pd.util.hash_array(values)))
    return np.diff(sums[offsets])


def first_of_each(groups: np.ndarray) -> np.ndarray:
    """The place of each group's first member, in the given order: what is left once relistings collapse."""
    return np.sort(np.unique(groups, return_index=True)[1])


def are_unlike(titles: list[str]) -> bool:
    """Whether these distinct titles are too many, and too different, to share one barcode or picture rightly."""
    from rapidfuzz.fuzz import token_set_ratio

    if not FEW_TITLES < len(titles) <= _MOST_TITLES:
        return len(titles) > _MOST_TITLES
    return median(token_set_ratio(*pair) for pair in pairwise(titles)) < _TITLES_ALIKE


def are_unrelated(title: str, other: str) -> bool:
    """Whether two titles have so little in common that a barcode on both is likely a slip."""
    from rapidfuzz.fuzz import token_set_ratio

    return token_set_ratio(_wording(title), _wording(other)) < _UNRELATED_BELOW


def _wording(title: str) -> str:
    """Without numbers and units, which unrelated products share."""
    return (
        " ".join(word for word in title_key(title).split() if not word.isdigit() and len(word) > 2) or title
    )

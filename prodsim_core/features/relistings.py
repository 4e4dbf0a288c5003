"""Relistings: products whose titles differ only in case, spacing or punctuation."""

from itertools import pairwise
from statistics import median

import numpy as np
import pandas as pd
from xxhash import xxh3_64_intdigest

from prodsim_core.features.text import title_key

_SLICE = 100_000
FEW_TITLES, _MOST_TITLES, _TITLES_ALIKE = 3, 50, 60
_UNRELATED_BELOW = 50


def title_groups(titles: pd.Series) -> np.ndarray:
    """One number a product, equal among relistings."""
    return groups_of(title_hashes(titles))


def groups_of(hashes: np.ndarray) -> np.ndarray:
    return pd.factorize(hashes)[0].astype(np.int32)


def title_hashes(titles: pd.Series) -> np.ndarray:
    """Equal among relistings, in any catalog."""
    slices = (titles.iloc[start : start + _SLICE].tolist() for start in range(0, len(titles), _SLICE))
    keys = (title_key(title).encode(errors="replace") for some in slices for title in some)
    return np.fromiter(map(xxh3_64_intdigest, keys), dtype=np.uint64, count=len(titles))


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

"""Relistings: products whose titles differ only in case, spacing or punctuation."""

from itertools import pairwise
from statistics import median

import numpy as np
import pandas as pd

from prodsim_core.features.text import title_key

FEW_TITLES, _MOST_TITLES, _TITLES_ALIKE = 3, 50, 60


def title_groups(titles: pd.Series) -> np.ndarray:
    """One number a product, equal among relistings."""
    codes, distinct = pd.factorize(titles)
    groups, _ = pd.factorize(pd.array([title_key(title) for title in distinct.tolist()], dtype="str"))
    return groups[codes].astype(np.int32)


def first_of_each(groups: np.ndarray) -> np.ndarray:
    """The place of each group's first member, in the given order: what is left once relistings collapse."""
    return np.sort(np.unique(groups, return_index=True)[1])


def are_unlike(titles: list[str]) -> bool:
    """Whether these distinct titles are too many, and too different, to share one barcode or picture rightly."""
    from rapidfuzz.fuzz import token_set_ratio

    if not FEW_TITLES < len(titles) <= _MOST_TITLES:
        return len(titles) > _MOST_TITLES
    return median(token_set_ratio(*pair) for pair in pairwise(titles)) < _TITLES_ALIKE

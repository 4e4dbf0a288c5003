"""Relistings: products whose titles differ only in case, spacing or punctuation."""

import numpy as np
import pandas as pd

from prodsim_core.features.text import title_key


def title_groups(titles: pd.Series) -> np.ndarray:
    """One number a product, equal among relistings."""
    codes, distinct = pd.factorize(titles)
    groups, _ = pd.factorize(pd.array([title_key(title) for title in distinct.tolist()], dtype="str"))
    return groups[codes].astype(np.int32)


def first_of_each(groups: np.ndarray) -> np.ndarray:
    """The place of each group's first member, in the given order: what is left once relistings collapse."""
    return np.sort(np.unique(groups, return_index=True)[1])

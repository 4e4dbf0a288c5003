"""Ids that are unique, and the same however the file's rows are ordered."""

from contextlib import suppress
from hashlib import blake2b

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.fuzz import token_set_ratio

from prodsim_core.catalog.schema import other_columns

IDENTIFYING = ("title", "brand", "category", "description")
_SLICE = 100_000
_ALIKE_FROM = 55


def are_alike(title: str, other: str) -> bool:
    """Whether one could be the other once edited."""
    return token_set_ratio(title.lower(), other.lower()) >= _ALIKE_FROM


def are_unique(ids: pd.Series) -> bool:
    """Sorting numbers is several times as quick as hashing texts."""
    with suppress(pa.ArrowInvalid):
        pc.cast(pa.array(ids[:100]), pa.int64())  # Failing on every cell would be slow.
        if (np.diff(np.sort(pc.cast(pa.array(ids), pa.int64()))) != 0).all():
            return True
    return ids.is_unique


def with_content_ids(products: pd.DataFrame) -> pd.Series:
    """The ids, with each blank one made from the product's text. A new price keeps the id."""
    blank = products["id"] == ""
    if not blank.any():
        return products["id"]
    unnamed = products.loc[blank, list(IDENTIFYING)]
    hashes = [
        # The letter keeps a spreadsheet from reading "12e45" as a number.
        "p" + blake2b("\x1f".join(fields).encode(), digest_size=6).hexdigest()
        for start in range(0, len(unnamed), _SLICE)
        for fields in zip(
            *(unnamed[name].iloc[start : start + _SLICE].tolist() for name in IDENTIFYING), strict=True
        )
    ]
    ids = products["id"].copy()
    ids[blank] = pd.array(hashes, dtype="str")
    return ids


def repeats_in_other_categories(products: pd.DataFrame) -> pd.Series:
    """Rows that say nothing but a category that an earlier row with their id does not."""
    repeated = products["id"].duplicated(keep=False) & (products["id"] != "")
    again = products[repeated].drop(columns="category").duplicated()
    return again.reindex(products.index, fill_value=False)


def numbered_apart(products: pd.DataFrame) -> pd.Series:
    """The ids, with "~2", "~3" after those that repeat. Content decides who is first, not the file's order."""
    ids = products["id"]
    repeated = ids.duplicated(keep=False)
    if not repeated.any():
        return ids
    order = [
        *IDENTIFYING,
        "image",
        *sorted(other_columns(products), key=lambda name: (products[name].dtype != "str", name)),
        "price",
    ]
    twins = products[repeated].sort_values(order)["id"]
    later = twins[twins.duplicated()]
    number = (later.groupby(later).cumcount() + 2).astype("str")
    mark = "~"
    while (renamed := later + mark + number).isin(ids).any():
        mark += "~"
    ids = ids.copy()
    ids[renamed.index] = renamed
    return ids

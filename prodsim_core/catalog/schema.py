"""The clean product table that everything after reading works on.

It is a DataFrame with a 0..n-1 index. Missing text is "", a missing number is NaN. The file's other
columns follow the standard ones under their own headers, as text or float64. Where some products have variants,
the column `variants` holds them; see that module.
"""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

CATEGORY_SEPARATOR = " > "
CATEGORY_LEVELS = ("category_1", "category_2", "category_3")
PICTURE_SUFFIXES = (
    *("jpg", "jpeg", "jfif", "png", "webp", "gif", "avif"),
    *("bmp", "heic", "heif", "tif", "tiff", "svg"),
)
STANDARD_COLUMNS = ("id", "title", "description", "brand", "category", "price", *CATEGORY_LEVELS, "image")
VARIANTS = "variants"


def as_products(records: pd.DataFrame | Iterable[Mapping[str, object]]) -> pd.DataFrame:
    """Complete partial products, such as bare titles. `category` is a path joined by " > ".

    Only the standard columns are filled in: a method treats an absent other column as missing.
    """
    given = records if isinstance(records, pd.DataFrame) else pd.DataFrame(list(records))
    products = given.reset_index(drop=True)
    for column in STANDARD_COLUMNS:
        if column == "price":
            products[column] = products[column].astype("float64") if column in products else np.nan
        elif column not in CATEGORY_LEVELS:
            products[column] = products[column].fillna("").astype("str") if column in products else ""
    codes, paths = pd.factorize(products["category"])
    levels = [[*path.split(CATEGORY_SEPARATOR, 2), "", ""] for path in paths]
    for depth, column in enumerate(CATEGORY_LEVELS):
        products[column] = pd.array([path[depth] for path in levels], dtype="str").take(codes)
    if VARIANTS in products:
        products[VARIANTS] = products[VARIANTS].fillna("").astype("str")
    return products[[*STANDARD_COLUMNS, *other_columns(products), *[VARIANTS] * (VARIANTS in products)]]


def from_titles(titles: Iterable[str]) -> pd.DataFrame:
    return as_products(pd.DataFrame({"title": list(titles)}))


def is_blank(column: pd.Series) -> pd.Series:
    return column.isna() | (column == "")


def other_columns(products: pd.DataFrame | Iterable[str]) -> list[str]:
    """Of a table, or of its columns' names."""
    return [str(name) for name in products if name not in (*STANDARD_COLUMNS, VARIANTS)]

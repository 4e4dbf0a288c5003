"""A shop's rows for sizes, colours and extra pictures fold into their product."""

import pandas as pd

from prodsim_core.catalog.columns import find_headers
from prodsim_core.catalog.layouts import Variants


def product_rows(cells: pd.DataFrame, titled: pd.Series, variants: Variants | None) -> pd.Series:
    """For each row, the row of its product: itself, unless it is a variant of a product that is in the file."""
    rows = cells.index.to_series()
    if variants is None or not (parent := find_headers([variants.parent], cells.columns)):
        return rows
    may_fold = pd.Series(True, index=cells.index)
    if variants.only_where:
        name, text = variants.only_where
        may_fold = cells[find_headers([name], cells.columns)[0]].str.contains(text, case=False, regex=False)
        titled = titled & ~may_fold
    row_by_name: dict[str, int] = {}
    for name, prefix in variants.referred_to_by.items():
        for header in find_headers([name], cells.columns):
            names = cells[header][titled & (cells[header] != "")].drop_duplicates()
            row_by_name |= dict(zip(prefix + names, names.index, strict=True))
    return cells[parent[0]].map(row_by_name).where(may_fold).fillna(rows).astype("int64")


def with_variants_folded(products: pd.DataFrame, product_row: pd.Series) -> pd.DataFrame:
    """A product costs what its cheapest variant does, and has its own picture or else its variants' first."""
    own = product_row == products.index
    if own.all():
        return products
    prices, images = products["price"], products["image"]
    folded = products[own]
    lowest = prices.where(prices > 0).groupby(product_row).min()
    first_image = images.where(images != "").groupby(product_row).first().reindex(folded.index).fillna("")
    return folded.assign(
        price=lowest.reindex(folded.index).fillna(folded["price"]),
        image=folded["image"].where(folded["image"] != "", first_image),
    )

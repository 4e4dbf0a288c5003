"""A shop's rows for sizes, colours and extra pictures fold into their product."""

import pandas as pd

from prodsim_core.catalog.columns import find_headers
from prodsim_core.catalog.layouts import Variants


def product_rows(
    cells: pd.DataFrame, ids: pd.Series, titled: pd.Series, variants: Variants | None
) -> pd.Series:
    """For each row, the row of its product: itself, unless it is a variant of a product that is in the file."""
    rows = cells.index.to_series()
    if variants is None or not variants.can_fold(cells.columns):
        # Many systems give the title once, and repeat only the id in the row of each size.
        return (
            rows if titled.all() else _first_rows(ids, ids[titled]).mask(titled).fillna(rows).astype("int64")
        )

    def column(name: str) -> pd.Series:
        return cells[find_headers([name], cells.columns)[0]]

    may_fold = pd.Series(True, index=cells.index)
    if variants.only_where:
        may_fold = column(variants.only_where[0]).str.contains(variants.only_where[1], case=False)
        titled = titled & ~may_fold
    names = pd.concat(
        [
            ids[:0],
            *(
                prefix + cells[header][titled & (cells[header] != "")]
                for name, prefix in variants.referred_to_by.items()
                for header in find_headers([name], cells.columns)
            ),
        ]
    )
    if variants.same_id:
        found = _first_rows(ids, ids[titled])
    elif variants.parent:
        found = _first_rows(column(variants.parent), names)
    elif variants.children:
        children = column(variants.children[0]).str.findall(variants.children[1]).explode().dropna()
        found = _first_rows(names, children).reindex(rows.index)
    else:
        found = rows.where(titled).ffill()
    return found.where(may_fold).fillna(rows).astype("int64")


def _first_rows(asked: pd.Series, names: pd.Series) -> pd.Series:
    """For each asked name, the first row that has it among `names`, or NaN."""
    names = names[names != ""].drop_duplicates()
    return asked.map(pd.Series(names.index, index=names.array)).astype("float64")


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

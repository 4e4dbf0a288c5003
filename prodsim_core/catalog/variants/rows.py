"""A shop's rows for sizes, colours and extra pictures fold into their product, which keeps its variants."""

from collections.abc import Mapping

import pandas as pd

from prodsim_core.catalog.cells.numbers import WrittenNumbers
from prodsim_core.catalog.columns.attributes import role_text
from prodsim_core.catalog.columns.choice import Choice
from prodsim_core.catalog.columns.headers import ATTRIBUTE_ROLES, NESTED, find_headers, has_stem, named
from prodsim_core.catalog.columns.layouts import KnownExport
from prodsim_core.catalog.formats.table import Table
from prodsim_core.catalog.variants.families import (
    Families,
    option_headers,
    option_labels,
    shared_title,
    with_rest_of_title,
)


def fold(
    table: Table, rows: pd.DataFrame, families: Families, chosen: Mapping[str, Choice], layout: KnownExport
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """From the standard columns of all `rows`: the products, their cells, and their variants, as in `variant_table`."""
    cells, owners = table.cells, families.product_row[rows.index]
    own = owners == rows.index
    options = option_headers(table, chosen, layout)
    says_so = Choice(tuple(h for h in options if has_stem(h, "chosen_option"))).text(cells) != ""
    is_parent = rows.index.isin(owners[families.is_child[rows.index]])
    related = ~is_parent & (
        owners.duplicated(keep=False) | says_so | rows.index.isin(families.shared_ids.index)
    )
    if not related.any():
        return rows, cells, pd.DataFrame()

    variants = _facts(table, rows, related, owners, chosen, layout)
    labels, differing = option_labels(cells.loc[related, options], owners[related])
    has_sku = variants["sku"] != ""
    is_variant = variants["price"].notna() | has_sku | (labels != "") | (variants["gtin"] != "")
    variants = variants.assign(options=labels)[is_variant]
    products = rows[own].copy()
    siblings = variants[~families.is_child[variants.index]]
    retitled = siblings["row"][
        siblings["title"].ne(rows["title"][siblings["row"]].array) & (siblings["title"] != "")
    ]
    shared = (
        siblings[siblings["row"].isin(retitled)]
        .groupby("row")["title"]
        .agg(lambda each: shared_title(list(each)))
    )
    products.loc[shared.index[shared != ""], "title"] = shared[shared != ""]
    titled = zip(variants["options"], variants["title"], products["title"][variants["row"]], strict=True)
    variants["options"] = pd.array([with_rest_of_title(*texts) for texts in titled], dtype="str")
    products.loc[families.shared_ids.index, "id"] = families.shared_ids
    variants["id"] = variants["id"].where(variants["id"] != products["id"][variants["row"]].array, "")

    pictures = rows["image"].where(rows["image"] != "").groupby(owners).first()
    products["image"] = products["image"].where(products["image"] != "", pictures).fillna("")
    cells = cells[own].copy()
    cells[options] = cells[options].mask(differing.reindex(cells.index, fill_value=False), "")
    return products, cells, _once_each(variants, products)


def _facts(
    table: Table,
    rows: pd.DataFrame,
    related: pd.Series,
    owners: pd.Series,
    chosen: Mapping[str, Choice],
    layout: KnownExport,
) -> pd.DataFrame:
    cells, columns = table.cells[related], {role: str(choice) for role, choice in chosen.items()}
    facts = rows.loc[related, ["id", "title", "price"]].assign(
        row=owners[related], **{role: role_text(cells, columns, role) for role in ATTRIBUTE_ROLES}
    )
    inner = {
        h.removeprefix(table.nested): h for h in cells.columns if table.nested and h.startswith(table.nested)
    }
    for role in ("id", "title") if inner else ():
        facts[role] = Choice(tuple(inner[name] for name in named(role, inner, NESTED)[:1])).text(cells)
    for header in find_headers(layout.columns.get("surcharge", ()), cells.columns):
        surcharges = WrittenNumbers(cells[header]).values(".")
        facts["price"] = facts["price"].fillna((rows["price"][facts["row"]].array + surcharges).round(3))
    return facts


def _once_each(variants: pd.DataFrame, products: pd.DataFrame) -> pd.DataFrame:
    """Rows with one SKU and no other options are one variant. One without a price has its product's."""
    key = variants["sku"].where(variants["sku"] != "", "\n" + variants.index.astype("str"))
    prices = variants["price"].groupby([variants["row"], key])
    again = variants.assign(key=key).duplicated(["row", "key", "options"]) | (
        variants.assign(key=key).duplicated(["row", "key"]) & (variants["options"] == "")
    )
    price = variants["price"].fillna(prices.transform("first"))
    price = price.fillna(pd.Series(products["price"][variants["row"]].array, variants.index))
    return variants.assign(price=price)[~again]

"""Exports whose columns are known, as data for the one reader. To support another shop system, add an entry."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from prodsim_core.catalog.headers import COLUMN_ROLES, header_key
from prodsim_core.catalog.schema import STANDARD_COLUMNS


@dataclass(frozen=True)
class Variants:
    """How a row names the product that it is a variant of."""

    parent: str
    referred_to_by: dict[str, str]
    """Each header by which a product can be named, and the prefix that its value then carries."""
    only_where: tuple[str, str] | None = None
    """A header, and the text that its cell holds in a variant's row."""

    def can_fold(self, headers: Iterable[str]) -> bool:
        needed = [self.parent, *(self.only_where or ())[:1]]
        return set(map(header_key, headers)).issuperset(map(header_key, needed))


@dataclass(frozen=True)
class Layout:
    name: str = ""
    signature: tuple[str, ...] = ()
    """Headers that only this export has together."""
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Role -> headers, of which the first filled one counts. Other roles are found by their names."""
    variants: Variants | None = None
    category_separator: str = ""
    comma_between_categories: bool = False
    escaped_newlines: bool = False
    decimal: str = ""


_SHOPIFY_COLUMNS: dict[str, tuple[str, ...]] = {
    "id": ("Handle", "URL handle"),
    "title": ("Title",),
    "brand": ("Vendor",),
    "category": ("Type", "Product Category", "Google Shopping / Google Product Category"),
    "price": ("Variant Price", "Price"),
    "image": ("Image Src", "Product image URL", "Variant Image"),
}

CLEAN_TABLE = Layout(
    "prodsim's clean table",
    signature=STANDARD_COLUMNS,
    columns={role: (role,) for role in COLUMN_ROLES},
    category_separator=">",
    decimal=".",
)

LAYOUTS = (
    CLEAN_TABLE,
    *(
        Layout(
            "a Shopify export",
            signature=(handle, "Title", price),
            columns=_SHOPIFY_COLUMNS,
            variants=Variants(parent=handle, referred_to_by={handle: ""}),
            category_separator=">",
        )
        for handle, price in (("Handle", "Variant Price"), ("Handle", "Vendor"), ("URL handle", "Price"))
    ),
    Layout(
        "a WooCommerce export",
        signature=("Type", "Name", "Regular price"),
        columns={
            "id": ("ID", "SKU"),
            "title": ("Name",),
            "description": ("Description", "Short description"),
            "price": ("Sale price", "Regular price"),
        },
        variants=Variants(
            "Parent", referred_to_by={"SKU": "", "ID": "id:"}, only_where=("Type", "variation")
        ),
        category_separator=">",
        comma_between_categories=True,
        escaped_newlines=True,
    ),
    Layout(
        "a Google Merchant feed",
        signature=("id", "title", "link", "availability"),
        columns={"title": ("title",), "category": ("product_type", "category", "google_product_category")},
    ),
)


def layout_of(headers: Iterable[str]) -> Layout:
    keys = set(map(header_key, headers))
    return next(
        (layout for layout in LAYOUTS if keys.issuperset(map(header_key, layout.signature))), Layout()
    )

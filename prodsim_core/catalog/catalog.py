"""A file once read: its products, and an account of how it was read."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from prodsim_core.catalog.schema import VARIANTS
from prodsim_core.catalog.variants.storage import variant_table


@dataclass(frozen=True)
class Catalog:
    """A catalog file once read: `products` is the clean table, and the rest says how it was read."""

    products: pd.DataFrame
    """The clean table; see `schema`. Ids are unique."""
    name: str = "catalog"
    columns: dict[str, str] = field(default_factory=dict)
    """Role ("title", "price", ...) -> the file's header, in the form that `--column` takes."""
    rows_read: int = 0
    left_out: pd.DataFrame = field(default_factory=lambda: pd.DataFrame({"line": [], "reason": []}))
    """`line`, `reason`, then the row's own cells."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the user: what was left out, folded or assumed, and why."""
    currency: str = ""
    generated: bool = False
    file_names: tuple[str, ...] = ()
    """What the file is called, so that no export overwrites it."""
    layout: str = ""
    decimal: str = ""
    """The prices' decimal mark, if the user or the file settled it."""
    stated: dict[str, bool] | None = None
    """The columns that the file speaks of, and whether a blank cell there means "none" rather than "not said"."""
    file: Path | None = None
    """Where it was read from. The paths of its pictures start there."""
    picture_notes: list[str] | None = None
    """Which pictures could not be had, and why. None until they have been looked for."""

    cut_off: bool = False
    """Whether its last row is broken."""

    @property
    def language(self) -> str:
        """The user's choice; without one it is found from the titles."""
        return self.columns.get("language", "")

    @property
    def variants(self) -> pd.DataFrame:
        """`id, title, options, sku, gtin, price, stock`: a row for each variant of the products that have some."""
        products = (
            self.products[self.products[VARIANTS] != ""] if VARIANTS in self.products else self.products[:0]
        )
        variants = variant_table(products, self.columns)
        shown = products[["id", "title"]].take(variants["row"]).reset_index(drop=True)
        return shown.join(variants[["options", "sku", "gtin", "price", "stock"]])

    @property
    def counts(self) -> str:
        return (
            f"Read {self.rows_read:,} rows: {len(self.products):,} products, {len(self.left_out):,} left out."
        )

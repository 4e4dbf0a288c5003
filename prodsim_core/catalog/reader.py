"""A user's file -> a Catalog. No row is dropped, folded or assumed about without a note."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core.catalog import cleaning, identity
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.categories import read_categories
from prodsim_core.catalog.columns import DECIMAL, choose_columns, header_names
from prodsim_core.catalog.formats.table import Table, unique_headers
from prodsim_core.catalog.headers import KNOWN, header_key
from prodsim_core.catalog.layouts import layout_of
from prodsim_core.catalog.other_columns import read_other_columns
from prodsim_core.catalog.prices import read_prices
from prodsim_core.catalog.schema import CATEGORY_LEVELS, as_products
from prodsim_core.catalog.tables import SUFFIXES, load_table
from prodsim_core.catalog.variants import product_rows, with_variants_folded
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent

_CLEANING = "Cleaning the products"
_TOTAL = re.compile(
    r"(?i)(?:(?:grand |sub)?totals?|sum|summe|gesamt|totaal|totale|jumlah|razem|итого|合计|合計):?"
)
_ENDINGS = re.compile(rf"(?i)(?<=.)(?:\.(?:{'|'.join(SUFFIXES)}))+$")


def read_catalog(
    path: Path, columns: Mapping[str, str] | None = None, progress: Progress = silent
) -> Catalog:
    """`columns` maps a role to a header, to "a + b" (joined), to "a | b" (the first filled) or to "" (none)."""
    return catalog_from(load_rows(path, columns, progress), catalog_name(path.name), columns, progress)


def catalog_name(file_name: str) -> str:
    return _ENDINGS.sub("", file_name)


def load_rows(path: Path, columns: Mapping[str, str] | None = None, progress: Progress = silent) -> Table:
    """The first half of `read_catalog`, for trying several choices of columns on one reading of the file."""
    table = load_table(path, KNOWN | header_names(columns or {}), progress)
    if table.broken and len(table.broken) > len(table.cells):
        row = table.broken[0]
        raise ProdsimError(f"Most of {path.name} cannot be read: {table.unit} {row.line} {row.reason}.")
    if table.cells.empty:
        raise ProdsimError(f"{path.name} has no products: there are no rows below a header.")
    return table


def catalog_from(
    table: Table, name: str, columns: Mapping[str, str] | None = None, progress: Progress = silent
) -> Catalog:
    return _Reading(table, {role.strip().lower(): text for role, text in (columns or {}).items()}).catalog(
        name, progress
    )


class _Reading:
    def __init__(self, table: Table, given: dict[str, str]) -> None:
        # Rows are told apart by position, as a minified feed has them all on one line.
        self.lines = table.cells.index
        self.table, self.given = table, given
        self.cells = table.cells.reset_index(drop=True)
        self.layout = layout_of(self.cells.columns)
        self.chosen = choose_columns(self.cells, self.layout, given)
        self.notes = [f"Read as {self.layout.name}."] * bool(self.layout.name) + table.notes
        self.reasons = pd.Series("", index=self.cells.index, dtype="str")
        self.currency = ""
        self.decimal = given.get(DECIMAL) or self.layout.decimal

    def catalog(self, name: str, progress: Progress) -> Catalog:
        progress(_CLEANING, 0)
        titles = cleaning.one_line(self._text("title"))
        product_row = product_rows(self.cells, titles != "", self.layout.variants)
        self._mark_rows_that_are_no_products(titles, is_variant=product_row != self.cells.index)
        kept = self.reasons == ""
        if not kept.any():
            raise ProdsimError(
                f"No row has a title in '{self.chosen['title']}'. Name another column: --column title=HEADER"
            )
        left_out = self._left_out()
        if not kept.all():
            self.cells = self.cells[kept]

        progress(_CLEANING, 0.2)
        products = self._fold_variants(self._standard_columns(titles[kept]), product_row[kept])
        progress(_CLEANING, 0.7)
        products = self._with_unique_ids(self._with_other_columns(products))
        progress(_CLEANING, 1)
        columns = {
            role: str(choice) for role, choice in self.chosen.items() if choice.headers or role in self.given
        }
        return Catalog(
            products=as_products(products),
            name=name,
            columns=columns | ({DECIMAL: self.given[DECIMAL]} if self.given.get(DECIMAL) else {}),
            rows_read=len(self.lines) + len(self.table.broken),
            left_out=left_out,
            notes=self.notes,
            currency=self.currency,
        )

    def _text(self, role: str) -> pd.Series:
        return self.chosen[role].text(self.cells)

    def _places(self, rows: pd.Index) -> str:
        return self.table.places(self.lines[rows])

    def _by_line(self, cells: pd.DataFrame) -> pd.DataFrame:
        return cells.set_axis(self.lines[cells.index])

    def _mark_rows_that_are_no_products(self, titles: pd.Series, is_variant: pd.Series) -> None:
        self.reasons[(titles == "") & ~is_variant] = "has no title"
        if len(self.cells.columns) > 1:
            header = self.chosen["title"].headers[0]
            suspects = self.cells[self.cells[header] == header]
            keys = [header_key(name) for name in suspects.columns]
            repeats = [
                row
                for row, *cells in suspects.itertuples()
                if all(key == header_key(cell) for key, cell in zip(keys, cells, strict=True) if cell)
            ]
            self.reasons[repeats] = "repeats the header"
            words = [cell for cell in self.cells.iloc[-1] if re.search(r"[^\W\d]{3}", cell)]
            if len(self.cells) > 1 and len(words) == 1 and _TOTAL.fullmatch(words[0]):
                self.reasons.iloc[-1] = "is a row of totals"

    def _left_out(self) -> pd.DataFrame:
        dropped = self.reasons != ""
        own = self._by_line(self.cells[dropped]).set_axis(
            unique_headers(["line", "reason", "unparsed", *self.cells.columns])[3:], axis="columns"
        )
        own.insert(0, "reason", self.reasons[dropped].to_numpy())
        left_out = own.reset_index()
        if self.table.broken:
            broken = pd.DataFrame(
                [(row.line, row.reason, row.text) for row in self.table.broken],
                columns=["line", "reason", "unparsed"],
            )
            left_out = pd.concat([left_out, broken]).fillna("").sort_values("line", ignore_index=True)
        for reason, lines in list(left_out.groupby("reason", sort=False)["line"])[:10]:
            self.notes.append(
                f"Left out {self.table.places(lines.tolist())}: {'each' if len(lines) > 1 else 'it'} {reason}."
            )
        return left_out

    def _standard_columns(self, titles: pd.Series) -> pd.DataFrame:
        descriptions = self._text("description")
        if self.layout.escaped_newlines:
            descriptions = descriptions.str.replace("\\n", "\n", regex=False)
        columns = {
            "id": self._text("id"),
            "title": titles,
            "description": cleaning.paragraphs(descriptions),
            "brand": cleaning.one_line(self._text("brand")),
            "category": read_categories(self.cells, self.chosen["category"], self.layout),
            "price": self._prices(),
            "image": cleaning.first_link(self._text("image")),
        }
        return pd.DataFrame(columns, copy=False)

    def _prices(self) -> np.ndarray:
        if not (headers := list(self.chosen["price"].headers)):
            return np.full(len(self.cells), np.nan)
        table = replace(self.table, cells=self._by_line(self.cells))
        prices = read_prices(table, self.chosen["price"].text(table.cells), headers, self.decimal)
        self.currency, self.decimal = prices.currency, prices.decimal
        self.notes += prices.notes
        return prices.values.to_numpy()

    def _fold_variants(self, products: pd.DataFrame, product_row: pd.Series) -> pd.DataFrame:
        folded = with_variants_folded(products, product_row)
        if count := len(products) - len(folded):
            self.notes.append(
                f"Variant and picture rows folded into their products: {count:,}. A product has its lowest price."
            )
        return folded

    def _with_other_columns(self, products: pd.DataFrame) -> pd.DataFrame:
        # Of several columns for a role, those of the price say more than the price does.
        used = {
            header
            for role, choice in self.chosen.items()
            for header in choice.headers[: 1 if role == "price" else None]
        }
        if set(CATEGORY_LEVELS) <= set(self.cells.columns) and self.chosen["category"].headers == (
            "category",
        ):
            used |= set(CATEGORY_LEVELS)
        rest = self.cells.drop(columns=list(used))
        rest = rest if len(rest) == len(products) else rest.loc[products.index]
        others = read_other_columns(self.table, self._by_line(rest), self.decimal or ".")
        self.notes += others.notes
        typed = {name: column.array for name, column in others.columns.items()}
        return pd.concat([products, pd.DataFrame(typed, index=products.index)], axis="columns")

    def _with_unique_ids(self, products: pd.DataFrame) -> pd.DataFrame:
        again = identity.repeats_in_other_categories(products)
        if again.any():
            self.notes.append(
                f"Rows that repeat a product, at most in another category: {again.sum():,}. "
                "Each product is kept once, in its first category."
            )
            products = products[~again]
        blank = products["id"] == ""
        if not self.chosen["id"].headers:
            self.notes.append("There is no id column, so each product's id is made from its text.")
        elif blank.any():
            self.notes.append(
                f"The id is blank in {self._places(products.index[blank])}, so one is made from the product's text."
            )
        clashing = products["id"][~blank & products["id"].duplicated()]
        if len(clashing):
            self.notes.append(
                f"An id is used again for a different product in {self._places(clashing.index)}, such as "
                f"'{clashing.iloc[0][:40]}'. All are kept, with ~2, ~3 and so on after the id."
            )
        products["id"] = identity.with_content_ids(products)
        products["id"] = identity.numbered_apart(products)
        return products

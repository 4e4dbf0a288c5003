"""A file's cells -> the clean products. No row is dropped, folded or assumed about without a note."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from prodsim_core.catalog import cleaning, identity
from prodsim_core.catalog.attribute_columns import propose_column
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.categories import read_categories
from prodsim_core.catalog.choice import Choice
from prodsim_core.catalog.columns import CURRENCY, DECIMAL, RATES, choose_columns, find_headers, parse_choice
from prodsim_core.catalog.exchange import parse_rates
from prodsim_core.catalog.families import product_rows, with_variants_folded
from prodsim_core.catalog.formats.table import Table, unique_headers
from prodsim_core.catalog.headers import ATTRIBUTE_NAMES, CURRENCY_NAMES, header_key
from prodsim_core.catalog.offers import unpublished_note
from prodsim_core.catalog.other_columns import read_other_columns
from prodsim_core.catalog.precedent import Precedent
from prodsim_core.catalog.prices import read_prices
from prodsim_core.catalog.schema import CATEGORY_LEVELS, as_products, other_columns
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress

_CLEANING = "Cleaning the products"
_TOTAL = re.compile(
    r"(?i)(?:(?:grand |sub)?totals?|sum|summe|gesamt|totaal|totale|jumlah|razem|итого|合计|合計):?"
)


class Reading:
    def __init__(self, table: Table, columns: Mapping[str, str], precedent: Precedent) -> None:
        given = {role.strip().lower(): text for role, text in columns.items()}
        # Rows are told apart by position, as a minified feed has them all on one line.
        self.lines = table.cells.index
        self.table, self.given, self.precedent = table, given, precedent
        self.cells = table.cells.reset_index(drop=True)
        self.layout = precedent.layout_for(list(self.cells.columns))
        self.chosen = choose_columns(self.cells, self.layout, given, precedent)
        self.attributes = {
            role: parse_choice(role, given[role], list(self.cells.columns))
            for role in ATTRIBUTE_NAMES
            if role in given
        }
        self.notes = [f"Read as {self.layout.name}."] * bool(self.layout.name) + table.notes
        self.notes += [choice.why for choice in self.chosen.values() if choice.why]
        self.rates = parse_rates(given.get(RATES, precedent.columns.get(RATES, "")))
        self.reasons = pd.Series("", index=self.cells.index, dtype="str")
        self.currency = ""
        self.decimal = given.get(DECIMAL) or self.layout.decimal

    def catalog(self, name: str, progress: Progress) -> Catalog:
        progress(_CLEANING, 0)
        titles = cleaning.one_line(self._text("title"))
        named = (titles != "") | ((self._text("id") != "") & self.precedent.is_update)
        titled = titles != "" if (titles != "").any() else named
        product_row = product_rows(self.cells, self._text("id"), titled, self.layout.variants)
        self._mark_rows_that_are_no_products(named, is_variant=product_row != self.cells.index)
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
        self.notes += unpublished_note(self.cells, products.index)
        progress(_CLEANING, 0.7)
        products = as_products(self._with_unique_ids(self._with_other_columns(products)))
        progress(_CLEANING, 1)
        return Catalog(
            products=products,
            name=name,
            columns=self._columns(products),
            rows_read=len(self.lines) + len(self.table.broken),
            left_out=left_out,
            notes=self.notes,
            currency=self.currency,
            layout=self.layout.name,
            decimal=self.decimal,
            stated=self._stated(products),
        )

    def every_row(self) -> pd.DataFrame:
        return as_products(
            self._with_other_columns(self._standard_columns(cleaning.one_line(self._text("title"))))
        )

    def _columns(self, products: pd.DataFrame) -> dict[str, str]:
        found = {role: str(choice) for role, choice in self.chosen.items()}
        for role in ATTRIBUTE_NAMES:
            found[role] = (
                str(self.attributes[role]) if role in self.attributes else propose_column(products, role)
            )
        found |= {option: self.given.get(option, "") for option in (DECIMAL, CURRENCY)}
        # With the catalog's own currency, so that a later file that has only another is converted into it.
        rates = self.rates and {self.currency.upper(): 1.0} | self.rates
        found[RATES] = " ".join(
            f"{mark}={rate:f}".rstrip("0").rstrip(".") for mark, rate in rates.items() if mark
        )
        return {
            role: text for role, text in found.items() if text or (role in self.given and role != DECIMAL)
        }

    def _stated(self, products: pd.DataFrame) -> dict[str, bool]:
        whole = {
            role: self.precedent.is_whole(role, choice)
            for role, choice in self.chosen.items()
            if choice.headers
        }
        whole |= dict.fromkeys(other_columns(products), True)
        return {name: is_whole and not self.table.omits_blanks for name, is_whole in whole.items()}

    def _text(self, role: str) -> pd.Series:
        return self.chosen[role].text(self.cells)

    def _places(self, rows: pd.Index) -> str:
        return self.table.places(self.lines[rows])

    def _by_line(self, cells: pd.DataFrame) -> pd.DataFrame:
        return cells.set_axis(self.lines[cells.index])

    def _mark_rows_that_are_no_products(self, named: pd.Series, is_variant: pd.Series) -> None:
        self.reasons[~named & ~is_variant] = "has no title"
        if self.layout.id_pattern:
            self.reasons[~self._text("id").str.fullmatch(self.layout.id_pattern)] = (
                "holds the template's instructions"
            )
        for header in find_headers(filter(None, [self.layout.translation]), self.cells.columns):
            translated = self.cells[header] != ""
            listed = self._text("id").isin(self._text("id")[~translated])
            self.reasons[translated & listed] = "repeats a product for another store view"
        if len(self.cells.columns) > 1:
            header = (self.chosen["title"].headers or self.chosen["id"].headers)[0]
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
            "image": self._images(),
        }
        return pd.DataFrame(columns, copy=False)

    def _images(self) -> pd.Series:
        images = cleaning.first_picture(self._text("image"))
        if not self.layout.pictures_at:
            return images
        return images.mask((images != "") & ~images.str.contains("/"), self.layout.pictures_at + images)

    def _prices(self) -> np.ndarray:
        if not self.chosen["price"].headers:
            return np.full(len(self.cells), np.nan)
        table, headers = replace(self.table, cells=self._by_line(self.cells)), list(self.cells.columns)
        named = [self.precedent.columns.get(CURRENCY, ""), *CURRENCY_NAMES]
        column = (
            parse_choice(CURRENCY, self.given[CURRENCY], headers)
            if CURRENCY in self.given
            else Choice(find_headers(filter(None, named), headers))
        )
        prices = read_prices(
            table,
            self.chosen["price"],
            column.text(table.cells),
            self.rates,
            self.decimal,
            self.precedent.usual_decimal,
        )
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
        # A barcode that serves as the id is still a barcode.
        used -= set(
            find_headers([*ATTRIBUTE_NAMES["gtin"], *ATTRIBUTE_NAMES["model"]], self.chosen["id"].headers)
        )
        used -= {header for choice in self.attributes.values() for header in choice.headers}
        rest = self.cells.drop(columns=list(used - self.precedent.is_numeric.keys()))
        rest = rest if len(rest) == len(products) else rest.loc[products.index]
        others = read_other_columns(
            self.table, self._by_line(rest), self.decimal or ".", self.precedent.is_numeric
        )
        for role, choice in self.attributes.items():
            kept = tuple(others.names[header] for header in choice.headers if header in others.names)
            self.attributes[role] = replace(choice, headers=kept)
        self.notes += others.notes
        typed = {name: column.array for name, column in others.columns.items()}
        return pd.concat([products, pd.DataFrame(typed, index=products.index)], axis="columns")

    def _with_unique_ids(self, products: pd.DataFrame) -> pd.DataFrame:
        if products["id"].is_unique and (products["id"] != "").all():
            return products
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

"""A file's cells -> the clean products. No row is dropped, folded or assumed about without a note."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from prodsim_core.catalog import identity
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.cells import plain_text
from prodsim_core.catalog.cells.categories import read_categories, section_paths
from prodsim_core.catalog.cells.offers import price_cells, unpublished_note
from prodsim_core.catalog.cells.prices import parse_rates, read_prices
from prodsim_core.catalog.columns import plausibility
from prodsim_core.catalog.columns.attributes import BARCODE_TYPE, role_headers
from prodsim_core.catalog.columns.headers import (
    ATTRIBUTE_ROLES,
    COLUMN_ROLES,
    SHEET,
    find_headers,
    header_key,
)
from prodsim_core.catalog.columns.others import read_other_columns
from prodsim_core.catalog.columns.precedent import Precedent
from prodsim_core.catalog.columns.roles import CURRENCY, DATES, DECIMAL, RATES, ROLES, choose_columns
from prodsim_core.catalog.formats.table import Table, unique_headers
from prodsim_core.catalog.schema import (
    CATEGORY_LEVELS,
    CATEGORY_SEPARATOR,
    VARIANTS,
    as_products,
    other_columns,
)
from prodsim_core.catalog.variants.families import Families, find_families
from prodsim_core.catalog.variants.rows import fold
from prodsim_core.catalog.variants.storage import with_variants
from prodsim_core.runtime.progress import Progress

_CLEANING = "Cleaning the products"
_TOTAL = re.compile(
    r"(?i)(?:(?:grand |sub)?totals?|sum|summe|gesamt|totaal|totale|jumlah|razem|итого|合计|合計):?"
)
# Google's text feeds mark text that a program wrote.
_STRUCTURED = r"""^(?:trained_algorithmic_media|default):"((?s:.*))"$"""


class Interpretation:
    def __init__(self, table: Table, columns: Mapping[str, str], precedent: Precedent) -> None:
        self.given = given = {role.strip().lower(): text for role, text in columns.items()}
        # Rows are told apart by position, as a minified feed has them all on one line.
        self.lines, self.precedent = table.cells.index, precedent
        self.layout = precedent.layout_for(table.cells)
        self.cells = self.layout.with_attributes(table.cells.reset_index(drop=True))
        self.table = replace(table, cells=self.cells)
        self.chosen = choose_columns(self.table, self.layout, given, precedent)
        for header in self.chosen["gtin"].headers:
            self.cells[header] = self.cells[header].str.replace(BARCODE_TYPE, "", regex=True)
        self.notes = [f"Read as {self.layout.name}."] * bool(self.layout.name) + table.notes
        self.notes += [choice.why for choice in self.chosen.values() if choice.why]
        self.rates = parse_rates(given.get(RATES, precedent.columns.get(RATES, "")))
        self.reasons = pd.Series("", index=self.cells.index, dtype="str")
        self.currency, self.has_sections = "", False
        self.decimal = given.get(DECIMAL) or self.layout.decimal

    def catalog(self, name: str, progress: Progress) -> Catalog:
        progress(_CLEANING, 0)
        titles = plain_text.one_line(self._text("title"))
        is_named = titles != ""
        for role in self.precedent.keys if self.precedent.is_update else ():
            is_named |= (self._text(role) != "") & (role == "id" or not self.chosen["id"].headers)
        titled = titles != "" if (titles != "").any() else is_named
        sections = self._sections(titles)
        families = self._families(titles, titled & (self.reasons == ""), self.given.get("parent") == "")
        self._mark_rows_that_are_no_products(is_named, families.product_row)
        kept, left_out = self.reasons == "", self._left_out()
        if not kept.all():
            self.cells = self.cells[kept]

        progress(_CLEANING, 0.2)
        rows = self._standard_columns(titles[kept])
        if self.has_sections:
            paths = rows["category"] + CATEGORY_SEPARATOR + sections
            rows["category"] = paths.str.removeprefix(CATEGORY_SEPARATOR)
        self._check_plausibility(rows["price"])
        products = self._whole_products(rows, families)
        self.notes += unpublished_note(self.cells, products.index)
        progress(_CLEANING, 0.7)
        products = as_products(self._with_unique_ids(products))
        progress(_CLEANING, 1)
        nested_rows = int(families.is_child.sum()) if self.table.nested else 0
        return Catalog(
            products=products,
            name=name,
            columns=self._columns(products),
            rows_read=len(self.lines) - nested_rows + len(self.table.broken),
            left_out=left_out,
            notes=self.notes,
            currency=self.currency,
            layout=self.layout.name,
            decimal=self.decimal,
            stated=self._stated(products),
            cut_off=any(row.line > self.lines[-1] for row in self.table.broken),
        )

    def every_row(self) -> pd.DataFrame:
        titles = plain_text.one_line(self._text("title"))
        families = self._families(titles, titles != "", only_nested=True)
        return as_products(self._whole_products(self._standard_columns(titles), families))

    def _columns(self, products: pd.DataFrame) -> dict[str, str]:
        found = {role: str(choice) for role, choice in self.chosen.items()}
        for role in ATTRIBUTE_ROLES:
            kept = tuple(role_headers(found[role], other_columns(products)))
            found[role] = str(replace(self.chosen[role], headers=kept))
        found["parent"] *= VARIANTS in products
        found |= {option: self.given.get(option, "") for option in (DECIMAL, DATES, "language")}
        # With the catalog's own currency, so that a later file that has only another is converted into it.
        rates = self.rates and {self.currency.upper(): 1.0} | self.rates
        found[RATES] = " ".join(
            f"{mark}={rate:f}".rstrip("0").rstrip(".") for mark, rate in rates.items() if mark
        )
        return {role: text for role, text in found.items() if text or role in self.given.keys() & ROLES}

    def _stated(self, products: pd.DataFrame) -> dict[str, bool]:
        whole = {
            role: self.precedent.is_whole(role, choice)
            for role, choice in self.chosen.items()
            if choice.headers and role in COLUMN_ROLES
        }
        whole |= dict.fromkeys(other_columns(products), True)
        whole |= {"category": True} if self.has_sections else {}
        return {name: is_whole and not self.table.omits_blanks for name, is_whole in whole.items()}

    def _text(self, role: str) -> pd.Series:
        text = self.chosen[role].text(self.cells)
        is_structured = "structured" in str(self.chosen[role])
        return text.str.replace(_STRUCTURED, r"\1", regex=True) if is_structured else text

    def _places(self, rows: pd.Index) -> str:
        return self.table.places(self.lines[rows])

    def _by_line(self, cells: pd.DataFrame) -> pd.DataFrame:
        return cells.set_axis(self.lines[cells.index])

    def _families(self, titles: pd.Series, titled: pd.Series, only_nested: bool) -> Families:
        if only_nested and not self.table.nested:
            return Families(titles.index.to_series(), titled & False, titles[:0])
        is_sure = "parent" in {**self.given, **self.layout.columns}
        return find_families(self.table, self.chosen, titles, titled, self.layout, is_sure)

    def _sections(self, titles: pd.Series) -> pd.Series:
        if not self.chosen["price"].headers or self.layout.name or self.table.unit == "record":
            return titles[:0]
        # Where a row may lack its id, a title alone is a product without a price.
        may_be_titles = bool(self.chosen["id"].headers or self.table.stored_as_numbers)
        paths = section_paths(
            self.cells.drop(columns=SHEET, errors="ignore"), titles, self._text("price"), may_be_titles
        )
        self.reasons[paths.index[paths == ""]] = "is a heading"
        self.has_sections = len(paths) > 0 and self.chosen["category"].headers in ((), (SHEET,))
        return paths

    def _check_plausibility(self, prices: pd.Series) -> None:
        """What the user has chosen stands. An update may leave much unsaid, and another shop's ids do not matter."""
        guessed, is_update = self.chosen.keys() - self.given.keys(), self.precedent.is_update
        is_guess = "title" in guessed and not self.layout.name and not is_update
        untitled = is_guess * int((self.reasons == "has no title").sum())
        plausibility.require_titles(self.cells, self.chosen["title"], untitled)
        if "id" in guessed and (is_update or not self.precedent.columns):
            plausibility.require_whole_ids(self.cells, self._text("id"))
        if "price" in guessed and not is_update and "surcharge" not in self.layout.columns:
            plausibility.require_a_price(self.cells, self.chosen["price"], prices)

    def _mark_rows_that_are_no_products(self, is_named: pd.Series, product_row: pd.Series) -> None:
        self.reasons[~is_named.take(product_row).to_numpy() & (self.reasons == "")] = "has no title"
        if self.layout.id_pattern:
            self.reasons[~self._text("id").str.fullmatch(self.layout.id_pattern)] = (
                "holds the template's instructions"
            )
        for header in find_headers(filter(None, [self.layout.translation]), self.cells.columns):
            translated = self.cells[header] != ""
            is_listed = self._text("id").isin(self._text("id")[~translated])
            self.reasons[translated & is_listed] = "repeats a product for another store view"
        if len(self.cells.columns) > 1:
            header = next(h for role in ("title", "id", "sku", "gtin") for h in self.chosen[role].headers)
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
        if (self.reasons != "").any():
            self.reasons = self.reasons.mask(self.reasons == "", self.reasons.array.take(product_row))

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
            "description": plain_text.paragraphs(descriptions),
            "brand": plain_text.one_line(self._text("brand")),
            "category": read_categories(self.cells, self.chosen["category"], self.layout),
            "price": self._prices(),
            "image": self._images(),
        }
        return pd.DataFrame(columns, copy=False)

    def _images(self) -> pd.Series:
        images = plain_text.first_picture(self._text("image"))
        if not self.layout.pictures_at:
            return images
        return images.mask((images != "") & ~images.str.contains("/"), self.layout.pictures_at + images)

    def _prices(self) -> np.ndarray:
        if not self.chosen["price"].headers:
            return np.full(len(self.cells), np.nan)
        order = self.given.get(DATES) or self.precedent.columns.get(DATES, "")
        written = price_cells(self.cells, self.chosen["price"], self.layout, order, self.notes)
        prices = read_prices(
            self.table,
            written.set_axis(self.lines[written.index]),
            list(self.chosen["price"].headers),
            self._text(CURRENCY).set_axis(self.lines[written.index]),
            self.rates,
            self.decimal,
            self.precedent.usual_decimal,
        )
        self.currency, self.decimal = prices.currency, prices.decimal
        self.notes += prices.notes
        return prices.values.to_numpy()

    def _whole_products(self, rows: pd.DataFrame, families: Families) -> pd.DataFrame:
        products, cells, variants = fold(
            replace(self.table, cells=self.cells), rows, families, self.chosen, self.layout
        )
        products = self._with_other_columns(products, cells)
        if len(variants):
            products = with_variants(
                products, {role: str(self.chosen[role]) for role in ATTRIBUTE_ROLES}, variants
            )
        if count := len(rows) - len(products):
            self.notes.append(
                f"Variant and picture rows folded into their products: {count:,}. A product keeps its variants, "
                "and has their lowest price."
            )
        return products

    def _with_other_columns(self, products: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
        # Of several columns for the price or the id, the later ones say more than the role does.
        used = {
            header
            for role in COLUMN_ROLES
            for header in self.chosen[role].headers[: 1 if role in ("price", "id") else None]
        }
        if set(CATEGORY_LEVELS) <= set(cells.columns) and self.chosen["category"].headers == ("category",):
            used |= set(CATEGORY_LEVELS)
        # A barcode that serves as the id is still a barcode.
        codes = {header for role in ("gtin", "model") for header in self.chosen[role].headers}
        rest = cells.drop(columns=list(used - codes - self.precedent.is_numeric.keys()))
        codes |= {header for role in ("sku", "parent") for header in self.chosen[role].headers}
        others = read_other_columns(
            self.table, self._by_line(rest), self.decimal or ".", self.precedent, codes
        )
        for role in ATTRIBUTE_ROLES:
            headers = (others.names.get(h, h) for h in self.chosen[role].headers if h in rest)
            self.chosen[role] = replace(self.chosen[role], headers=tuple(headers))
        self.notes += others.notes
        typed = {name: column.array for name, column in others.columns.items()}
        return pd.concat([products, pd.DataFrame(typed, index=products.index)], axis="columns")

    def _with_unique_ids(self, products: pd.DataFrame) -> pd.DataFrame:
        if identity.are_unique(products["id"]) and (products["id"] != "").all():
            return products
        again = identity.repeats_in_other_categories(products)
        if again.any():
            self.notes.append(
                f"Rows that repeat a product, at most in another category: {again.sum():,}. "
                "Each product is kept once, in its first category."
            )
            products = products[~again]
        blank = products["id"] == ""
        if self.precedent.is_update and (products["title"] == "").all():
            pass  # Its rows are found by their SKUs or barcodes.
        elif not self.chosen["id"].headers:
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

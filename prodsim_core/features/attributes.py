"""What a listing states about its product, from its title, its description and its columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import repeat

import pandas as pd

from prodsim_core.catalog.attribute_columns import role_text
from prodsim_core.catalog.schema import other_columns
from prodsim_core.features.barcodes import barcodes_in_cell, barcodes_in_text
from prodsim_core.features.model_numbers import model_numbers, stated_model
from prodsim_core.features.quantities import PACK, Quantity, quantities
from prodsim_core.features.traits import column_trait, traits_in_cell, traits_in_text
from prodsim_core.features.word_lists import fold

LONGEST_TITLE, LONGEST_DESCRIPTION = 300, 600
# A longer description also speaks of other sizes, colours and products.
_LONGEST_SUBTITLE = 80
_SPACES = re.compile(r"\s+")


@dataclass(frozen=True, slots=True)
class Attributes:
    """One listing's. Whatever it does not state is absent."""

    title: str
    """Folded, like `description`."""
    description: str
    barcodes: frozenset[str]
    model: str
    """From the model column."""
    models: tuple[str, ...]
    """The model numbers in the title."""
    quantities: dict[str, list[Quantity]]
    """By measure."""
    traits: dict[str, set[str]]
    """colour, size, audience, generation, year, strength and edition, each with its values."""

    @property
    def pack(self) -> float:
        """The number of pieces; 1 where none is stated."""
        return max((quantity.value for quantity in self.quantities.get(PACK, ())), default=1)

    @property
    def contents(self) -> tuple[str, float]:
        """The measure and the whole amount, for a price per unit: ("volume", 1000) for "2 x 500 ml".

        Without a weight or a volume it is the number of pieces, and without that ("", NaN).
        """
        for measure in ("weight", "volume"):
            if values := [quantity.value for quantity in self.quantities.get(measure, ())]:
                # "1 L (2 x 500 ml)" gives the whole amount as well as a piece's.
                return measure, max(min(values) * self.pack, *values)
        return (PACK, self.pack) if PACK in self.quantities else ("", float("nan"))

    def times(self, other: "Attributes") -> float:
        """How many times as much this listing sells: by the contents where both state them, else by the pieces."""
        (measure, amount), (other_measure, other_amount) = self.contents, other.contents
        return amount / other_amount if measure and measure == other_measure else self.pack / other.pack


def read_attributes(products: pd.DataFrame, columns: Mapping[str, str]) -> list[Attributes]:
    """One a row of a clean table. `columns` maps the roles gtin, model and quantity to the table's headers."""
    roles = (role_text(products, columns, role).tolist() for role in ("gtin", "model", "quantity"))
    stating = {header: trait for header in other_columns(products) if (trait := column_trait(header))}
    cells = [
        zip(repeat(trait), products[header].fillna("").astype("str").tolist())
        for header, trait in stating.items()
    ]
    return [
        attributes_of(title, description, gtin, model, quantity, dict(traits))
        for title, description, gtin, model, quantity, *traits in zip(
            products["title"].tolist(), products["description"].tolist(), *roles, *cells, strict=True
        )
    ]


def attributes_of(
    title: str,
    description: str = "",
    gtin: str = "",
    model: str = "",
    quantity: str = "",
    trait_cells: Mapping[str, str] | None = None,
) -> Attributes:
    """A column overrules the title, except on an amount: a Weight column may hold the weight of the parcel."""
    title, description = _folded(title, LONGEST_TITLE), _folded(description, LONGEST_DESCRIPTION)
    amounts, traits = _by_measure(quantities(title)), traits_in_text(title)
    cells = dict(trait_cells or {})
    if quantity:
        stated = _by_measure(quantities(_folded(quantity, LONGEST_TITLE), alone=True))
        amounts = stated | amounts
        if not stated:
            cells.setdefault("size", quantity)
    if 0 < len(description) <= _LONGEST_SUBTITLE:
        amounts = _by_measure(quantities(description)) | amounts
        traits = {
            name: values for name, values in traits_in_text(description).items() if name != "edition"
        } | traits
    for trait, cell in cells.items():
        if values := traits_in_cell(trait, _folded(cell, LONGEST_TITLE)):
            traits[trait] = values
    codes = barcodes_in_cell(gtin) or barcodes_in_text(f"{title} {description}")
    models = tuple(model_numbers(title))
    return Attributes(
        title, description, frozenset(codes), stated_model(fold(model)), models, amounts, traits
    )


def _folded(text: str, longest: int) -> str:
    return _SPACES.sub(" ", fold(text[:longest])).strip() if text else ""


def _by_measure(found: list[Quantity]) -> dict[str, list[Quantity]]:
    grouped: dict[str, list[Quantity]] = {}
    for quantity in found:
        grouped.setdefault(quantity.measure, []).append(quantity)
    return grouped

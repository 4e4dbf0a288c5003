"""The words that the label store speaks in."""

import hashlib
import json
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import pandas as pd

from prodsim_core.catalog.schema import as_products
from prodsim_core.features.text import words
from prodsim_core.runtime.errors import ProdsimError

ROLES = ("anchor", "positive", "negative")

STREAMS = {
    "representative": "Generated, and give the headline figures.",
    "disagreement": "Chosen because methods disagree; finds faults and feeds tuning.",
    "correction": "One click on a wrong ranking; finds faults and feeds tuning.",
    "composed": "Put together by a labeler; reported on its own.",
    "imported": "From a file that names no stream; reported on its own.",
    "review": "Pairs that someone settled while reviewing matches or duplicates.",
}
REPRESENTATIVE, REVIEW = "representative", "review"
HANDED_OUT = (REPRESENTATIVE, "disagreement")
VOLUNTEERED = ("correction", "composed", REVIEW)
CHECKS = ("gold", "practice")
"""Streams of tasks with a known answer. They test people, and never score methods."""
DERIVED = "derived"
"""Who set a check's answer when it was worked out from the catalog."""

UNNAMED = "unnamed"
"""Who answered in the app before typing a name."""
STAND_IN = "imported"
"""Who answered in a file that names nobody."""

TRIPLET, PAIR, RATING = "triplet", "pair", "rating"
GRADES = {"irrelevant": 0, "partly": 1, "good": 2, "perfect": 3}
"""The answers of a rating, and the relevance that each stands for."""
SIDES = ("first", "second")
NO_SIDE = ("equal", "neither", "bad")
SAME, DIFFERENT, UNSURE = "same", "different", "unsure"
SKIP = "skip"
LAPSED = "lapsed"
"""Stands in for the choice where a task was held too long, and has been freed for others."""
CLOSER = "closer"
"""The verdict that the positive is closer to the anchor than the negative."""
CONFLICT = "conflict"
UNANSWERED = "unanswered"
OTHER_RECORDS = "other_records"
"""The raw export's column for all that is not an answer."""


class Product(NamedTuple):
    """A product as it was shown."""

    id: str = ""
    title: str = ""
    brand: str = ""
    category: str = ""
    price: float | None = None
    description: str = ""
    image: str = ""

    @property
    def identity(self) -> tuple[str, str]:
        """The same after a trip through programs that respell accents or spaces."""
        return self.id, " ".join(unicodedata.normalize("NFC", self.title).split())


@dataclass(frozen=True)
class TaskContent:
    """What a task shows. A kind that has no anchor holds an empty product in its place."""

    anchor: Product
    first: Product
    second: Product
    stream: str
    source: str = ""
    """Where the candidates came from."""
    kind: str = TRIPLET
    expected: str = "first"
    """The known answer, where this is to become a check."""

    @classmethod
    def pair(cls, one: Product, other: Product, stream: str, source: str = "", expected: str = SAME) -> Self:
        return cls(Product(), one, other, stream, source, PAIR, expected)

    @property
    def key(self) -> list[tuple[str, ...]]:
        """What makes two tasks the same one. Stored digests depend on it."""
        shown = self.in_stored_order.products
        if self.kind == TRIPLET:
            return [product.identity for product in shown]
        return [(self.kind,), *((*product.identity, product.brand) for product in shown)]

    @property
    def products(self) -> tuple[Product, Product, Product]:
        return self.anchor, self.first, self.second

    @cached_property
    def in_stored_order(self) -> "TaskContent":
        """Candidates by id, then title: an order that says nothing of which is closer."""
        return (
            self
            if (self.first.identity, self.first.brand) <= (self.second.identity, self.second.brand)
            else replace(self, first=self.second, second=self.first)
        )

    def check(self) -> None:
        if self.kind == TRIPLET and len({product.identity for product in self.products}) < len(ROLES):
            raise ProdsimError("A triplet takes three different products.")

    def as_stored(self, choice: str) -> str:
        return other_side(choice) if choice in SIDES and self.in_stored_order is not self else choice

    @property
    def no_shared_word(self) -> bool:
        return not shared_words(*(product.title for product in self.products))


def snapshots(products: pd.DataFrame) -> list[Product]:
    """From a product table, or any table with some of its columns."""
    table = as_products(products)
    # PostgreSQL cannot store a NUL.
    columns = {
        name: table[name].str.replace("\0", "").tolist() for name in Product._fields if name != "price"
    }
    columns["price"] = table["price"].astype(object).where(table["price"].notna(), None).tolist()
    return list(map(Product, *(columns[name] for name in Product._fields)))


def share_a_word(*titles: set[str]) -> bool:
    return len(set().union(*titles)) < sum(map(len, titles))


def shared_words(*titles: str) -> set[str]:
    """The words that stand in more than one of the titles."""
    seen: set[str] = set()
    shared: set[str] = set()
    for title in titles:
        own = set(words(title))
        shared |= seen & own
        seen |= own
    return shared


def digest(*values: object) -> str:
    """Stored as a key: it must give the same result in every release."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]


def other_side(side: str) -> str:
    return SIDES[side == SIDES[0]]


def column_of(role: str, field: str) -> str:
    """Titles stand under the bare role, as sentence-transformers expects them."""
    return role if field == "title" else f"{role}_{field}"


PAIR_COLUMNS = {
    column_of(role, field): side if field == "id" else f"{side}_{field}"
    for field in Product._fields
    for role, side in (("positive", "left"), ("negative", "right"))
}
"""A table of pairs has its own names for the two products' columns."""


def products_of(triplets: pd.DataFrame, role: str) -> pd.DataFrame:
    """The anchors, positives or negatives of a table of triplets, as a product table."""
    names = {column_of(role, field): field for field in Product._fields if column_of(role, field) in triplets}
    return as_products(triplets[list(names)].rename(columns=names))

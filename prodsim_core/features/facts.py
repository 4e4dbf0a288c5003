"""Using the facts of a reading: comparing two listings', and each one's contents, barcodes and audience."""

from typing import NamedTuple

import numpy as np

from prodsim_core.features.reading import Listing, Reading
from prodsim_core.features.statements import (
    ATTRIBUTE_BITS,
    CONFLICT,
    FACTS,
    LOOSE,
    SECOND,
    Attribute,
)
from prodsim_core.vectors.encoding import Matrix
from prodsim_core.vectors.postings import entry_rows

MEASURES = ("", "weight", "volume", "pack")
_NAMES = list(FACTS)


class Conflict(NamedTuple):
    fact: str
    left: str
    right: str

    def __str__(self) -> str:
        return f"{self.left} against {self.right}"


class Codes(NamedTuple):
    """Barcodes or model numbers. A row may have several, or none."""

    rows: np.ndarray
    codes: np.ndarray
    in_column: np.ndarray
    """False for one that was found in the text."""


def compare_facts(
    left: Reading, left_rows: np.ndarray, right: Reading, right_rows: np.ndarray, one_shop: bool = False
) -> np.ndarray:
    """Pairs × `FACTS`: `SILENT`, `ONE_SIDED`, `AGREE` or `CONFLICT`. A shop's own barcodes count only in `one_shop`."""
    return _compare(left["facts"], left_rows, right["facts"], right_rows, one_shop)[0]


def conflicts(left: Listing, right: Listing, one_shop: bool = False) -> list[Conflict]:
    """In the order of `FACTS`, and in the listings' own words."""
    outcomes, blamed = _compare(
        left.facts, np.array([left.row]), right.facts, np.array([right.row]), one_shop
    )

    def words(listing: Listing, place: int) -> str:
        return listing.words(place) if place >= 0 else "a single one"

    return [
        Conflict(_NAMES[fact], words(left, blamed[fact, 0]), words(right, blamed[fact, 1]))
        for fact in np.flatnonzero(outcomes[0] == CONFLICT)
    ]


def _compare(
    left: Matrix, left_rows: np.ndarray, right: Matrix, right_rows: np.ndarray, one_shop: bool
) -> tuple[np.ndarray, np.ndarray]:
    from prodsim_core.features.fact_kernel import compare
    from prodsim_core.runtime.compiled import ragged

    left_rows, right_rows = (np.asarray(rows, dtype=np.int64) for rows in (left_rows, right_rows))
    return compare(ragged(left), left_rows, ragged(right), right_rows, bool(one_shop))


def _entries(reading: Reading, attribute: Attribute) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, values and codes."""
    facts = reading["facts"]
    own = facts.indices & ATTRIBUTE_BITS == attribute
    return entry_rows(facts)[own], facts.data[own], facts.indices[own]


def _largest(reading: Reading, attribute: Attribute) -> np.ndarray:
    """Of the likeliest readings; 0 for none."""
    rows, values, codes = _entries(reading, attribute)
    largest, likeliest = np.zeros(reading["facts"].shape[0]), codes & (SECOND | LOOSE) == 0
    np.maximum.at(largest, rows[likeliest], values[likeliest])
    return largest


def pack_counts(reading: Reading) -> np.ndarray:
    """1 where none is stated."""
    return _largest(reading, Attribute.PACK).clip(min=1)


def contents(reading: Reading) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place in `MEASURES`, and its whole amount in g, ml or pieces: 1000 for "2 x 500 ml"; else NaN."""
    stated = [_largest(reading, each) for each in (Attribute.WEIGHT, Attribute.VOLUME, Attribute.PACK)]
    given = [amounts > 0 for amounts in stated]
    return np.select(given, [1, 2, 3], 0).astype(np.int8), np.select(given, stated, np.nan)


def times(left: Reading, right: Reading) -> np.ndarray:
    """Row by row, how many times as much `left` sells: by the contents where both state them, else by the pieces."""
    (measure, amount), (other_measure, other_amount) = contents(left), contents(right)
    alike = (measure > 0) & (measure == other_measure)
    return np.where(alike, amount / other_amount, pack_counts(left) / pack_counts(right))


def barcodes(reading: Reading) -> Codes:
    """As integers, so that a UPC equals its EAN. A shop's own code is negative, and means nothing in another."""
    return _codes(reading, Attribute.BARCODE)


def model_numbers(reading: Reading) -> Codes:
    """As integers that are equal for "KX-TG4323B" and "kxtg4323b"."""
    return _codes(reading, Attribute.MODEL)


def _codes(reading: Reading, attribute: Attribute) -> Codes:
    rows, values, codes = _entries(reading, attribute)
    return Codes(rows, values.astype(np.int64), codes & LOOSE == 0)


def audience_bits(reading: Reading) -> np.ndarray:
    """1 men, 2 women, 4 boys, 8 girls: by an audience column, or else the title, or else the category."""
    rows, values, _ = _entries(reading, Attribute.AUDIENCE)
    bits = np.zeros(reading["facts"].shape[0], dtype=np.uint8)
    bits[rows] = values
    return bits


def colours(reading: Reading) -> np.ndarray:
    """A number for each row's colour, or for one of several; 0 for none."""
    return _largest(reading, Attribute.COLOUR).astype(np.int64)


def are_accessories(reading: Reading) -> np.ndarray:
    return _largest(reading, Attribute.ACCESSORY) > 0

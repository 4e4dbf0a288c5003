"""Amounts with their units, and pack counts: `2 x 500 ml`, `0,5 kg`, `Pack of 6`, `1-1/2 in.`"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from prodsim_core.features.word_lists import any_of, entries, word_list

PACK = "pack"
CONTENTS = ("weight", "volume", "capacity")
"""The measures that a pack count multiplies."""


class Quantity(NamedTuple):
    measure: str
    """weight (in g), volume (ml), length (mm), capacity (GB), pack (pieces), power (W) and so on."""
    value: float
    unit: float
    """The size of the unit in which it was written."""
    text: str


_UNITS = {
    spelling: (measure, float(size))
    for measure, units in word_list("units")["units"].items()
    for size, spellings in units
    for spelling in entries(spellings)
}
_NAMED_PACKS = word_list("units")["packs"]["named"]
_NUMBER = r"(?:\d{1,3}[ -])?(?:[1-9]|1[135])/(?:16|32|64|[2348])(?!\d)|\d{1,7}(?:[.,]\d{1,4})?|\.\d{1,3}"
_UNIT = rf"(?:{any_of(_UNITS)})(?:(?<![a-zа-я])|(?![a-zа-я0-9])|(?=x ?\d))"
_PART = re.compile(rf"({_NUMBER})(?:[ -]?({_UNIT}))?")
_ONE = rf"(?:{_NUMBER})(?:[ -]?{_UNIT})?"
_CHAIN = re.compile(rf"(?=[\d.])(?<![a-z0-9.]){_ONE}(?:(?:\.? ?[x*] ?|-(?=\d+ ?[a-z\"])){_ONE}){{0,3}}")
_PACK = re.compile(
    rf"\b(?:(?:{any_of(entries(word_list('units')['packs']['before']))}) ?(\d{{1,4}})\b(?![.,]\d| ?(?:ml|gr?|kg)\b)"
    rf"|({any_of(_NAMED_PACKS)}))|^(\d{{1,2}}) ?x (?=[^\W\d]{{3}})"
)
# A mobile network, "2 in 1", "7 in black", "w/ lid" and "6 Gb/s" only look like amounts.
_NO_AMOUNT = re.compile(
    r"[2-5]g\b|2\.4g\b|[\d.]+[ -]?in[ -]?\d\b|\d+ in (?!x )[a-z]|[\d.]+ w/|[\d.]+ ?[gm]b/s"
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def quantities(folded: str, alone: bool = False) -> list[Quantity]:
    """Those in a text from `fold`. `alone` says that the text is a quantity column's cell, so "5g" is a weight."""
    found = [
        quantity
        for chain in _CHAIN.finditer(folded)
        if (read := _read_chain(chain[0])) and (alone or not _NO_AMOUNT.match(folded, chain.start()))
        for quantity in read
    ]
    if pack := _PACK.search(folded):
        count = _NAMED_PACKS[pack[2]] if pack[2] else int(pack[1] or pack[3])
        found.append(Quantity(PACK, count, 1.0, pack[0].strip()))
    return [quantity for quantity in found if quantity.value > 0]


def is_quantity(folded: str) -> bool:
    return bool(_CHAIN.fullmatch(folded) and _read_chain(folded))


@lru_cache(maxsize=100_000)
def _read_chain(text: str) -> tuple[Quantity, ...]:
    return tuple(quantity for quantity in _chain_parts(text) if quantity.value > 0)


def _chain_parts(text: str) -> Iterator[Quantity]:
    parts = _PART.findall(text)
    written = [_UNITS[unit] for _, unit in parts if unit]
    if not written:
        return
    # "2 x 500 ml" is a pack; in "140 x 80 cm" and "1-2 kg" the unit holds for both numbers.
    is_pack = written[-1][0] in CONTENTS and ("x" in text or "*" in text)
    for number, unit in parts:
        measure, size = _UNITS[unit] if unit else (PACK, 1.0) if is_pack else written[-1]
        yield Quantity(measure, _value(number, size) * size, size, text)


def _value(number: str, unit: float) -> float:
    if "/" in number:
        *whole, above, below = re.split(r"[ /-]", number)
        return sum(map(int, whole)) + int(above) / int(below)
    # "1.500 g" and "1,500 ml" are thousands, but "1.500 kg" is not.
    if unit <= 1 and _THOUSANDS.fullmatch(number):
        return float(number[:-4] + number[-3:])
    return float(number.replace(",", "."))

"""Amounts with their units, and pack counts: `2 x 500 ml`, `0,5 kg`, `Pack of 6`, `1-1/2 in.`"""

import re
from typing import NamedTuple

import numpy as np

from prodsim_core.features.language import UNIT_NUMBERS, UNITS
from prodsim_core.features.phrases import Terms
from prodsim_core.features.statements import (
    CONTENTS,
    IMPERIAL,
    LOOSE,
    MULTIPLIER,
    PART,
    PIECE,
    SLACK_BITS,
    SUM,
    Attribute,
    changed,
    joined,
)
from prodsim_core.features.tokeniser import Token

# By a unit's number, of which 0 is none.
_ATTRIBUTE = np.array([0, *(unit.attribute for unit in UNITS.values())], dtype=np.int8)
_SIZE = np.array([0, *(unit.size for unit in UNITS.values())])
_FLAGS = np.array([0, *(unit.imperial * IMPERIAL for unit in UNITS.values())], dtype=np.int32)
_SECOND = np.array([0, *(UNIT_NUMBERS.get(unit.second, 0) for unit in UNITS.values())])
_IS_PACKED = np.isin(np.arange(len(Attribute) + 1), (*CONTENTS, Attribute.CAPACITY, Attribute.PACK))
"""By attribute: whether "2 x" before it is a count, and no length."""
_TWO_WAYS = re.compile(r"([1-9]\d{0,2})[.,](\d{3})")
_LONGEST_PREFIX, _LARGEST_COUNT, _LARGEST_GUESS = 3, 10_000, 100


class NumberFormat(NamedTuple):
    decimal: str
    certain: bool
    """Whether "1.500" and "2,000" each have one reading."""
    spaced: bool
    """Whether a space may part thousands."""


class Amounts(NamedTuple):
    stated: np.ndarray
    numbers: np.ndarray
    """The terms that are the number of an amount."""
    units: np.ndarray


def read_amounts(terms: Terms, numbers: NumberFormat, rounded: bool = False) -> Amounts:
    """`rounded` is for a quantity column, whose 0.04 kg may be 41.5 g."""
    at = np.flatnonzero(terms.is_number)
    at = at[~_inside_a_code(terms, at)]
    value, second = _values(terms, at, numbers)
    unit = own_unit = _units(terms, at, rounded)
    end = at + (unit > 0)

    # Chains such as "2 x 500 ml", "140 x 80 cm" and "40/25 mg": whether each number is linked to the next.
    following = np.append(at[1:], 0)
    crossed = (following == end + 2) & terms.has("times", end + 1)
    crossed |= (following == end + 1) & terms.has("times", end)
    listed = (following == at + 1) & terms.glued[following] & terms.marked(following, "-/+")
    for _ in range(3):
        later = np.roll(unit, -1)
        unit = np.where((unit == 0) & (listed | (crossed & ~_IS_PACKED[_ATTRIBUTE[later]])), later, unit)
    earlier, after_cross = np.roll(unit, 1), np.roll(crossed, 1)
    unit = np.where((unit == 0) & after_cross & ~_IS_PACKED[_ATTRIBUTE[earlier]], earlier, unit)

    countable = (value % 1 == 0) & (value < _LARGEST_COUNT) & (value > 0)
    bare, pieces = countable & (unit == 0), countable & (_ATTRIBUTE[unit] == Attribute.PACK)
    leads = bare & crossed & _IS_PACKED[_ATTRIBUTE[np.roll(unit, -1)]]
    trails = (bare | pieces) & after_cross & _IS_PACKED[_ATTRIBUTE[earlier]]
    announced = (bare | pieces) & terms.has("before_count", at - 1)
    opens = bare & terms.blank[at - 1] & terms.has("times", at + 1) & (terms.length[at + 2] > 2)
    opens &= terms.is_word[at + 2]
    guessed = bare & terms.has("times", at - 1) & ~after_cross & ~terms.tight[at + 1]
    multiplies = leads | trails | announced | opens
    unit = np.where(bare & (multiplies | guessed), UNIT_NUMBERS["piece"], unit)
    guessed &= ~multiplies
    times = np.where(np.roll(leads, 1), np.roll(value, 1), np.roll(value * trails, -1))

    linked = (crossed | listed) & (unit > 0) & (np.roll(unit, -1) > 0)
    chain = np.cumsum(~np.roll(linked, 1))
    first = (at - announced)[np.searchsorted(chain, chain)]
    last = (end + opens)[np.searchsorted(chain, chain, side="right") - 1]
    flags = multiplies * MULTIPLIER | guessed * LOOSE
    slack = terms.each(at, _rounding, np.int8) if rounded else 0
    found = terms.stated(at, first, last, flags=flags, slack=slack, times=times.clip(min=rounded))
    # Nobody sells 1.5 g as "1.500 g", nor 1500 kg as "1.500 kg".
    swapped = (
        (second > 0) & ((second > value) == (_SIZE[unit] <= 1)) & (second != value + np.roll(value, 1) * 1000)
    )
    swapped |= value == 0
    value, second = np.where(swapped, second, value), np.where(swapped, value, second)
    # "200+100 ml" and "1 kg + 100 g free" are also their sum.
    amount, attribute = value * _SIZE[unit], _ATTRIBUTE[unit]
    added = (following == end + 1) & terms.marked(following, "+&") & (attribute == np.roll(attribute, -1))
    added &= (unit > 0) & (amount > 0)
    found["key"][added | np.roll(added, 1)] = PART
    readings = []
    for number in (value, second):
        for written in (unit, _SECOND[unit]):
            real = (written > 0) & (number > 0)
            some, units = found.compress(real), written[real]
            size, flags = number[real] * _SIZE[units], some["flags"] | _FLAGS[units]
            readings.append(changed(some, attribute=_ATTRIBUTE[units], value=size, flags=flags))
    sums = (amount + np.roll(amount, -1))[added]
    for side in (added, np.roll(added, 1)):
        readings.append(changed(found.compress(side), attribute=attribute[side], value=sums, key=SUM))
    # "iPhone 7 in black".
    wordy = (own_unit == UNIT_NUMBERS["length-inch"]) & (terms.length[end] == 2) & terms.is_word[end + 1]
    readings.append(
        changed(found.compress(wordy), attribute=Attribute.NUMBER, value=value[wordy], flags=LOOSE)
    )
    named = terms.where("count")
    readings.append(terms.stated(named, attribute=Attribute.PACK, value=terms.means("count", named)))
    is_amount = (unit > 0) & (value > 0) & ~(guessed & terms.tight[at])
    crosses = end[linked & (following == end + 2)] + 1
    return Amounts(joined(*readings), at[is_amount], np.append(end[is_amount & (own_unit > 0)], crosses))


def _inside_a_code(terms: Terms, at: np.ndarray) -> np.ndarray:
    """As the 500 of "KX-500W" is, and that of "Cola-500ml" or "2x500ml" is not."""
    joined_on = terms.glued[at] & terms.marked(at, " -") & terms.is_word[at - 1] & ~terms.is_unspaced[at - 1]
    crossed = terms.has("times", at - 1) & ~(
        terms.glued[at - 1] & terms.is_word[at - 2] & ~terms.has("unit", at - 2)
    )
    after_unit = terms.has("unit", at - 1) & terms.is_number[at - 2] & terms.marked(at, "-")
    return np.asarray(joined_on & ~crossed & ~after_unit & (terms.length[at - 1] <= _LONGEST_PREFIX))


def _values(terms: Terms, at: np.ndarray, numbers: NumberFormat) -> tuple[np.ndarray, np.ndarray]:
    """Each number, and its second reading or 0."""
    value = terms.value[at]
    second = np.zeros(len(at)) if numbers.certain else terms.each(at, _other_value, np.float64)
    if numbers.spaced:
        grouped = (terms.length[at] == 3) & ~terms.glued[at] & (terms.value[at - 1] < 100) & (value % 1 == 0)
        second = np.where(grouped, terms.value[at - 1] * 1000 + value, second)
    return value, second


def _other_value(token: Token) -> float:
    if token.written[0] == ".":  # As often a stray full stop.
        return float(token.written[1:])
    found = _TWO_WAYS.fullmatch(token.written)
    if not found:
        return 0
    whole = found[1] + found[2]
    return float(whole) / 1000 if token.text == whole else float(whole)


def _rounding(token: Token) -> int:
    """In percent: half of the last decimal place."""
    _, mark, decimals = token.written.replace(",", ".").rpartition(".")
    value = float(token.text) if mark and "/" not in token.text else 0
    return min(int(np.ceil(50 * 10.0 ** -len(decimals) / value)), SLACK_BITS) if value else 0


def _units(terms: Terms, at: np.ndarray, alone: bool) -> np.ndarray:
    """The unit that follows each number, or 0."""
    unit, value, beyond = terms.means("unit", at + 1), terms.value[at], at + 2
    attribute = _ATTRIBUTE[unit]
    in_code = (
        terms.tight[beyond] & terms.is_number[beyond] & terms.is_word[at + 1] & ~terms.has("times", at + 1)
    )
    per = terms.marked(beyond, "/") & terms.is_word[beyond]
    rate = per & ((terms.length[beyond] == 1) | terms.has("unit", beyond)) & terms.glued[beyond]
    with_something = terms.marked(beyond, "/") & (attribute == Attribute.POWER) & ~terms.glued[at + 1]
    two_in_one = (unit == UNIT_NUMBERS["length-inch"]) & terms.is_word[at + 1] & (terms.value[beyond] == 1)
    boast = (attribute == Attribute.PERCENT) & (value == 100)
    network = (
        (unit == UNIT_NUMBERS["mass-gram"])
        & terms.tight[at + 1]
        & np.isin(value, (2, 2.4, 3, 4, 5))
        & (not alone)
    )
    devices = terms.row[at[attribute == Attribute.CAPACITY]]
    network[network] = np.isin(terms.row[at[network]], devices) | terms.each(
        at[network] + 1, lambda token: token.written == "G", bool
    )
    apart = ~terms.marked(at + 1, " -") | ((attribute == Attribute.PACK) & (value % 1 > 0))
    return np.asarray(unit * ~(apart | in_code | rate | with_something | two_in_one | boast | network))


def with_totals(stated: np.ndarray, height: int) -> np.ndarray:
    """Beside a count, an amount is also read as that of one piece. The likelier reading comes first."""
    attribute, value = stated["attribute"], stated["value"]
    count, standing = np.zeros(height), np.zeros(height, dtype=np.int8)
    counts = (attribute == Attribute.PACK) & (value > 1)
    # A number with an unknown unit may be a count too, as in "10 saches de 5g".
    numbers = (attribute == Attribute.NUMBER) & (value > 1) & (value <= _LARGEST_GUESS) & (value % 1 == 0)
    for rank, some in enumerate((numbers, counts, counts & (stated["flags"] & MULTIPLIER > 0))):
        count[stated["row"][some]], standing[stated["row"][some]] = value[some], rank
    rows, own = stated["row"], stated["times"] > 1
    count[rows[own]] = 0
    shared = (attribute == Attribute.WEIGHT) | (attribute == Attribute.VOLUME)
    shared = (shared | ((attribute == Attribute.CAPACITY) & (standing[rows] > 0))) & (count[rows] > 0)
    pieces = stated.compress(own | shared)
    rows, own, attribute = pieces["row"], own[own | shared], pieces["attribute"]
    totals = changed(pieces, value=pieces["value"] * np.where(own, pieces["times"], count[rows]))
    # A quantity column gives the whole.
    standing = standing[rows] * (pieces["times"] == 0)
    is_piece = own | (standing == 2)
    pieces["flags"] |= is_piece * np.int32(PIECE)
    # "6 pieces 150 g" weighs 150 g, but "6 pack 330 ml" holds six times as much.
    whole_first = is_piece | ((attribute == Attribute.VOLUME) & (standing == 1))
    others = stated.compress(~((stated["times"] > 1) | shared))
    return joined(others, totals.compress(whole_first), pieces, totals.compress(~whole_first))

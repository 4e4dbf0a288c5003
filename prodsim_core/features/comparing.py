"""Where two listings' attributes agree, conflict, or are stated by one side only."""

from dataclasses import dataclass, field
from typing import NamedTuple

from prodsim_core.features.attributes import Attributes
from prodsim_core.features.quantities import CONTENTS, PACK, Quantity
from prodsim_core.features.traits import MEANINGS, trait_words

# Converting between units rounds: 1 TB is written as 1024 GB, and 43 inches as 108 cm.
_TOLERANCE, _CONVERTED_TOLERANCE = 0.009, 0.03
# A disk's 64 MB of cache and another's 8 GB of flash are two things, not two values of one.
_WIDEST_RATIO = 20


class Conflict(NamedTuple):
    attribute: str
    left: str
    right: str

    def __str__(self) -> str:
        return f"{self.left} against {self.right}"


@dataclass(slots=True)
class Agreement:
    agreeing: list[str] = field(default_factory=list)
    """Names of measures and traits, like `one_sided`."""
    one_sided: list[str] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)


def compare(left: Attributes, right: Attributes) -> Agreement:
    """Quantities and traits. One side may say more than the other; they conflict when each says something else."""
    agreement = Agreement()
    if left.quantities or right.quantities:
        _compare_quantities(left, right, agreement)
    for trait in sorted(left.traits.keys() | right.traits.keys()):
        ours, theirs = left.traits.get(trait), right.traits.get(trait)
        if trait == "edition" and (conflict := _other_edition(left, right)):
            agreement.conflicts.append(conflict)
        elif not ours or not theirs:
            agreement.one_sided.append(trait)
        elif trait != "edition" and ours - theirs and theirs - ours:
            agreement.conflicts.append(Conflict(trait, _named(trait, ours), _named(trait, theirs)))
        else:
            agreement.agreeing.append(trait)
    return agreement


def _compare_quantities(left: Attributes, right: Attributes, agreement: Agreement) -> None:
    for measure in sorted(left.quantities.keys() | right.quantities.keys()):
        ours, theirs = left.quantities.get(measure), right.quantities.get(measure)
        if not ours or not theirs:
            if measure == PACK and (conflict := _pack_against_piece(left, right)):
                agreement.conflicts.append(conflict)
            elif measure != PACK or left.pack != right.pack:
                agreement.one_sided.append(measure)
            continue
        clashes = [
            (one, other)
            for one in _unmatched(ours, theirs)
            for other in _unmatched(theirs, ours)
            if len(ours) == len(theirs) == 1 or 1 / _WIDEST_RATIO < one.value / other.value < _WIDEST_RATIO
        ]
        if clashes and not (measure in CONTENTS and _same_in_all(left, right, measure)):
            agreement.conflicts.append(Conflict(measure, *(_shown(each.text) for each in clashes[0])))
        elif measure == PACK and left.pack != right.pack:
            agreement.conflicts.append(Conflict(PACK, _pack_text(left), _pack_text(right)))
        else:
            agreement.agreeing.append(measure)


def _unmatched(ours: list[Quantity], theirs: list[Quantity]) -> list[Quantity]:
    return [one for one in ours if not any(_equal(one, other) for other in theirs)]


def _equal(one: Quantity, other: Quantity) -> bool:
    tolerance = _TOLERANCE if one.unit == other.unit else _CONVERTED_TOLERANCE
    return abs(one.value - other.value) <= tolerance * max(one.value, other.value)


def _same_in_all(left: Attributes, right: Attributes, measure: str) -> bool:
    """Memory sold as "2 x 8 GB" is also called "16 GB", but two bottles are not one large one."""
    ours, theirs = (side.quantities[measure][0].value * side.pack for side in (left, right))
    return measure == "capacity" and left.pack != right.pack and ours == theirs


def _pack_against_piece(left: Attributes, right: Attributes) -> Conflict | None:
    """ "6 x 330 ml" against "330 ml": the side without a count states the amount of one piece."""
    for measure in CONTENTS if left.pack != right.pack else ():
        if measure in left.quantities and measure in right.quantities:
            pack, piece = (left, right) if left.pack > right.pack else (right, left)
            single = max(piece.quantities[measure], key=lambda quantity: quantity.value)
            amounts = pack.quantities[measure]
            if _equal(single, min(amounts, key=lambda quantity: quantity.value)):
                return Conflict(PACK, _pack_text(left), _pack_text(right))
    return None


def _pack_text(side: Attributes) -> str:
    counts = side.quantities.get(PACK)
    return _shown(max(counts, key=lambda count: count.value).text) if counts else "a single one"


def _other_edition(left: Attributes, right: Attributes) -> Conflict | None:
    """One names "S21 Plus", and the other "S21" with no "Plus" anywhere."""
    for own, other in ((left, right), (right, left)):
        for edition in sorted(own.traits.get("edition", set()) - other.traits.get("edition", set())):
            name, mark = edition.split(" ")
            words = trait_words(other.title)
            stated = any(
                MEANINGS.get(word) == ("edition", mark) or word.endswith(mark) or word.startswith(mark)
                for word in words
            )
            if name in words and not stated:
                theirs = [each for each in other.traits.get("edition", ()) if each.startswith(f"{name} ")]
                texts = [_edition_text(edition), _edition_text(min(theirs, default=name))]
                return Conflict("edition", *(texts if own is left else texts[::-1]))
    return None


def _edition_text(edition: str) -> str:
    return edition.title().replace(" +", "+").replace(" #", "#")


def _named(trait: str, values: set[str]) -> str:
    text = " and ".join(sorted(values))
    return f"{trait} {text}" if trait in ("size", "generation") else text


def _shown(text: str) -> str:
    """Folding took the capitals of "GB"."""
    return text.upper() if text.endswith(("gb", "tb", "mb")) else text

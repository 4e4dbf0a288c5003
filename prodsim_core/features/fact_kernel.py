"""The compiled comparison of what two listings state. Importing it imports numba."""

import numpy as np

from prodsim_core.features.statements import (
    AGREE,
    ATTRIBUTE_BITS,
    CONFLICT,
    FACT_OF,
    FACTS,
    IMPERIAL,
    KEY_SHIFT,
    LOOSE,
    MULTIPLIER,
    ONE_SIDED,
    PIECE,
    SECOND,
    SLACK_BITS,
    SLACK_SHIFT,
    SUM,
    Attribute,
)
from prodsim_core.runtime.compiled import Ragged, compiled, inner

_DOSE, _PACK, _NUMBER, _STRENGTH = map(
    int, (Attribute.DOSE, Attribute.PACK, Attribute.NUMBER, Attribute.STRENGTH)
)
_AUDIENCE, _EDITION, _BARCODE = map(int, (Attribute.AUDIENCE, Attribute.EDITION, Attribute.BARCODE))
_FACTS = len(FACTS)
# Converting between units rounds: 43 inches are written as 108 cm.
_TOLERANCE, _CONVERTED_TOLERANCE = 0.009, 0.03
# A disk's 64 MB of cache and another's 8 GB of flash are two things, not two values of one.
_WIDEST_RATIO = 20.0
# Grams against millilitres or milligrams are another amount only between these ratios.
_DENSEST, _WIDEST_ACROSS = 1.99, 5.0


@inner
def _agree(code: int, value: float, other_code: int, other: float) -> bool:
    kind, other_kind = code & ATTRIBUTE_BITS, other_code & ATTRIBUTE_BITS
    if kind == _EDITION or other_kind == _EDITION:
        return kind == other_kind and code >> KEY_SHIFT == other_code >> KEY_SHIFT
    slack = max(code >> SLACK_SHIFT & SLACK_BITS, other_code >> SLACK_SHIFT & SLACK_BITS) / 100
    if kind == _NUMBER or other_kind == _NUMBER:
        return (
            abs(value - other) <= slack * min(value, other) * (kind == other_kind)
            and kind != _AUDIENCE
            and other_kind != _AUDIENCE
        )
    if kind != other_kind and max(kind, other_kind) > _DOSE:
        return False
    if kind == _AUDIENCE:
        return int(value) & int(other) in (int(value), int(other))
    if kind == _PACK or kind >= _STRENGTH:
        return value == other
    # Two sums are compared by their parts: "5 + 5 mg" is neither "10 + 10 mg" nor "4 + 6 mg".
    keys = code >> KEY_SHIFT, other_code >> KEY_SHIFT
    if min(keys) > 0 and max(keys) == SUM:
        return False
    tolerance = _CONVERTED_TOLERANCE if (code ^ other_code) & IMPERIAL else _TOLERANCE
    return abs(value - other) <= max(slack, tolerance) * max(value, other)


@inner
def _clash(code: int, value: float, other_code: int, other: float, alone: bool) -> bool:
    """For two that agree with nothing. `alone` says that nothing else of their fact agrees."""
    kind, other_kind = code & ATTRIBUTE_BITS, other_code & ATTRIBUTE_BITS
    if kind != other_kind:
        ratio = max(value, other) / min(value, other) if max(kind, other_kind) <= _DOSE else 0.0
        return _DENSEST < ratio < _WIDEST_ACROSS
    if kind == _EDITION:
        return value == other
    if kind == _NUMBER:
        return code >> KEY_SHIFT == other_code >> KEY_SHIFT
    return alone or kind >= _STRENGTH or max(value, other) < _WIDEST_RATIO * min(value, other)


@inner
def _with_readings(codes: np.ndarray, start: int, end: int, agreeing: int) -> int:
    """The bits of `agreeing`, and those of the same statements' other readings."""
    for place in range(1, end - start):
        if codes[start + place] & SECOND:
            agreeing |= (agreeing >> place - 1 & 1) << place
    for place in range(end - start - 1, 0, -1):
        if codes[start + place] & SECOND:
            agreeing |= (agreeing >> place & 1) << place - 1
    return agreeing


@compiled
def compare(
    left: Ragged, rows: np.ndarray, right: Ragged, other_rows: np.ndarray, one_shop: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs × facts; and facts × 2, the places in their rows of the statements that conflicted last."""
    (offsets, codes, values), (other_offsets, other_codes, others) = left, right
    outcomes, blamed = np.zeros((len(rows), _FACTS), np.int8), np.zeros((_FACTS, 2), np.int64)
    for pair in range(len(rows)):
        start, end = offsets[rows[pair]], offsets[rows[pair] + 1]
        other_start, other_end = other_offsets[other_rows[pair]], other_offsets[other_rows[pair] + 1]
        agreeing = other_agreeing = 0
        for one in range(start, end):
            if not codes[one] & LOOSE:
                outcomes[pair, FACT_OF[codes[one] & ATTRIBUTE_BITS]] = ONE_SIDED
        for two in range(other_start, other_end):
            if not other_codes[two] & LOOSE:
                outcomes[pair, FACT_OF[other_codes[two] & ATTRIBUTE_BITS]] = ONE_SIDED
        for one in range(start, end):
            code, kind = codes[one], codes[one] & ATTRIBUTE_BITS
            for two in range(other_start, other_end):
                other_code, other_kind = other_codes[two], other_codes[two] & ATTRIBUTE_BITS
                if _agree(code, values[one], other_code, others[two]) and (
                    one_shop or kind != _BARCODE or values[one] > 0
                ):
                    agreeing |= 1 << one - start
                    other_agreeing |= 1 << two - other_start
                    if kind != _NUMBER or not code & LOOSE:
                        outcomes[pair, FACT_OF[kind]] = AGREE
                    if other_kind != _NUMBER or not other_code & LOOSE:
                        outcomes[pair, FACT_OF[other_kind]] = AGREE
        settled = _with_readings(codes, start, end, agreeing)
        other_settled = _with_readings(other_codes, other_start, other_end, other_agreeing)
        for one in range(start, end):
            code, kind, is_open = codes[one], codes[one] & ATTRIBUTE_BITS, not settled >> one - start & 1
            for two in range(other_start, other_end):
                other_code, other_kind = other_codes[two], other_codes[two] & ATTRIBUTE_BITS
                other_is_open = not other_settled >> two - other_start & 1
                fact, clash = FACT_OF[kind], False
                if is_open and other_is_open and not (code | other_code) & LOOSE:
                    clash = _clash(code, values[one], other_code, others[two], outcomes[pair, fact] != AGREE)
                    clash &= one_shop or kind != _BARCODE or min(values[one], others[two]) > 0
                # "S21 Plus" against "S21".
                if values[one] == others[two] and min(kind, other_kind) == _NUMBER and kind != other_kind:
                    fact = FACT_OF[_EDITION]
                    clash = (is_open and kind == _EDITION) or (other_is_open and other_kind == _EDITION)
                if clash and (outcomes[pair, fact] != CONFLICT or kind == other_kind == _EDITION):
                    outcomes[pair, fact] = CONFLICT
                    blamed[fact, 0] = one - start
                    blamed[fact, 1] = two - other_start
        # "6 x 330 ml" against "330 ml".
        fact = FACT_OF[_PACK]
        for side in range(2 if outcomes[pair, fact] != CONFLICT else 0):
            own, first, last, bits = (
                (other_codes, other_start, other_end, other_agreeing)
                if side
                else (codes, start, end, agreeing)
            )
            count, piece = -1, False
            for place in range(last - first):
                if bits >> place & 1:
                    piece |= own[first + place] & PIECE > 0
                elif own[first + place] & MULTIPLIER and (others if side else values)[first + place] > 1:
                    count = place
            if piece and count >= 0:
                outcomes[pair, fact], blamed[fact, side], blamed[fact, 1 - side] = CONFLICT, count, -1
    return outcomes, blamed

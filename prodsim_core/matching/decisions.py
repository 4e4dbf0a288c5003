"""A decision for each judged pair, with a reason that a person can check."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prodsim_core.features.comparing import Conflict, compare
from prodsim_core.matching.judging import UNANSWERED, Judged
from prodsim_core.matching.keys import OTHER_BARCODE, SAME_BARCODE, STRAY_BARCODE
from prodsim_core.matching.listings import Listing
from prodsim_core.matching.photos import OTHER_PHOTO, SAME_PHOTO, SIBLINGS_PHOTO, UNLIKE

SAME, REVIEW, DIFFERENT = "same", "review", "different"
ANSWERED = "answered as"
SAME_FROM, REVIEW_FROM = 0.8, 0.25
_VARYING = {"colour", "size", "weight", "volume", "pack", "capacity", "length", "strength"}
_VARIANT_OVERLAP = 0.75
_MOST_NAMED = 3


@dataclass(frozen=True)
class _Pair:
    left: Listing
    right: Listing
    probability: float
    outranked: bool
    """Likely by itself, but not beside its rivals."""
    barcodes: int
    photos: int
    answer: int


def decisions(judged: Judged, places: np.ndarray, swapped: np.ndarray) -> pd.DataFrame:
    """`probability, decision, reason, variant` for those pairs. A reason names the left one first, unless `swapped`."""
    rows: dict[tuple[int, bool], tuple[str, str, bool]] = {}
    wanted = set(zip(places.tolist(), swapped.tolist(), strict=True))
    for chunk in judged.survey.chunks(np.unique(places)):
        for place, *sides in zip(chunk.places.tolist(), chunk.left, chunk.right, strict=True):
            chance = float(judged.probability[place])
            facts = (
                chance,
                judged.alone[place] > 0 and chance < 0.5,
                judged.barcodes[place],
                judged.photos[place],
                judged.answers[place],
            )
            for swap in (False, True):
                if (place, swap) in wanted:
                    left, right = (chunk.listings[side] for side in (sides[::-1] if swap else sides))
                    rows[place, swap] = _decision(_Pair(left, right, *facts))
    found = [rows[key] for key in zip(places.tolist(), swapped.tolist(), strict=True)]
    table = pd.DataFrame(found, columns=["decision", "reason", "variant"])
    table.insert(0, "probability", judged.probability[places].astype(np.float64).round(4))
    return table.astype({"decision": "str", "reason": "str", "variant": bool})


def _decision(pair: _Pair) -> tuple[str, str, bool]:
    conflicts = compare(pair.left.attributes, pair.right.attributes).conflicts
    variant = _is_variant(pair, conflicts)
    if pair.answer != UNANSWERED:
        decision = SAME if pair.answer else DIFFERENT
        return decision, f"{ANSWERED} {decision}", variant and not pair.answer
    if pair.probability >= SAME_FROM and not conflicts:
        return SAME, _for(pair), False
    against = "; ".join(map(str, conflicts[:2])) or _against(pair)
    if pair.probability < REVIEW_FROM:
        return DIFFERENT, against, variant
    return REVIEW, f"{_for(pair)}, but {against}", variant


def _is_variant(pair: _Pair, conflicts: list[Conflict]) -> bool:
    """Another size, colour or amount, under much the same name or with the same photo."""
    if not conflicts or any(conflict.attribute not in _VARYING for conflict in conflicts):
        return False
    if pair.photos in (SAME_PHOTO, SIBLINGS_PHOTO):
        return True
    names = [side.name for side in (pair.left, pair.right)]
    return len(names[0] & names[1]) >= _VARIANT_OVERLAP * min(map(len, names)) > 0 and (
        not (names[0] - names[1] and names[1] - names[0])
        or len(names[0] & names[1]) >= 2 * len(names[0] ^ names[1])
    )


def _for(pair: _Pair) -> str:
    left, right = pair.left, pair.right
    if pair.barcodes in (SAME_BARCODE, STRAY_BARCODE):
        return "same barcode"
    if pair.photos in (SAME_PHOTO, SIBLINGS_PHOTO):
        return "same photo"
    if left.title == right.title:
        return "same title"
    sides = (left, right), (right, left)
    shared = [code for own, other in sides for code in own.models if _names(other, code)]
    if shared:
        surest = max(shared, key=lambda code: (code in left.models and code in right.models, len(code)))
        return f"same model number {surest.upper()}"
    if not left.lacking_in(right) and not right.lacking_in(left):
        return "same words"
    rarest = sorted(left.name & right.name, key=lambda word: (left.holding(word), word))[:_MOST_NAMED]
    return f"both say {_quoted(sorted(rarest, key=left.text.find))}" if rarest else "similar spelling"


def _names(listing: Listing, code: str) -> bool:
    return (
        code in listing.models or code in listing.described_models or (len(code) > 5 and code in listing.text)
    )


def _against(pair: _Pair) -> str:
    left, right = pair.left, pair.right
    if pair.barcodes == STRAY_BARCODE:
        return "the titles have little in common"
    if pair.barcodes == OTHER_BARCODE:
        return "different barcodes"
    if left.brand and right.brand and left.brand[:4] not in right.text and right.brand[:4] not in left.text:
        return "different brands"
    sides = (left, right), (right, left)
    codes = [[code for code in own.models if code not in other.text] for own, other in sides]
    if all(codes):
        return f"model {codes[0][0].upper()} against {codes[1][0].upper()}"
    if pair.photos in (UNLIKE, OTHER_PHOTO) and not left.lacking_in(right) and not right.lacking_in(left):
        return "the pictures differ"
    if pair.outranked:
        return "another listing fits as well or better"
    ours, theirs = (sorted(own.lacking_in(other)[:_MOST_NAMED], key=own.text.find) for own, other in sides)
    if ours and theirs:
        return f"{_quoted(ours)} against {_quoted(theirs)}"
    if ours or theirs:
        return f"only one says {_quoted(ours or theirs)}"
    if abs(left.price - right.price) > 0.1:
        return f"a price of {np.exp(left.price):,.2f} against {np.exp(right.price):,.2f}"
    if left.description and right.description and left.description != right.description:
        return "the descriptions differ"
    return "too little is stated to be sure"


def _quoted(words: list[str]) -> str:
    return f'"{" ".join(words)}"'

"""What speaks for and against two listings being one product, as numbers."""

import math
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Indel, Prefix
from rapidfuzz.fuzz import partial_ratio

from prodsim_core.features.comparing import Agreement, compare
from prodsim_core.matching.families import Families
from prodsim_core.matching.listings import BITS, Listing
from prodsim_core.matching.word_evidence import WordEvidence, word_evidence

_KINDS = {
    "contents": ("weight", "volume"),
    "capacity": ("capacity",),
    "length": ("length",),
    "pack": ("pack",),
    "rating": ("power", "voltage", "charge", "frequency", "resolution", "speed"),
    "colour": ("colour",),
    "fit": ("size", "audience", "strength"),
    "generation": ("generation", "year"),
    "edition": ("edition",),
}
_SCORE = ("scored", "score", "high score", "near identical")
_OF_PAIR = (
    *("same title", "repeats", "same brand", "other brand", "same category", "other category"),
    *("priced", "same price", "price gap", "wide price gap"),
    *("described", "same description", "descriptions alike", "short descriptions differ", "described model"),
    *("same stated model", "other stated model", "stated models alike", "model holders"),
    *("models nearly alike", "models' common start", "one model begins the other"),
    *("same model", "same model's rarity", "same longest model"),
)
_OF_SIDE = (
    *("words", "brand in other", "brand not in other", "longest model", "longest model found"),
    *("longest model described", "longest model missing", "stated model found", "stated model missing"),
    "best model part",
)
COLUMNS = (
    *_SCORE,
    "across",
    "conflict",
    *(f"{kind} {state}" for state in ("agrees", "conflicts", "one-sided") for kind in _KINDS),
    *_OF_PAIR,
    *(f"{end} {name}" for end in ("least", "most") for name in _OF_SIDE),
)
SCORE_COLUMNS = slice(0, len(_SCORE))
_SHORT_DESCRIPTION = 80


@dataclass(frozen=True)
class Evidence:
    table: np.ndarray
    """Pairs × `COLUMNS`. The order of the two listings does not matter."""
    words: WordEvidence


def gather_evidence(
    listings: list[Listing],
    left: np.ndarray,
    right: np.ndarray,
    families: Families,
    scores: np.ndarray,
    across: np.ndarray,
    titles: int,
) -> Evidence:
    """`scores` are hybrid's, or NaN. `across` says that the two come from different files."""
    pairs = [(listings[a], listings[b]) for a, b in zip(left.tolist(), right.tolist(), strict=True)]
    stated = np.array([_bits(compare(a.attributes, b.attributes)) for a, b in pairs], dtype=np.int32).T
    sides = np.array([(_of_side(a, b), _of_side(b, a)) for a, b in pairs], dtype=np.float32)
    score = np.nan_to_num(scores)
    columns = [
        *(np.isfinite(scores), score, -np.log1p(-np.minimum(score, 0.97)) / 3, score > 0.975),
        across,
        stated[1] > 0,
        *(bits & sum(BITS[name] for name in names) > 0 for bits in stated for names in _KINDS.values()),
        *np.array([_of_pair(a, b) for a, b in pairs], dtype=np.float32).T,
        *sides.min(axis=1).T,
        *sides.max(axis=1).T,
    ]
    return Evidence(
        np.array(columns, dtype=np.float32).T,
        word_evidence(listings, left, right, families, stated[:2], titles),
    )


def _bits(agreement: Agreement) -> tuple[int, int, int]:
    return (
        sum(BITS[name] for name in agreement.agreeing),
        sum(BITS[conflict.attribute] for conflict in agreement.conflicts),
        sum(BITS[name] for name in agreement.one_sided),
    )


def _of_pair(a: Listing, b: Listing) -> tuple[float, ...]:
    branded = bool(a.brand and b.brand)
    same_brand = branded and (a.brand in b.brand or b.brand in a.brand)
    filed = bool(a.category and b.category)
    priced = not math.isnan(gap := abs(a.price - b.price))
    described = bool(a.described and b.described)
    shared = len(a.described & b.described) / len(a.described | b.described) if described else 0
    short = described and max(len(a.description), len(b.description)) <= _SHORT_DESCRIPTION
    ours, theirs = a.attributes.model, b.attributes.model
    models = a.models.keys() & b.models.keys()
    return (
        a.title == b.title or sorted(a.words) == sorted(b.words),
        math.log(max(a.repeats, b.repeats)) / 3,
        same_brand,
        branded and not same_brand,
        filed and a.category == b.category,
        filed and a.category != b.category,
        priced,
        gap < 1e-6,
        min(gap, 0.5) * 2 if priced else 0,
        min(gap, 2) / 2 if priced else 0,
        described,
        described and a.description == b.description,
        shared,
        short and a.description != b.description,
        _length(max(map(len, a.described_models & b.described_models), default=0)),
        _length(len(ours)) if ours == theirs else 0,
        bool(ours and theirs) and ours != theirs,
        Indel.normalized_similarity(ours, theirs) if ours and theirs and ours != theirs else 0,
        math.log1p(a.models[ours]) / 3 if ours and ours == theirs else 0,
        *_near_models(a, b),
        _length(max(map(len, models), default=0)),
        max((2 / max(a.models[code], b.models[code], 2) for code in models), default=0) ** 0.5,
        bool(models) and max(map(len, models)) >= max(map(len, (*a.models, *b.models))),
    )


def _near_models(a: Listing, b: Listing) -> tuple[float, float, float]:
    """The closest two model numbers that are not equal: a sibling's, or the same with a country's ending."""
    alike = start = begins = 0.0
    for one in a.models:
        for other in b.models if one not in b.models else ():
            if other not in a.models:
                common = Prefix.similarity(one, other)
                if common == min(len(one), len(other)):
                    begins = max(begins, _length(common))
                else:
                    alike = max(alike, Indel.normalized_similarity(one, other))
                    start = max(start, common / max(len(one), len(other)))
    return alike, start, begins


def _of_side(own: Listing, other: Listing) -> tuple[float, ...]:
    found = described = missing = 0
    part = 0.0
    for model in own.models:
        if model in other.text:
            found = max(found, len(model))
        elif model in other.description:
            described = max(described, len(model))
        else:
            missing = max(missing, len(model))
            if len(model) > 4:
                part = max(part, partial_ratio(model, other.text, score_cutoff=65) / 100)
    stated = own.attributes.model
    stated_found = bool(stated) and (stated in other.text or stated in other.description)
    brand_found = bool(own.brand) and (own.brand[:6] in other.text or own.brand in other.description)
    return (
        math.log1p(len(own.words)) / 3,
        brand_found,
        bool(own.brand) and not brand_found,
        *map(_length, (max(found, described, missing), found, described, missing)),
        _length(len(stated)) if stated_found else 0,
        bool(stated) and not stated_found,
        part,
    )


def _length(letters: int) -> float:
    return min(letters, 10) / 10

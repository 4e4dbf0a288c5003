"""Each word of a title, seen against the other listing. No column names a word, so it suits any language."""

from dataclasses import dataclass

import numpy as np

from prodsim_core.matching.families import Families
from prodsim_core.matching.listings import BITS, WORD_FACTS, Listing

_MEASURES = sum(BITS[name] for name in BITS) - sum(list(BITS.values())[-7:])


@dataclass(frozen=True)
class WordEvidence:
    table: np.ndarray
    """A row a word, from 0 to 255: the words of every pair's left title, and then of every right title."""
    lengths: np.ndarray
    """The number of words of each of those titles."""


def word_evidence(
    listings: list[Listing],
    left: np.ndarray,
    right: np.ndarray,
    families: Families,
    stated: np.ndarray,
    titles: int,
) -> WordEvidence:
    """`stated` has two rows: for each pair, the `BITS` of the attributes that agree and of those that conflict."""
    own, other = np.r_[left, right], np.r_[right, left]
    sizes = np.array([len(listing.words) for listing in listings])
    lengths = sizes[own]
    starts = np.cumsum(lengths) - lengths
    owner = np.repeat(np.arange(len(own)), lengths)
    known = np.array([fact for listing in listings for fact in listing.facts], dtype=np.float32)
    entries = (np.cumsum(sizes) - sizes)[own][owner] + np.arange(len(owner)) - starts[owner]
    facts = dict(zip(WORD_FACTS, known.reshape(-1, len(WORD_FACTS)).T[:, entries], strict=True))
    seen = np.array(
        [
            code
            for a, b in zip(own.tolist(), other.tolist(), strict=True)
            for code in _look(listings[a], listings[b], families.words[a], families.words[b])
        ],
        dtype=np.int32,
    )
    place_there = (seen >> 24) - 1
    inside, with_next, begins, ends, described, code_found, code_described, abbreviates = (
        (seen >> bit & 1).astype(bool) for bit in range(8)
    )
    exact, number = place_there >= 0, facts["is number"] > 0
    first, last = facts["place"] == 0, facts["place"] == lengths[owner] - 1
    with_previous = np.roll(with_next, 1) & ~first
    found = exact | (inside & (facts["length"] > 3)) | ((with_next | with_previous) & ~number) | code_found
    attribute = facts["attribute"].astype(np.int32)
    scale = np.log(titles + 20)
    rarity = 1 - np.log(facts["holding"]) / scale
    columns = [
        rarity,
        facts["holding"] == 1,
        2 / (1 + facts["holding"]),
        facts["opening"] / (facts["holding"] + 1),
        np.minimum(facts["length"], 10) / 10,
        facts["length"] == 1,
        1 / (1 + facts["place"] / 3),
        (facts["place"] + 1) / lengths[owner],
        number,
        facts["run holding"] > 0,
        (facts["run holding"] > 0) * (1 - np.log(np.maximum(facts["run holding"], 1)) / scale),
        facts["aside"],
        facts["in brand"],
        facts["in own description"],
        attribute & _MEASURES > 0,
        *(attribute == BITS[name] for name in ("colour", "edition")),
        attribute & (BITS["size"] | BITS["audience"] | BITS["pack"] | BITS["capacity"]) > 0,
        *(attribute & np.tile(bits, 2)[owner] > 0 for bits in stated),
        *(
            exact,
            found,
            ~found * rarity,
            inside & (facts["length"] > 2),
            with_next,
            with_previous,
            begins,
            ends,
        ),
        *(described & ~found, code_found, code_described),
    ]
    opposite = np.roll(np.arange(len(own)), len(left))[owner]
    columns += [abbreviates & (facts["length"] > 1) & ~number, inside & number]
    for shift, title in ((8, owner), (16, opposite)):
        relatives = families.others[title]
        holders = seen >> shift & relatives
        nearest = relatives & -relatives
        share = np.bitwise_count(holders) / np.maximum(np.bitwise_count(relatives), 1)
        columns += [share, holders > 0, holders & nearest > 0, share * ~found]
    for step, edge in ((1, first), (-1, last)):
        # The word that stands in this one's place in the other title: after the same word, or before it.
        anchor = np.roll(place_there, step)
        place = np.where(edge, 0 if step > 0 else lengths[opposite] - 1, anchor + step)
        placed = (edge | (anchor >= 0)) & (place >= 0) & (place < lengths[opposite])
        rival = np.where(placed, starts[opposite] + place, 0)
        replaced = placed & ~found & ~found[rival]
        columns += [
            np.roll(found, step) & ~edge,
            np.roll(found * rarity, step) * ~edge,
            np.roll(number, step) & ~edge,
            replaced & (number == number[rival]),
            replaced * rarity[rival],
            placed & ~found & found[rival],
        ]
    table = np.array([np.clip(column, 0, 1) * np.float32(255) for column in columns], dtype=np.uint8)
    return WordEvidence(np.ascontiguousarray(table.T), lengths)


def _look(own: Listing, other: Listing, ours: dict[str, int], theirs: dict[str, int]) -> list[int]:
    """For each word, a byte each: its place in the other title, who has it in either family, and where else it is."""
    place, text, described, description = other.places.get, other.text, other.described, other.description
    return [
        (place(word, -1) + 1 << 24)
        + (theirs.get(word, 0) << 16)
        + (ours.get(word, 0) << 8)
        + (word in text)
        + 2 * (with_next in text)
        + 4 * (beginning in text)
        + 8 * (end in text)
        + 16 * (word in described)
        + 32 * (code in text)
        + 64 * (code in description)
        + 128 * (word in other.initials)
        for word, with_next, beginning, end, code in own.probes
    ]

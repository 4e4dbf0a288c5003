"""Each word of a listing, seen against the other listing. No column names a word, so it suits any language."""

from typing import NamedTuple

import numpy as np

from prodsim_core.comparison.shop import RELATIVES, WORD_BYTES
from prodsim_core.comparison.words import APPENDED, IN_BRAND, MARKS, MOST_WORDS, hashed, holders, is_digit
from prodsim_core.features.reading import AMOUNT, GLUED, IN_PASSING, KIND, MODEL, STARTS, TRAIT, UNIT
from prodsim_core.features.statements import AGREE, CONFLICT, SILENT
from prodsim_core.runtime.compiled import Ragged, borrowing, compiled

LEARNT_BYTES = 7
"""What was learnt about a word from probable twins. The last is the strength of its synonym."""
# The columns: what a word is, how the other title has it, its model number, its place, and the nearest titles.
FOUND, NUMBER, OF_AMOUNT, OF_MODEL, STUCK, OF_BRAND, OF_COLUMN, ASIDE, FOREIGN = range(9)
LENGTH, SINGLE, EARLY, LAST, UNSEEN, FACT_AGREES, FACT_CONFLICTS = range(9, 16)
EXACT, INSIDE, RUNS_ON, COVERED, BEGINS, BEGUN, PREFIX, ENDS_ALIKE, SHORTENED, SYNONYM = range(16, 26)
DESCRIBED, CODE_LENGTH, CODE_SHARE, CODE_FOUND, CODE_DESCRIBED = range(26, 31)
AFTER_FOUND, BEFORE_FOUND, IN_ORDER, DISORDERED = range(31, 35)
REPLACED, REPLACED_BY_ITS_LIKE, REPLACEMENT_RARITY = range(35, 38)
OWN_RELATIVES, OWN_NEAREST, OTHERS_RELATIVES, OTHERS_NEAREST, LIKES_RARITY, RARITY = range(38, 44)
_START, _RARITY = range(2)
LEARNT = RARITY + len(WORD_BYTES) - _RARITY
WORD_COLUMNS = LEARNT + LEARNT_BYTES - 1
_YES = 255
_TELLING_RUN, _TELLING_PREFIX = 4, 3


class Listings(NamedTuple):
    """The parts of an encoding that are aligned. The last three are about words."""

    letters: Ragged
    offsets: np.ndarray
    described: np.ndarray
    relatives: np.ndarray
    places: np.ndarray
    foreign: np.ndarray
    hashes: np.ndarray
    words: np.ndarray
    learnt: np.ndarray
    """Empty, like `synonyms`, where nothing was learnt."""
    synonyms: np.ndarray


class _Title(NamedTuple):
    codes: np.ndarray
    flags: np.ndarray
    hashes: np.ndarray
    words: np.ndarray
    first: int
    """Its first word among those of all the listings."""


@compiled
def align(
    listings: Listings, left: np.ndarray, right: np.ndarray, stated: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Words × `WORD_COLUMNS`, from 0 to 255; where each pair's two titles begin in it; each title's `FOUND` as bits.

    `stated` says for each pair how its amounts compare, and how its colours and sizes do.
    """
    offsets = np.zeros(2 * len(left) + 1, dtype=np.int64)
    for title in range(2 * len(left)):
        row = right[title // 2] if title % 2 else left[title // 2]
        offsets[title + 1] = offsets[title] + listings.offsets[row + 1] - listings.offsets[row]
    table = np.zeros((offsets[-1], WORD_COLUMNS), dtype=np.uint8)
    found, matches = np.zeros((len(left), 2), dtype=np.int64), np.empty((2, MOST_WORDS), dtype=np.int64)
    _align(listings, left, right, stated, matches, table, offsets, found)
    return table, offsets, found


@borrowing
def _align(
    listings: Listings,
    left: np.ndarray,
    right: np.ndarray,
    stated: np.ndarray,
    matches: np.ndarray,
    table: np.ndarray,
    offsets: np.ndarray,
    found: np.ndarray,
) -> None:
    for pair in range(len(left)):
        rows = left[pair], right[pair]
        titles = _title(listings, rows[0]), _title(listings, rows[1])
        for side in range(2):
            _match_exactly(titles[side].hashes, titles[1 - side].hashes, matches[side])
        for side in range(2):
            own, seen = titles[side], table[offsets[2 * pair + side] : offsets[2 * pair + side + 1]]
            _describe(own, stated[pair], listings.foreign[rows[side]], seen)
            _look_for(own, titles[1 - side], matches[side], matches[1 - side], seen)
            _look_around(listings, own, rows[side], rows[1 - side], seen)
            if len(listings.learnt):
                _add_learnt(listings, own, titles[1 - side], matches[1 - side], seen)
            for word in range(len(seen)):
                found[pair, side] |= np.int64(seen[word, FOUND] > 0) << word
        for side in range(2):
            seen = table[offsets[2 * pair + side] : offsets[2 * pair + side + 1]]
            _place(titles[side], titles[1 - side], matches[side], found[pair, 1 - side], seen)


@borrowing
def _title(listings: Listings, row: int) -> _Title:
    letters, first, end = listings.letters, listings.offsets[row], listings.offsets[row + 1]
    own = slice(letters.offsets[row], letters.offsets[row + 1])
    return _Title(
        letters.keys[own], letters.values[own], listings.hashes[first:end], listings.words[first:end], first
    )


@borrowing
def _span(title: _Title, word: int) -> tuple[np.int64, np.int64]:
    """Its first letter and its length."""
    end = title.words[word + 1, _START] if word + 1 < len(title.words) else len(title.codes)
    return np.int64(title.words[word, _START]), np.int64(end) - np.int64(title.words[word, _START])


@borrowing
def _match_exactly(own: np.ndarray, other: np.ndarray, matches: np.ndarray) -> None:
    """Each word's place in the other title, or -1. Of several, the one that keeps the order."""
    expected = 0
    for word in range(len(own)):
        match = -1
        for place in range(len(other)):
            if other[place] == own[word] and match < expected:
                match = place
        matches[word] = match
        expected = match + 1 if match >= 0 else expected


@borrowing
def _scaled(value: float, most: float) -> int:
    return int(_YES * min(value / most, 1))


@borrowing
def _describe(own: _Title, stated: np.ndarray, foreign: bool, seen: np.ndarray) -> None:
    for word in range(len(seen)):
        start, length = _span(own, word)
        flags = own.flags[start]
        of_amount = flags & KIND == AMOUNT or flags & KIND == UNIT
        outcome = stated[0] if of_amount else stated[1] if flags & KIND == TRAIT else SILENT
        seen[word, NUMBER], seen[word, OF_AMOUNT] = _YES * is_digit(own.codes[start]), _YES * of_amount
        seen[word, OF_MODEL], seen[word, STUCK] = _YES * (flags & KIND == MODEL), _YES * (flags & GLUED > 0)
        seen[word, OF_BRAND] = _YES * (flags & IN_BRAND > 0)
        seen[word, OF_COLUMN] = _YES * (flags & APPENDED > 0)
        seen[word, ASIDE], seen[word, FOREIGN] = _YES * (flags & IN_PASSING > 0), _YES * foreign
        seen[word, LENGTH], seen[word, SINGLE] = _scaled(length, 10), _YES * (length == 1)
        seen[word, EARLY], seen[word, LAST] = _scaled(3, word + 3), _YES * (word == len(seen) - 1)
        seen[word, UNSEEN] = _YES * (own.words[word, _RARITY] == _YES)
        seen[word, FACT_AGREES] = _YES * (outcome == AGREE)
        seen[word, FACT_CONFLICTS] = _YES * (outcome == CONFLICT)
        for column in range(_RARITY, own.words.shape[1]):
            seen[word, RARITY + column - _RARITY] = own.words[word, column]


@borrowing
def _run(own: np.ndarray, start: int, other: np.ndarray, place: int) -> int:
    """How many letters agree from there on, whatever spaces stood between them."""
    length, most = 0, min(len(own) - start, len(other) - place)
    while length < most and own[start + length] == other[place + length]:
        length += 1
    return length


@borrowing
def _look_for(own: _Title, other: _Title, matches: np.ndarray, taken: np.ndarray, seen: np.ndarray) -> None:
    """Whether the other title has each word: as it is, inside others, shortened or misspelt."""
    reach = code_end = code_length = code_run = 0
    for word in range(len(seen)):
        start, length = _span(own, word)
        exact, number, run = matches[word] >= 0, seen[word, NUMBER] > 0, 0
        leading = 0
        if exact:
            run = leading = _run(own.codes, start, other.codes, np.int64(other.words[matches[word], _START]))
        if not exact or seen[word, OF_MODEL]:
            for place in range(len(other.codes)):
                if other.codes[place] == own.codes[start]:
                    here = _run(own.codes, start, other.codes, place)
                    run, leading = max(run, here), max(leading, here * (other.flags[place] & STARTS))
        alike = not exact and _compare_spelling(own.codes[start : start + length], other, taken, seen[word])
        covered = reach >= start + length
        inside = run >= max(length, _TELLING_RUN)
        # The end of another word may well be its opposite, as in "unsalted".
        opens = leading >= max(length, _TELLING_RUN)
        reach = max(reach, start + run) if inside else reach
        seen[word, EXACT] = _YES * exact
        seen[word, INSIDE] = _YES * inside
        seen[word, COVERED] = _YES * covered
        seen[word, RUNS_ON] = _scaled(max(run - length, 0), 12)
        found = exact or seen[word, FACT_AGREES] > 0 or (not number and (opens or covered or alike))
        seen[word, FOUND] = _YES * found
        if start >= code_end and seen[word, OF_MODEL]:
            code_end = _code_end(own, start + length)
            code_length, code_run = code_end - start, min(run, code_end - start)
        if start < code_end:
            seen[word, CODE_LENGTH] = _scaled(code_length, 12)
            seen[word, CODE_SHARE] = _scaled(code_run, code_length)
            seen[word, CODE_FOUND] = _scaled(code_run, 12) * (code_run == code_length)


@borrowing
def _code_end(own: _Title, end: int) -> int:
    while end < len(own.flags) and own.flags[end] & GLUED:
        end += 1
    return end


@borrowing
def _compare_spelling(word: np.ndarray, other: _Title, taken: np.ndarray, seen: np.ndarray) -> bool:
    """With the other title's words that have no equal. True if one is most likely the same word."""
    alike = False
    for place in range(len(other.words)):
        start, length = _span(other, place)
        theirs = other.codes[start : start + length]
        if taken[place] >= 0 or (theirs[0] != word[0] and theirs[-1] != word[-1]):
            continue
        short, long = (word, theirs) if len(word) < len(theirs) else (theirs, word)
        prefix, suffix, within = _run(word, 0, theirs, 0), 0, 0
        while (
            prefix + suffix < len(short) and word[len(word) - 1 - suffix] == theirs[len(theirs) - 1 - suffix]
        ):
            suffix += 1
        for letter in long:
            within += within < len(short) and short[within] == letter
        ends = (prefix + suffix) / (len(long) + 0.5) * (prefix + suffix >= _TELLING_PREFIX)
        whole, shortened = prefix == len(short), prefix > 0 and within == len(short)
        column = BEGINS if len(word) == len(short) else BEGUN
        seen[column] = max(seen[column], whole * _scaled(prefix, 6))
        seen[PREFIX] = max(seen[PREFIX], _scaled(prefix, 8))
        seen[ENDS_ALIKE] = max(seen[ENDS_ALIKE], _scaled(ends, 1))
        seen[SHORTENED] = max(seen[SHORTENED], shortened * _scaled(len(short), 6))
        if ends or shortened:
            # Two words that the shop uses often are two words, however alike.
            seen[LIKES_RARITY] = max(seen[LIKES_RARITY], other.words[place, _RARITY])
        misspelt = len(long) - prefix - suffix <= 1 + (len(long) > 6) and len(long) > _TELLING_RUN
        alike |= (whole and prefix >= _TELLING_PREFIX) or (
            misspelt and (prefix > 0 or len(long) == len(short))
        )
    return alike


@borrowing
def _look_around(listings: Listings, own: _Title, row: int, other: int, seen: np.ndarray) -> None:
    """In the other's description, and in the nearest titles of both, where the two themselves do not count."""
    for column, asked, excepted in (OWN_RELATIVES, row, other), (OTHERS_RELATIVES, other, row):
        members = 0
        for rank in range(RELATIVES):
            relative = listings.places[asked, rank + 1]
            members |= (relative >= 0 and relative != listings.places[excepted, 0]) << rank
        marks, step = listings.relatives[asked], _YES // max(_bits(members), 1)
        for word in range(len(seen)):
            have = holders(marks, own.hashes[word]) & members
            seen[word, column] = step * _bits(have)
            seen[word, column + 1] = _YES * (have & members & -members > 0)
    marks, code_end, code_described = listings.described[other], 0, False
    for word in range(len(seen)):
        start, length = _span(own, word)
        if start >= code_end and seen[word, OF_MODEL]:
            code_end = _code_end(own, start + length)
            code_described = _is_described(marks, hashed(own.codes, start, code_end))
        seen[word, DESCRIBED] = _YES * _is_described(marks, own.hashes[word])
        seen[word, CODE_DESCRIBED] = seen[word, CODE_LENGTH] * (code_described and start < code_end)


@borrowing
def _is_described(marks: np.ndarray, key: int) -> bool:
    return holders(marks, key) >> key // MARKS**2 % 8 & 1 > 0


@borrowing
def _bits(value: int) -> int:
    count = 0
    while value:
        value &= value - 1
        count += 1
    return count


@borrowing
def _add_learnt(listings: Listings, own: _Title, other: _Title, taken: np.ndarray, seen: np.ndarray) -> None:
    learnt, synonyms = listings.learnt, listings.synonyms
    for word in range(len(seen)):
        ours = own.first + word
        for column in range(LEARNT_BYTES - 1):
            seen[word, LEARNT + column] = learnt[ours, column]
        for place in range(0 if seen[word, EXACT] else len(other.hashes)):
            theirs = other.first + place
            if taken[place] < 0 and synonyms[ours] == other.hashes[place]:
                seen[word, SYNONYM] = max(seen[word, SYNONYM], learnt[ours, LEARNT_BYTES - 1])
            if taken[place] < 0 and synonyms[theirs] == own.hashes[word]:
                seen[word, SYNONYM] = max(seen[word, SYNONYM], learnt[theirs, LEARNT_BYTES - 1])


@borrowing
def _place(own: _Title, other: _Title, matches: np.ndarray, others_found: int, seen: np.ndarray) -> None:
    """How each word stands among its neighbours, and what stands in its place in the other title."""
    last, latest = len(seen) - 1, -1
    for word in range(len(seen)):
        before = matches[word - 1] if word else -1
        after = matches[word + 1] if word < last else len(other.hashes)
        seen[word, AFTER_FOUND] = seen[word - 1, FOUND] if word else 0
        seen[word, BEFORE_FOUND] = seen[word + 1, FOUND] if word < last else 0
        if matches[word] >= 0:
            seen[word, IN_ORDER] = _YES * (matches[word] == before + 1 and (before >= 0 or word == 0))
            seen[word, DISORDERED], latest = _YES * (matches[word] < latest), matches[word]
        if seen[word, FOUND]:
            continue
        for place in (before + 1 if before >= 0 or word == 0 else -1), after - 1:
            if 0 <= place < len(other.hashes) and not others_found >> place & 1:
                like = is_digit(other.codes[other.words[place, _START]]) == (seen[word, NUMBER] > 0)
                seen[word, REPLACED] += _YES // 2
                seen[word, REPLACED_BY_ITS_LIKE] |= _YES * like
                seen[word, REPLACEMENT_RARITY] = other.words[place, _RARITY]

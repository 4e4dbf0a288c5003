"""A reading's letters as words and hashed features, in compiled loops."""

import numpy as np

from prodsim_core.features.reading import AMOUNT, GLUED, KIND, STARTS, UNIT
from prodsim_core.runtime.compiled import Ragged, borrowing, compiled

IN_BRAND, APPENDED = 64, 128
"""Flags beside the reading's: the word is in the listing's brand; it comes from a column, and not the title."""
MOST_WORDS, MOST_LETTERS = 48, 255
MOST_JOINED = 6
WHOLE, JOINED, CODE, GRAM = range(4)
"""The sorts of feature: a word, two neighbours as one, a longer model number, a run of letters."""
KEY_BITS = 42
MARKS = 128
"""The bytes of a Bloom filter."""
_GRAM_LETTERS, _SHORT, _LONGEST_CODE = 4, 4, 18
_UNSPACED_FROM = 0x0E00
_SEED = 0x243F6A8885A308D3


@borrowing
def hashed(codes: np.ndarray, start: int, end: int) -> int:
    value = _SEED
    for place in range(start, end):
        value = (value ^ codes[place]) * 0x5851F42D4C957F2D
        value ^= value >> 29
    return (value * 0x2545F4914F6CDD1D >> 20) & (1 << KEY_BITS) - 1


@borrowing
def is_digit(code: int) -> bool:
    return ord("0") <= code <= ord("9")


@borrowing
def _word_end(flags: np.ndarray, start: int, end: int) -> int:
    start += 1
    while start < end and not flags[start] & STARTS:
        start += 1
    return start


@compiled
def with_column(titles: Ragged, column: Ragged, flag: int) -> Ragged:
    """The titles, cut to size, and then the column's words that they lack, with `flag`."""
    offsets = np.zeros(len(titles.offsets), dtype=np.int32)
    codes = np.empty(len(titles.keys) + len(column.keys), dtype=np.int32)
    flags, size = np.empty(len(codes), dtype=np.uint8), 0
    for row in range(len(offsets) - 1):
        first, words = size, 0
        for added, text in enumerate((titles, column)):
            start, last, own = text.offsets[row], text.offsets[row + 1], size
            while start < last:
                end = _word_end(text.values, start, last)
                wanted, place, new = hashed(text.keys, start, end) if added else 0, first, True
                while added and place < own:
                    after = _word_end(flags, place, own)
                    if hashed(codes, place, after) == wanted:
                        flags[place], new = flags[place] | flag & IN_BRAND, False
                    place = after
                if new and words < MOST_WORDS and size - first + end - start <= MOST_LETTERS:
                    for place in range(start, end):
                        codes[size] = text.keys[place]
                        flags[size] = text.values[place] | added * (flag | APPENDED)
                        size += 1
                    words += 1
                start = end
        offsets[row + 1] = size
    return Ragged(offsets, codes[:size], flags[:size])


@compiled
def word_hashes(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(starts), dtype=np.int64)
    for word in range(len(hashes)):
        hashes[word] = hashed(codes, starts[word], ends[word])
    return hashes


@compiled
def hashed_features(letters: Ragged) -> tuple[Ragged, np.ndarray]:
    """Each text's distinct features with their shares of a word, and their sorts."""
    codes, flags = letters.keys, letters.values
    offsets = np.zeros(len(letters.offsets), dtype=np.int32)
    keys = np.empty(MOST_JOINED * len(codes), dtype=np.int64)
    shares, sorts = np.empty(len(keys), dtype=np.float32), np.empty(len(keys), dtype=np.uint8)
    seen, size = np.full(4096, -1, dtype=np.int64), 0
    for row in range(len(offsets) - 1):
        start, last, first = letters.offsets[row], letters.offsets[row + 1], size
        while start < last:
            end = _word_end(flags, start, last)
            keys[size], sorts[size] = hashed(codes, start, end), WHOLE
            size = _add_joins(codes, flags, start, end, last, keys, sorts, size + 1)
            # The edges are marked, so that "speacker" is still close to "speaker", and "choc." to "chocolate".
            grams = 0 if is_digit(codes[start]) or end - start < 3 else end - start + 3 - _GRAM_LETTERS
            for at in range(start - 1, start - 1 + grams):
                edges = 1 + (at < start) + 2 * (at + _GRAM_LETTERS > end)
                keys[size] = hashed(codes, max(at, start), min(at + _GRAM_LETTERS, end)) ^ edges
                shares[size], sorts[size] = 1 / grams, GRAM
                size += 1
            start = end
        size, end = first, size
        for entry in range(first, end):
            slot = keys[entry] & len(seen) - 1
            if seen[slot] < first or keys[seen[slot]] != keys[entry]:
                shares[size] = shares[entry] if sorts[entry] == GRAM else 1
                keys[size], sorts[size] = keys[entry], sorts[entry]
                seen[slot] = size
                size += 1
        offsets[row + 1] = size
    return Ragged(offsets, keys[:size], shares[:size]), sorts[:size]


@borrowing
def _add_joins(
    codes: np.ndarray,
    flags: np.ndarray,
    start: int,
    end: int,
    last: int,
    keys: np.ndarray,
    sorts: np.ndarray,
    size: int,
) -> int:
    """The word with the next, so that "blue tooth" meets "bluetooth"; and with a few more, as in "WKF 121 GB"."""
    numbered = is_digit(codes[start])
    codelike = (numbered or end - start <= _SHORT) and flags[start] & KIND not in (AMOUNT, UNIT)
    for count in range(MOST_JOINED - 1):
        if end == last or (flags[end] ^ flags[start]) & APPENDED:
            break
        if is_digit(codes[end - 1]) and is_digit(codes[end]) and not flags[end] & GLUED:
            break
        after = _word_end(flags, end, last)
        numbered |= is_digit(codes[end])
        codelike &= is_digit(codes[end]) or after - end <= _SHORT or flags[end] & GLUED > 0
        codelike &= flags[end] & KIND not in (AMOUNT, UNIT) and after - start <= _LONGEST_CODE
        if (count and not codelike) or (count > 2 and not flags[end] & GLUED):
            break
        if count == 0 or numbered:
            # In a script without spaces, two characters are as near to a word as anything is.
            sort = WHOLE if codes[start] >= _UNSPACED_FROM and flags[end] & GLUED else JOINED
            keys[size], sorts[size] = hashed(codes, start, after), CODE if codelike and numbered else sort
            size += 1
        end = after
    return size


@compiled
def places_of(wanted: np.ndarray, keys: np.ndarray, buckets: np.ndarray) -> np.ndarray:
    """Each one's place among the sorted `keys`, or -1. `buckets` says where equal ranges of keys begin."""
    shift = KEY_BITS - int(np.log2(len(buckets) - 1))
    places = np.empty(len(wanted), dtype=np.int32)
    # In loops of their own, the processor waits for many of these scattered reads at once.
    for number, key in enumerate(wanted):
        places[number] = buckets[key >> shift]
    for number, key in enumerate(wanted):
        places[number] += places[number] < len(keys) and keys[places[number]] < key
    for number, key in enumerate(wanted):
        place = places[number]
        while place < len(keys) and keys[place] < key:
            place += 1
        places[number] = place if place < len(keys) and keys[place] == key else -1
    return places


@compiled
def bloom_filters(sets: Ragged, members: np.ndarray) -> np.ndarray:
    """For each row of `members`, a filter in which bit i marks the keys of its member i. -1 is no member."""
    marks = np.zeros((len(members), MARKS), dtype=np.uint8)
    for row in range(len(members)):
        for bit, member in enumerate(members[row]):
            for entry in range(sets.offsets[member], sets.offsets[member + 1] if member >= 0 else 0):
                marks[row, sets.keys[entry] % MARKS] |= 1 << bit
                marks[row, sets.keys[entry] // MARKS % MARKS] |= 1 << bit
    return marks


@borrowing
def holders(marks: np.ndarray, key: int) -> int:
    """The bits of the members that probably have it."""
    return marks[key % MARKS] & marks[key // MARKS % MARKS]

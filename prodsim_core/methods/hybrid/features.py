"""The hashed features by which two titles of one product are recognised."""

from dataclasses import dataclass

import numpy as np

from prodsim_core.methods.hybrid.spelling import PIECE, TITLE, Spans, Spelling, counted, mixed

BLOCKS = WORDS, NUMBERS, JOINS, CODES, GRAMS = range(5)
KEY_BITS = 43
HASH_BITS = 40

_GRAM = 4
_SHORTEST_CODE, LONGEST_CODE = 4, 16
_SHORT_WORD = 4


@dataclass(frozen=True)
class HashedFeatures:
    """Entry i says that title `rows[i]` has the feature `keys[i]`: a block number, then a hash."""

    rows: np.ndarray
    keys: np.ndarray
    count: int


def keys_of(hashes: np.ndarray, block: int | np.ndarray) -> np.ndarray:
    return (hashes >> np.uint64(64 - HASH_BITS)).astype(np.int64) | np.int64(block) << HASH_BITS


def atom_keys(spelling: Spelling) -> np.ndarray:
    atoms = spelling.atoms
    return keys_of(spelling.hashes(atoms), np.where(spelling.is_digit[atoms.starts], NUMBERS, WORDS))


def title_features(spelling: Spelling) -> HashedFeatures:
    rows, keys = [spelling.rows[spelling.atoms.starts]], [atom_keys(spelling)]
    for block, spans in ((JOINS, _joins(spelling)), (CODES, _codes(spelling)), (GRAMS, _grams(spelling))):
        rows.append(spelling.rows[spans.starts])
        keys.append(keys_of(spelling.hashes(spans), block))
    return HashedFeatures(np.concatenate(rows), np.concatenate(keys), spelling.count)


def _joins(spelling: Spelling) -> Spans:
    """Each atom with the next, so that "8 GB" meets "8GB"."""
    atoms = spelling.atoms
    return Spans(atoms.starts[:-1], atoms.ends[1:]).take(spelling.breaks[atoms.starts[1:]] < TITLE)


def _codes(spelling: Spelling) -> Spans:
    """Model numbers and their beginnings, also across spaces: "WKF 121", "WKF-121" and "wkf121gb" meet."""
    words = spelling.words
    numbered = spelling.digits_in(words) > 0
    codelike = numbered | (words.lengths <= _SHORT_WORD)
    runs_on = codelike & np.roll(codelike, -1) & (spelling.breaks[words.ends] < TITLE)
    runs_on &= numbered | np.roll(numbered, -1)
    last = np.arange(len(numbered)) + runs_on
    starts = spelling.cut(PIECE).starts
    word = spelling.word_of[starts]
    starts, word = starts[(numbered | runs_on)[word]], word[(numbered | runs_on)[word]]
    lengths = np.minimum(words.ends[last[word]] - starts, LONGEST_CODE)
    owners, steps = counted(lengths - _SHORTEST_CODE + 1)
    spans = Spans(starts[owners], starts[owners] + _SHORTEST_CODE + steps)
    digits = spelling.digits_in(spans)
    # A code does not end inside a number, nor inside the word that it ran on into.
    ends_well = (spelling.breaks[spans.ends] > 0) | (
        (spans.ends < words.ends[word[owners]]) & ~spelling.is_digit[spans.ends - 1]
    )
    return spans.take((digits > 0) & ends_well)


def _grams(spelling: Spelling) -> Spans:
    """Runs of characters inside a word; a shorter word counts whole."""
    words = spelling.words
    owners, steps = counted(np.maximum(words.lengths - _GRAM + 1, 1))
    starts = words.starts[owners] + steps
    return Spans(starts, np.minimum(starts + _GRAM, words.ends[owners]))


def kind_features(spelling: Spelling) -> HashedFeatures:
    """Atoms, and their runs of four with the edges marked, so that "speacker" is still close to "speaker"."""
    atoms = spelling.atoms
    owners, steps = counted(atoms.lengths + 3 - _GRAM)
    starts, firsts, ends = atoms.starts[owners] + steps - 1, atoms.starts[owners], atoms.ends[owners]
    edges = (starts < firsts) + 2 * (starts + _GRAM > ends)
    hashes = spelling.hashes(Spans(np.maximum(starts, firsts), np.minimum(starts + _GRAM, ends)))
    joins = _joins(spelling)
    joins = joins.take(spelling.is_unspaced[joins.starts] & spelling.is_unspaced[joins.ends - 1])
    keys = [atom_keys(spelling), keys_of(mixed(hashes + edges.astype(np.uint64)), GRAMS)]
    keys.append(keys_of(spelling.hashes(joins), WORDS))
    rows = spelling.rows[np.concatenate([atoms.starts, firsts, joins.starts])]
    return HashedFeatures(rows, np.concatenate(keys), spelling.count)

"""Many titles as one array of their letters and digits, in which any stretch can be hashed at once.

Titles are cut three ways. A *word* ends at a space ("kca-ip200"), a *piece* also at a hyphen, point or slash
("kca", "ip200"), and an *atom* also where letters meet digits ("kca", "ip", "200").
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import regex

from prodsim_core.features.text import normalise

LONGEST_TITLE = 300
TITLES_AT_ONCE = 4_000

# What comes before a character.
NOTHING, ATOM, PIECE, WORD, TITLE = range(5)

_SPACE, _GLUE, _LETTER, _DIGIT, _UNSPACED, _SYMBOL = range(6)
_KINDS = (
    (_DIGIT, regex.compile(r"\p{Nd}")),
    (_UNSPACED, regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")),
    (_LETTER, regex.compile(r"[\p{L}\p{M}\p{N}]")),
    (_SYMBOL, regex.compile(r"\p{Extended_Pictographic}")),
    (_GLUE, regex.compile(r"[-‐‑./_\u200c\u200d]")),
)
# Accents, and the optional vowel marks of Hebrew and Arabic.
_ACCENTS = regex.compile(r"[\u0300-\u036f\u0591-\u05bd\u064b-\u0652]")
# A plus that ends a word names another product ("Galaxy S8+"), and shops also spell it out.
_PLUS = regex.compile(r"(?<=\w)\+(?!\w)")
_BASE = 0x9E3779B97F4A7C15
_MIXER = np.uint64(0xBF58476D1CE4E5B9)


@dataclass(frozen=True)
class Spans:
    starts: np.ndarray
    ends: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return self.ends - self.starts

    def take(self, which: np.ndarray) -> "Spans":
        return Spans(self.starts[which], self.ends[which])


def counted(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(owner, 0..count-1) for each count: the loop `for owner: for step in range(count)` as arrays."""
    counts = np.maximum(counts, 0)
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def mixed(values: np.ndarray, salt: int = 0) -> np.ndarray:
    """Spreads differences between 64-bit numbers over all their bits."""
    values = values + np.uint64(salt * _BASE % 2**64)
    values = (values ^ values >> np.uint64(29)) * _MIXER
    return values ^ values >> np.uint64(32)


@cache
def _kind(code: int) -> int:
    return next((kind for kind, pattern in _KINDS if pattern.match(chr(code))), _SPACE)


def _folded(title: str) -> str:
    text = normalise(title[:LONGEST_TITLE])
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))
    return _PLUS.sub(" plus ", text) if "+" in text else text


class Spelling:
    def __init__(self, titles: Sequence[str]) -> None:
        texts = [_folded(title) for title in titles]
        codes = np.frombuffer(" ".join(["", *texts]).encode("utf-32-le", "replace"), dtype=np.uint32)
        rows = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) + 1 for text in texts])
        kind_of = np.zeros(int(codes.max(initial=0)) + 1, dtype=np.int8)
        kind_of[codes] = 1
        used = np.flatnonzero(kind_of)
        kind_of[used] = [_kind(code) for code in used.tolist()]
        kinds = kind_of[codes]
        kept = np.flatnonzero(kinds >= _LETTER)

        self.count = len(texts)
        self.codes, self.rows = codes[kept], rows[kept]
        self.is_digit, self.is_unspaced = kinds[kept] == _DIGIT, kinds[kept] == _UNSPACED
        self.offsets = np.searchsorted(self.rows, np.arange(self.count + 1))
        """Title i is `codes[offsets[i]:offsets[i + 1]]`."""
        own, previous = kinds[kept], kinds[kept - 1]
        breaks = np.where(own != previous, ATOM, NOTHING).astype(np.int8)
        breaks[previous == _GLUE] = PIECE
        apart = (own == _SYMBOL) | (previous == _SYMBOL) | (self.is_unspaced != (previous == _UNSPACED))
        breaks[apart | (np.diff(np.cumsum(kinds == _SPACE)[kept], prepend=0) > 0)] = WORD
        # Without spaces to go by, each character is an atom.
        breaks[self.is_unspaced & (breaks == NOTHING)] = ATOM
        self.breaks = np.append(breaks, np.int8(TITLE))
        self.breaks[self.offsets] = TITLE

    def cut(self, at: int) -> Spans:
        edges = np.flatnonzero(self.breaks >= at)
        return Spans(edges[:-1], edges[1:])

    @cached_property
    def atoms(self) -> Spans:
        return self.cut(ATOM)

    @cached_property
    def words(self) -> Spans:
        return self.cut(WORD)

    @cached_property
    def word_of(self) -> np.ndarray:
        """For each character, its place in `words`."""
        return np.cumsum(self.breaks[:-1] >= WORD) - 1

    def digits_in(self, spans: Spans) -> np.ndarray:
        return self._digits_before[spans.ends] - self._digits_before[spans.starts]

    def hashes(self, spans: Spans, salt: int = 0) -> np.ndarray:
        """Equal for equal characters, wherever they stand and however they are spaced."""
        sums, inverse_powers = self._polynomial
        return mixed((sums[spans.ends] - sums[spans.starts]) * inverse_powers[spans.starts], salt)

    def title_hashes(self) -> np.ndarray:
        """Equal for titles with the same atoms in the same order."""
        whole = Spans(self.offsets[:-1], self.offsets[1:])
        # Spacing counts only between digits: "2.5 kg" is "2,5kg", but not "25 kg".
        parted = self.is_digit & np.roll(self.is_digit, 1) & np.isin(self.breaks[:-1], (PIECE, WORD))
        places = np.where(parted, np.arange(len(parted)) - self.offsets[self.rows], 0)
        return mixed(self.hashes(whole) + np.bincount(self.rows, places**2, self.count).astype(np.uint64))

    @cached_property
    def _digits_before(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(self.is_digit)])

    @cached_property
    def _polynomial(self) -> tuple[np.ndarray, np.ndarray]:
        """Running sums of code × base^place modulo 2^64, and what moves a stretch back to place 0."""
        size = len(self.codes) + 1
        powers = np.cumprod(np.full(size - 1, _BASE, dtype=np.uint64))
        sums = np.zeros(size, dtype=np.uint64)
        np.cumsum(mixed(self.codes.astype(np.uint64), 1) * powers, out=sums[1:])
        return sums, np.cumprod(np.full(size, pow(_BASE, -1, 2**64), dtype=np.uint64))


def spelt(titles: Sequence[str]) -> Iterator[Spelling]:
    """In batches whose arrays stay in the processor's cache."""
    for start in range(0, len(titles), TITLES_AT_ONCE):
        yield Spelling(titles[start : start + TITLES_AT_ONCE])

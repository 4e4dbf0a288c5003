"""Texts as one row of terms, in which a listed phrase such as "fl oz" is one term.

The rules that read amounts and traits look at a term's neighbours, for all texts at once.
"""

from functools import cached_property
from typing import Any

import numpy as np

from prodsim_core.features.language import UNIT_NUMBERS, Lists
from prodsim_core.features.statements import statements, value_of
from prodsim_core.features.tokeniser import Spelt, Token, is_unspaced

_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_MARGIN = 4
_LONGEST_NUMBER = 15


class Phrasebook:
    def __init__(self, lists: Lists) -> None:
        self.lists = lists
        self._phrases = sorted({phrase for entries in lists.values() for phrase in entries})
        self._meanings: dict[str, np.ndarray] = {}
        numbers: dict[int, int] = {}
        for number, phrase in enumerate(self._phrases, start=1):
            key = 0
            for word in phrase.split(" "):
                key = (key * int(_FACTOR) + value_of(word)) % 2**64
                numbers.setdefault(key, 0)
            numbers[key] = number
        self._keys = np.array(sorted(numbers), dtype=np.uint64)
        self._numbers = np.array([numbers[key] for key in sorted(numbers)], dtype=np.int16)

    def meanings(self, role: str) -> np.ndarray:
        """By a phrase's number; 0 where it does not have the role. A unit's is its place in `UNITS`, from 1."""
        if role not in self._meanings:
            listed = self.lists.get(role, {})
            values = (self._value(role, listed[each]) if each in listed else 0 for each in self._phrases)
            self._meanings[role] = np.array([0, *values], dtype=np.int64)
        return self._meanings[role]

    @staticmethod
    def _value(role: str, meaning: str) -> int:
        if role == "unit":
            return UNIT_NUMBERS[meaning]
        return int(meaning or 1) if meaning.isdigit() or not meaning else value_of(meaning)

    def find(self, hashes: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The longest phrase that begins at each token, or 0, and its length."""
        phrases, lengths = np.zeros(len(codes), dtype=np.int16), np.ones(len(codes), dtype=np.int8)
        at = np.flatnonzero(self._look_up(hashes)[0][codes])
        keys, length = hashes[codes[at]], 1
        while len(at):
            begun, numbers = self._look_up(keys)
            phrases[at[numbers > 0]], lengths[at[numbers > 0]] = numbers[numbers > 0], length
            at = at[begun]
            keys, length = keys[begun] * _FACTOR + hashes[codes[at + length]], length + 1
        return phrases, lengths

    def _look_up(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = np.searchsorted(self._keys, keys) % len(self._keys)
        begun = self._keys[places] == keys
        return begun, self._numbers[places] * begun


class Terms:
    """Arrays with one entry a term. A blank term stands before and after each text."""

    def __init__(self, spelt: Spelt, lexicon: Phrasebook) -> None:
        self.spelt, self._lexicon = spelt, lexicon
        self._roles: dict[str, np.ndarray] = {}
        blanks = np.append(spelt.offsets, [spelt.offsets[-1]] * _MARGIN)
        codes = np.insert(spelt.codes, blanks, -1)
        marks = np.insert(spelt.marks, blanks, 0)
        self._hashes = np.array([*map(value_of, spelt.texts), 0], dtype=np.uint64)
        values = np.array([*map(_value, spelt.texts), np.nan])[codes]
        phrases, lengths = lexicon.find(self._hashes, codes)

        # "1-1/2" and "2 1/4" are one number.
        fraction = np.array(["/" in text for text in (*spelt.texts, "")])[codes]
        mixed = np.flatnonzero(fraction[1:] & (values[:-1] >= 1) & np.isin(marks[1:], (0, ord("-"))))
        values[mixed] += values[mixed + 1]
        lengths[mixed] = 2
        values[phrases > 0] = np.nan
        ends = np.arange(len(codes)) + lengths
        kept = np.flatnonzero(np.append(0, np.maximum.accumulate(ends)[:-1]) <= np.arange(len(codes)))

        self.code, self.mark, self.value, self.phrase = codes[kept], marks[kept], values[kept], phrases[kept]
        self.blank = self.code < 0
        passed = np.cumsum(self.blank)
        self.row = passed - 1
        self.first = kept - passed
        """The place of its first token in `spelt.codes`."""
        self.tokens = np.diff(kept, append=len(codes)) * ~self.blank
        self.is_number = ~np.isnan(self.value)
        self.is_word = self.of_token([text[:1].isalpha() for text in spelt.texts], bool)
        self.is_unspaced = self.of_token(list(map(is_unspaced, spelt.texts)), bool)
        self.glued = self.of_token([token.glued for token in spelt.distinct], bool)
        self.tight = self.glued & (self.mark == 0)
        """Nothing at all stands between it and the term before."""
        self.length = self.of_token(spelt.lengths, np.int32)

    def of_token(self, values: Any, dtype: Any) -> np.ndarray:
        """For each term, what `values` gives for its first token among `spelt.distinct`."""
        return np.append(np.asarray(values, dtype=dtype), np.zeros(1, dtype=dtype))[self.code]

    def each(self, at: np.ndarray, describe: Any, dtype: Any) -> np.ndarray:
        """What a function of a `Token` says of these terms, asked once for each distinct one."""
        codes, places = np.unique(self.code[at], return_inverse=True)
        tokens = (self.spelt.distinct[code] if code >= 0 else _BLANK for code in codes.tolist())
        return np.fromiter(map(describe, tokens), dtype=dtype, count=len(codes))[places]

    def hash(self, at: np.ndarray) -> np.ndarray:
        return self._hashes[self.code[at]].astype(np.int64)

    def means(self, role: str, at: np.ndarray) -> np.ndarray:
        return self._lexicon.meanings(role)[self.phrase[at]]

    def has(self, role: str, at: np.ndarray) -> np.ndarray:
        return self.means(role, at) != 0

    def where(self, role: str) -> np.ndarray:
        return self._listed[self.has(role, self._listed)]

    def marked(self, at: np.ndarray, marks: str) -> np.ndarray:
        """Whether one of these stands before each; a space stands for none."""
        table = np.zeros(128, dtype=bool)
        table[list(marks.replace(" ", "\0").encode())] = True
        return table[self.mark[at]]

    def stated(
        self, at: np.ndarray, first: np.ndarray | None = None, last: np.ndarray | None = None, **fields: Any
    ) -> np.ndarray:
        """A statement for each of these terms, which the terms from `first` to `last` name."""
        first, last = (at if end is None else end for end in (first, last))
        names = {"first": self.first[first], "last": self.first[last] + self.tokens[last] - 1}
        return statements(len(at), row=self.row[at], place=at, **names, **fields)

    @cached_property
    def _listed(self) -> np.ndarray:
        return np.flatnonzero(self.phrase)


_BLANK = Token("", "", False, "")


def _value(text: str) -> float:
    if not "0" <= text[:1] <= "9" or len(text) > _LONGEST_NUMBER:
        return np.nan
    above, _, below = text.partition("/")
    return float(above) / float(below or 1) if above.replace(".", "", 1).isdecimal() else np.nan

"""A text's tokens: words, numbers and a few signs, each in one spelling."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import regex

from prodsim_core.features.text import UNSPACED
from prodsim_core.features.tokens import Tokens
from prodsim_core.vectors.postings import spans

LONGEST_TEXT = 300
_LETTER = rf"[[\p{{L}}\u3380-\u33df]--[{UNSPACED}]]"
_TOKEN = regex.compile(
    rf"(?P<word>{_LETTER}[{_LETTER}\p{{M}}\u200c]*(?:['’´`][sS](?!\p{{L}}))?)"
    r"|(?P<fraction>(?<![\d/])(?:1/[2348]|2/3|3/4|[357]/8|(?:[13579]|1[135])/(?:16|32|64))(?![.,/]?\d)|\p{No})"
    r"|(?P<number>\d+(?:[.,٫]\d+)?(?![.,]?\d)|\d{1,3}(?:[.,]\d{3})+(?:[.,]\d\d?)?(?!\d)|\d+|(?<![\w.])\.\d+)"
    rf"|(?P<sign>(?<=[\d\p{{No}}]\\?)(?:''|[\"'”″](?!\p{{L}}{{2}}|s))|%|×|(?<=\w)\*(?=\d)|(?<=\w)(?:\+\+?|#)(?![\w+]))"
    rf"|(?=[{UNSPACED}\p{{Extended_Pictographic}}])(?![™®©])\X",
    regex.V1,
)
_UNSPACED_LETTER = regex.compile(f"[{UNSPACED}]")
_SIGNS = {"''": '"', "”": '"', "″": '"', "×": "x", "*": "x"}
# Accents (but й is a letter), the vowel marks of Hebrew and Arabic, and apostrophes.
_DROPPED = re.compile(
    "(?<!и)\u0306|[\u0300-\u0305\u0307-\u036f\u0591-\u05bd\u064b-\u0655\u0640\u200c\ufe0f'’´`]"
)
# Letters that writers swap freely.
_PLAIN = str.maketrans("łıøđ⁄٫ٱىیةک", "liod/.اييهك") | {kana: kana + 0x60 for kana in range(0x3041, 0x3097)}
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_MARKS = {"–": "-", "−": "-", "‐": "-"} | {mark: mark for mark in "-+/.&"} | dict.fromkeys("'’´`™®©\\", "")
# With a space after it, a sign belongs to no number.
_SPACED_MARKS = {"-": ",", "+": "&"}


class Token(NamedTuple):
    text: str
    written: str
    glued: bool
    """No space stands between it and the token before."""
    mark: str
    """The punctuation before it: one of - + / . & or a comma for any other; "" for none."""


def fold(text: str) -> str:
    """Lower case, without accents and apostrophes."""
    if text.isascii():
        return text.lower().replace("'", "").replace("`", "")
    parted = _DROPPED.sub("", unicodedata.normalize("NFKD", text.casefold()).lower())
    return unicodedata.normalize("NFC", parted).translate(_PLAIN)


def _number(written: str, decimal: str) -> str:
    """`decimal` settles "1.500"; any other number can be read in one way only."""
    if not written.isascii():
        written = "".join(str(unicodedata.decimal(digit, digit)) for digit in fold(written))
    if written.isdigit():
        return written
    *groups, last = re.split("[.,]", written)
    mark = written[-len(last) - 1]
    if len(last) == 3 and (written.count(mark) > 1 or (mark != decimal and _GROUPED.fullmatch(written))):
        return "".join(groups) + last
    return f"{''.join(groups).lstrip('0') or 0}.{last.rstrip('0')}".rstrip(".")


def _run_tokens(run: str, decimal: str, paired: bool) -> tuple[Token, ...]:
    """Of a text without spaces. Punctuation at its end is a last token without text."""
    return _split_run(run, decimal, paired and not run.isascii())


@lru_cache(maxsize=200_000)
def _split_run(run: str, decimal: str, paired: bool) -> tuple[Token, ...]:
    if run.isalpha() and run.isascii():
        return (Token(run.lower(), run, False, ""),)
    tokens: list[Token] = []
    end = 0
    for found in _TOKEN.finditer(run):
        written, kind = found[0], found.lastgroup
        if kind == "number":
            text = _number(written, decimal)
        else:
            text = _SIGNS.get(written, written) if kind == "sign" else fold(written).replace(" ", "")
        if text:
            tokens.append(Token(text, written, bool(tokens), _mark(run[end : found.start()])))
            end = found.end()
    tokens = _in_pairs(tokens) if paired else tokens
    if mark := _mark(run[end:]):
        tokens.append(Token("", "", False, _SPACED_MARKS.get(mark, mark)))
    return tuple(tokens)


def _in_pairs(tokens: list[Token]) -> list[Token]:
    """Neighbouring characters of a script without spaces, as overlapping pairs."""
    linked = [
        not other.mark and is_unspaced(one.text) and is_unspaced(other.text)
        for one, other in pairwise(tokens)
    ]
    return [
        token._replace(text=token.text + tokens[place + 1].text) if opens else token
        for place, (token, closes, opens) in enumerate(
            zip(tokens, [False, *linked], [*linked, False], strict=False)
        )
        if opens or not closes
    ]


def is_unspaced(text: str) -> bool:
    return text >= "\u0e00" and bool(_UNSPACED_LETTER.match(text))


def _mark(between: str) -> str:
    return _MARKS.get(between[-1], ",") if between else ""


def tokens_of(text: str, decimal: str = ".", paired: bool = False) -> list[Token]:
    """A script without spaces gives a token for each character, or if `paired` for each two."""
    runs = text[:LONGEST_TEXT].split()
    return [token for run in runs for token in _run_tokens(run, decimal, paired) if token.text]


def phrase_of(text: str) -> str:
    """The tokens with a space between each two."""
    return " ".join(token.text for token in tokens_of(text))


@dataclass(frozen=True)
class Spelt:
    """The tokens of many texts. Text i has `distinct[codes[offsets[i] : offsets[i + 1]]]`."""

    distinct: list[Token]
    codes: np.ndarray
    offsets: np.ndarray
    marks: np.ndarray
    """For each of `codes`, the code point of `Token.mark`, which may come from before a space; 0 for none."""

    @classmethod
    def of(cls, texts: pd.Series | Iterable[str], decimal: str = ".", paired: bool = False) -> Self:
        tokens = Tokens.by_runs(texts, lambda run: _run_tokens(run, decimal, paired), LONGEST_TEXT)
        distinct: list[Token] = tokens.distinct  # type: ignore[assignment]
        codes, offsets = tokens.codes, tokens.offsets
        real = np.array([bool(token.text) for token in distinct], dtype=bool)[codes]
        marks = np.array([ord(token.mark or "\0") for token in distinct], dtype=np.uint8)[codes]
        carried = np.append(np.uint8(0), np.where(real, 0, marks))
        carried[offsets] = 0
        marks = np.where(marks == 0, carried[:-1], marks)
        return cls(distinct, codes[real], np.append(0, np.cumsum(real))[offsets], marks[real])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def texts(self) -> list[str]:
        """Of `distinct`."""
        return [token.text for token in self.distinct]

    @cached_property
    def lengths(self) -> np.ndarray:
        """Of `texts`."""
        return np.fromiter(map(len, self.texts), dtype=np.int32, count=len(self.texts))

    def letters(self, codes: np.ndarray) -> np.ndarray:
        """The code points of these tokens, one after the other."""
        points = np.frombuffer("".join(self.texts).encode("utf-32-le"), dtype=np.int32)
        return points[spans((np.cumsum(self.lengths) - self.lengths)[codes], self.lengths[codes])]

    def words(self) -> Tokens:
        """Without how they were written."""
        numbers, texts = pd.factorize(np.array(self.texts, dtype=object))
        return Tokens(texts.tolist(), numbers[self.codes].astype(np.int32), self.offsets.astype(np.int32))

    def written(self, first: int, last: int) -> str:
        """The tokens at these places of `codes` and between them, as their text has them."""
        text = ""
        for code, mark in zip(self.codes[first : last + 1], self.marks[first : last + 1], strict=True):
            token = self.distinct[code]
            if token.glued:
                text += token.mark * bool(text) + token.written
            else:
                text += f"{'.' * (chr(mark) == '.' and bool(text))} {token.mark * (token.mark in '+-')}{token.written}"
        return text.lstrip()

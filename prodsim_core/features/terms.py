"""The terms by which a shopper's words meet a listing's: stems, numbers, and one spelling for each unit."""

import re
import threading
from functools import lru_cache

from Stemmer import Stemmer

from prodsim_core.features.text import words
from prodsim_core.features.word_lists import entries, fold, word_list

UNIT = "~"
"""Begins the term of a unit."""
_UNITS = {
    spelling: f"{UNIT}{measure}{size}"
    for measure, units in word_list("units")["units"].items()
    for size, spellings in units
    for spelling in entries(spellings)
}
_PIECE = re.compile(r"\d+/\d+|\d*\.\d+|\d+(?:,\d+)?|(?<=\d)(?:''|[\"'”])|[^\s!-@\[-`{-~]+")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_TIMES = ("x", "by")
# Letters that writers of Arabic, Persian and Japanese swap freely, their digits, and marks that they may leave out.
_VARIANTS = str.maketrans("أإآٱىیئةکؤ٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹", "اااايييهكو" + 2 * "0123456789", "\u0640\u200c")
_VARIANTS |= dict.fromkeys([*range(0x064B, 0x0656), *range(0x0591, 0x05BE)])
_VARIANTS |= {hiragana: hiragana + 0x60 for hiragana in range(0x3041, 0x3097)}
_STEMMER, _STEMMING = Stemmer("english", 0), threading.Lock()


def spellings(text: str) -> list[str]:
    """A text's words as written, but folded, with letters apart from numbers: "4x8" and "4' x 8'" both have 4 and 8."""
    found: list[str] = []
    after_amount = False
    for run in text.split():
        for piece in _pieces(run):
            if after_amount and piece in _TIMES:
                continue
            is_unit = after_amount and piece in _UNITS and found[-1][0] != UNIT
            found.append(_UNITS[piece] if is_unit else piece)
            after_amount = is_unit or piece[0].isdigit()
    return found


@lru_cache(maxsize=300_000)
def _pieces(run: str) -> tuple[str, ...]:
    found: list[str] = []
    for piece in _PIECE.findall(fold(run if run.isascii() else run.translate(_VARIANTS))):
        if _THOUSANDS.fullmatch(piece):
            found.append(piece.replace(",", ""))
        elif piece[-1].isdigit() and piece.isascii():
            number = piece.replace(",", ".")
            found.append(f"{float(number):g}" if "." in number and len(number) < 8 else number)
        else:
            found += [piece] if piece.isascii() or piece == "”" else words(piece)
    return tuple(found)


@lru_cache(maxsize=100_000)
def term_of(spelling: str) -> str:
    if not spelling.isascii():
        return spelling.removeprefix("ال") if len(spelling) > 4 else spelling
    with _STEMMING:
        return str(_STEMMER.stemWord(spelling)) if spelling.isalpha() else spelling

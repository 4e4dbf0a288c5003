"""Attributes that words state: colour, size, audience, generation, year, strength and edition."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd

from prodsim_core.features.word_lists import any_of, entries, fold, word_list

_WORDS = word_list("words")
MEANINGS = {
    word: (trait, value)
    for trait in ("colour", "audience", "size", "edition", "generation")
    for value, words in _WORDS[trait].items()
    for word in entries(words)
}
"""A folded word -> the trait and the value that it states."""

_AUDIENCE_WORDS = {word for word, (trait, _) in MEANINGS.items() if trait == "audience"}
_MARKERS = {name: any_of(entries(words)) for name, words in _WORDS["markers"].items()}
_HEADERS = {header: trait for trait, headers in _WORDS["headers"].items() for header in entries(headers)}
_WORD = re.compile(r"[^\W_]+|(?<=[a-z0-9])(?:\+\+?|#)(?![\w+])")
_UNSPACED = re.compile(any_of(word for word in MEANINGS if word >= "\u3000"))
_IDIOM = re.compile(rf"\b(?:{_MARKERS['idioms']})\b".replace("\\ ", "[ /-]"))
_EXTRA = re.compile(r"\b(?:extra|(x+))[ -](?=large|small)")
_NUMBERED = re.compile(
    rf"\b(?:(?:{_MARKERS['size']})[ .:]{{1,2}}(?P<size>\d{{1,2}}(?:[.,]5)?|[sml])(?![\w\"]|[.,]\d| ?(?:[cm]m|x|in)\b)"
    rf"|(?:{_MARKERS['generation']})[ .]{{0,2}}(?P<generation>\d{{1,2}})(?!\w|[.,][1-9])"
    rf"|(?P<generation_first>\d{{1,2}})(?:st|nd|rd|th|\.|e|a)[ -](?:{_MARKERS['generation']})\b"
    r"|(?<![.,/-])(?P<year>199\d|20[0-3]\d)(?![\w.,-]| ?(?:mah|ml|g|w|x|mhz|rpm|mm|gb)\b))"
    r"|(?<![^ (])(?P<strength>[+-]\d{1,2}(?:[.,]\d\d?)?)(?![^ ),d])"
    r"|(?:[,/(-] ?|(?<=[^\W\d]{3}) )(?<!\w-)(?P<size_last>[sml])\)?$"
)
_MAY_BE_NUMBERED = re.compile(r"\d|\b[sml]\b")
_AUDIENCE_BITS = {"men": 1, "women": 2, "boys": 4, "girls": 8}
_AUDIENCES = {"kids": {"boys", "girls"}, "unisex": {"men", "women"}}


def traits_in_text(folded: str) -> dict[str, set[str]]:
    """Those in a text from `fold`. An edition comes with the word before it, as in "s21 plus"."""
    traits: dict[str, set[str]] = {}
    if "large" in folded or "small" in folded:
        folded = _EXTRA.sub(lambda found: found[1] or "x", folded)
    words = trait_words(folded)
    for place, word in enumerate(words):
        if word in MEANINGS:
            trait, value = MEANINGS[word]
            if trait != "edition" or place:
                traits.setdefault(trait, set()).add(
                    f"{words[place - 1]} {value}" if trait == "edition" else value
                )
    if traits and _IDIOM.search(folded):
        return traits_in_text(_IDIOM.sub(" ", folded))
    for found in _NUMBERED.finditer(folded) if _MAY_BE_NUMBERED.search(folded) else ():
        name = str(found.lastgroup)
        traits.setdefault(name.partition("_")[0], set()).add(_plain(found[name]))
    if "navy blue" in folded:
        traits.get("colour", set()).discard("blue")
    if "audience" in traits:
        traits["audience"] = _audience(traits["audience"])
    return traits


def trait_words(folded: str) -> list[str]:
    return _WORD.findall(folded) + ([] if folded.isascii() else _UNSPACED.findall(folded))


@lru_cache(maxsize=20_000)
def traits_in_cell(trait: str, folded: str) -> set[str]:
    """The values in a colour, size or audience column's cell. An unknown colour or size stands for itself."""
    known = traits_in_text(folded).get(trait, set())
    return known if known or trait == "audience" or not _WORD.search(folded) else {_plain(folded)}


def column_trait(header: str) -> str:
    """The trait that a column of this name states, or ""."""
    return _HEADERS.get("".join(_WORD.findall(fold(header))), "")


def audience_of(text: str) -> frozenset[str]:
    """Whom a title, category or cell is for: some of men, women, boys and girls, or nobody in particular."""
    folded = fold(text)
    stated = not _AUDIENCE_WORDS.isdisjoint(trait_words(folded))
    return frozenset(traits_in_text(folded).get("audience", ()) if stated else ())


def audience_bits(products: pd.DataFrame) -> np.ndarray:
    """A bit for each of `audience_of`, by an audience column, or else the title, or else the category."""
    stating = [name for name in products.columns if column_trait(name) == "audience"]
    bits = np.zeros(len(products), dtype=np.uint8)
    for name in (*stating, "title", "category"):
        silent = np.flatnonzero(bits == 0)
        codes, texts = pd.factorize(products[name].take(silent).astype("str").fillna(""))
        stated = [sum(_AUDIENCE_BITS[value] for value in audience_of(text)) for text in texts.tolist()]
        bits[silent] = np.array(stated, dtype=np.uint8)[codes]
    return bits


def _audience(stated: set[str]) -> set[str]:
    if "kids" in stated:  # "Kids unisex" and "anak pria" are for children.
        return stated & _AUDIENCES["kids"] or set(_AUDIENCES["kids"])
    return set().union(*(_AUDIENCES.get(value, {value}) for value in stated))


def _plain(value: str) -> str:
    """ "+2,50" is "+2.5", "9.0" is "9", and "m" is "M"."""
    value = value.replace(",", ".").upper()
    return value.rstrip("0").rstrip(".") if re.fullmatch(r"[+-]?\d+\.\d+", value) else value

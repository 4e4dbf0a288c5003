"""The words of a title, in any script."""

import re
import unicodedata

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
_TOKEN = regex.compile(
    rf"{_LETTER}(?:{_LETTER}|\p{{M}}|(?<=\d)[.,](?=\d))*|[{UNSPACED}]+|\p{{Extended_Pictographic}}", regex.V1
)
_ASCII_TOKEN = re.compile(r"[a-z0-9]+(?:(?<=\d)[.,]\d[a-z0-9]*)*")
_UNSPACED_RUN = regex.compile(rf"[{UNSPACED}]")
_GRAPHEME = regex.compile(r"\X")
# Trade marks would be glued to their word by NFKC ("Lego™" -> "legotm"); apostrophes join ("men's" -> "mens").
_DROPPED = regex.compile(r"[™®©'’\u0640\ufe0f]")


def normalise(text: str) -> str:
    """Lower case, with one spelling for full-width and composed characters."""
    if text.isascii():
        return text.lower().replace("'", "")
    return unicodedata.normalize("NFKC", _DROPPED.sub("", text)).casefold()


def words(text: str) -> list[str]:
    """Words and emoji, keeping the point in "2.0". Scripts without spaces give overlapping character pairs."""
    text = normalise(text)
    if text.isascii():
        return _ASCII_TOKEN.findall(text)
    found: list[str] = []
    for token in _TOKEN.findall(text):
        characters = _GRAPHEME.findall(token) if _UNSPACED_RUN.match(token) else ()
        if len(characters) > 2:
            found.extend(map(str.__add__, characters, characters[1:]))
        else:
            found.append(token)
    return found


def title_key(title: str) -> str:
    """Equal for titles that differ only in case, spacing or punctuation: relistings share a key."""
    return " ".join(words(title)) or title

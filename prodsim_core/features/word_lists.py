"""The word lists in assets/matching, and the spelling in which texts are compared with them."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any

from prodsim_core.runtime.resources import ASSETS

_ACCENTS = re.compile("[\u0300-\u036f™®©’]")
_PLAIN = str.maketrans({"ł": "l", "ı": "i", "ø": "o", "⁄": "/", "×": "x", "−": "-", "–": "-", "“": "”"})
_FRACTION = re.compile("(?<=\\d)(?=[¼½¾⅛⅜⅝⅞])")


@cache
def word_list(name: str) -> dict[str, Any]:
    return tomllib.loads((ASSETS / "matching" / f"{name}.toml").read_text(encoding="utf-8"))


def fold(text: str) -> str:
    """Lower case without accents. Signs and marks stay, because "S21+" is not "S21"."""
    text = text.replace("\\", "").replace("'s", "s").replace("'S", "s")
    if text.isascii():
        return text.lower()
    parted = unicodedata.normalize("NFKD", _FRACTION.sub(" ", _ACCENTS.sub("", text)).casefold())
    return unicodedata.normalize("NFC", _ACCENTS.sub("", parted)).translate(_PLAIN)


def entries(text: str) -> list[str]:
    """The entries of one list, in which an underscore stands for a space."""
    return [fold(entry).replace("_", " ") for entry in text.split()]


def any_of(spellings: Iterable[str]) -> str:
    """A pattern that tries the longest spelling first."""
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))

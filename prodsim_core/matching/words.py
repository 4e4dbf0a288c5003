"""A title as the matcher splits it, and how often the catalog uses each word."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from prodsim_core.features.attributes import LONGEST_TITLE
from prodsim_core.features.model_numbers import model_numbers, stated_model
from prodsim_core.features.text import words
from prodsim_core.features.traits import MEANINGS
from prodsim_core.features.word_lists import fold

_WORD = re.compile(r"\d+(?:[.,]\d\d?(?!\d))?|[^\W\d_]+|(?<=[a-z0-9])(?:\+\+?|#)(?![\w+])")
_NOT_PLAIN = re.compile(r"[\W_]+")
_FIRST_UNSPACED = "\u0e00"


def split_words(folded: str) -> list[str]:
    return [word for run in folded.split() for word in words_of_run(run)]


@lru_cache(maxsize=300_000)
def words_of_run(run: str) -> tuple[str, ...]:
    """Letters and numbers apart, and one word for "schwarz" and "black". A run is what stands between spaces."""
    found = _WORD.findall(run)
    if not run.isascii():
        found = [part for word in found for part in (words(word) if word >= _FIRST_UNSPACED else [word])]
    return tuple(MEANINGS[word][1].lower() if word in MEANINGS else _plain_number(word) for word in found)


def _plain_number(word: str) -> str:
    return word.replace(",", ".").rstrip("0").rstrip(".") if "." in word or "," in word else word


def joined(folded: str) -> str:
    """Without spaces and punctuation, so that "kx-tg 43" is found in "kxtg43b"."""
    return _NOT_PLAIN.sub("", folded)


@dataclass(frozen=True)
class WordCounts:
    titles: int
    holding: Counter[str]
    """How many titles hold a word or a model number."""
    opening: Counter[str]
    """How many begin with it, as they do with a brand."""
    repeats: Counter[str]
    """How many have just this joined title."""

    @classmethod
    def of(cls, titles: Iterable[str], models: Iterable[str]) -> "WordCounts":
        holding, opening, repeats = Counter[str](), Counter[str](), Counter[str]()
        for title, model in zip(titles, models, strict=True):
            folded = fold(title[:LONGEST_TITLE])
            found = split_words(folded)
            holding.update({*found, *model_numbers(folded), stated_model(fold(model))})
            opening.update(found[:1])
            repeats[joined(folded)] += 1
        return cls(repeats.total(), holding, opening, repeats)

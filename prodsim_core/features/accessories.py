"""Telling a thing from what goes with it: a phone's case has nearly the phone's title."""

import re
from functools import lru_cache

from prodsim_core.features.word_lists import any_of, entries, fold, word_list

_MARKERS = word_list("words")["markers"]
ACCESSORY_WORDS, BUNDLING_WORDS = entries(_MARKERS["accessory"]), entries(_MARKERS["bundled"])
_SPACED, _UNSPACED = (
    [word for word in ACCESSORY_WORDS if (word < "\u3000") == spaced] for spaced in (True, False)
)
_ACCESSORY = re.compile(rf"\b(?:{any_of(_SPACED)})\b|{any_of(_UNSPACED)}")
_BUNDLED = re.compile(rf" (?:{any_of(BUNDLING_WORDS)})[ .]")


@lru_cache(maxsize=100_000)
def is_accessory(title: str) -> bool:
    return bool(_ACCESSORY.search(_BUNDLED.split(fold(title), maxsplit=1)[0]))

"""Variants: one product in several sizes or colours."""

from functools import lru_cache

import numpy as np

from prodsim_core.features.quantities import quantities
from prodsim_core.features.reading import STARTS, VARYING, Reading
from prodsim_core.features.relistings import row_hashes
from prodsim_core.features.spelling import spans
from prodsim_core.features.text import words
from prodsim_core.features.traits import MEANINGS, traits_in_text
from prodsim_core.features.word_lists import entries, fold, word_list


def variant_hashes(reading: Reading) -> np.ndarray:
    """Equal for titles that have the same words, in any order, besides their colours, sizes and amounts."""
    letters = reading["letters"]
    starts = np.flatnonzero(letters.data & STARTS)
    lengths = np.diff(starts, append=letters.nnz)
    placed = letters.indices.astype(np.int64) << 16 | spans(np.zeros_like(starts), lengths)
    words = row_hashes(placed, np.append(starts, letters.nnz))
    offsets = np.searchsorted(starts, letters.indptr)
    named = row_hashes(words[kept := ~VARYING[letters.data[starts]]], np.append(0, np.cumsum(kept))[offsets])
    return np.where(named != 0, named, row_hashes(words, offsets))


_VARYING = {word for word, (trait, _) in MEANINGS.items() if trait in ("colour", "size")}
_VARYING |= {*entries(word_list("words")["markers"]["size"]), "light", "dark"}


@lru_cache(maxsize=200_000)
def variant_key(title: str) -> str:
    """The title without its colours, sizes and amounts."""
    folded = fold(title)
    sizes = {size.lower() for size in traits_in_text(folded).get("size", ())}
    for quantity in quantities(folded):
        folded = folded.replace(quantity.text, " ")
    return " ".join(sorted(set(words(folded)) - _VARYING - sizes)) or title

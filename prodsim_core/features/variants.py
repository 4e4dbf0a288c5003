"""Variants: one product in several sizes or colours."""

from functools import lru_cache

from prodsim_core.features.quantities import quantities
from prodsim_core.features.text import words
from prodsim_core.features.traits import MEANINGS, traits_in_text
from prodsim_core.features.word_lists import entries, fold, word_list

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

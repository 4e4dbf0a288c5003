"""Listings made ready to be compared: their attributes, and what is known of each word of their titles."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prodsim_core.features.attributes import Attributes, read_attributes
from prodsim_core.features.model_numbers import model_numbers
from prodsim_core.features.traits import MEANINGS
from prodsim_core.features.word_lists import entries, fold, word_list
from prodsim_core.matching.words import WordCounts, joined, split_words, words_of_run

MOST_WORDS, MOST_MODELS = 32, 4
ATTRIBUTES = (
    *word_list("units")["units"],
    *("colour", "size", "audience", "generation", "year", "strength", "edition"),
)
BITS = {name: 1 << place for place, name in enumerate(ATTRIBUTES)}
_TRAIT_OF = {value.lower(): BITS[trait] for trait, value in MEANINGS.values() if trait != "generation"}
_ASIDE = frozenset(entries(word_list("words")["markers"]["aside"]))
_NO_BRAND = frozenset(joined(name) for name in entries(word_list("words")["markers"]["no_brand"]))
_OPENS_ASIDE = re.compile(r"[(\[|]")
_PLAIN_UNITS = {"weight": "g", "volume": "ml", "pack": "pack"}
_NEVER = "\0"

WORD_FACTS = (
    "holding",
    "opening",
    "length",
    "place",
    "is number",
    "run holding",
    "aside",
    "in brand",
    "in own description",
    "attribute",
)


@dataclass(frozen=True, slots=True)
class Listing:
    attributes: Attributes
    words: list[str]
    facts: list[tuple[float, ...]]
    """`WORD_FACTS` for each word."""
    probes: list[tuple[str, str, str, str, str]]
    """To look for in another listing: each word, it with the next, its beginning, its end, and its model number."""
    places: dict[str, int]
    initials: str
    """Of the title's words, in which "wd" is found for "Western Digital"."""
    text: str
    """The joined title, brand and model."""
    title: str
    description: str
    """Joined, like `title`."""
    described: frozenset[str]
    models: dict[str, int]
    """The model numbers, each with the number of listings that hold it."""
    described_models: frozenset[str]
    repeats: int
    brand: str
    category: str
    price: float
    """Its logarithm, or NaN."""

    @property
    def name(self) -> set[str]:
        """The title's words but those that state an attribute."""
        return {word for word, facts in zip(self.words, self.facts, strict=True) if not facts[-1]}

    def holding(self, word: str) -> float:
        """How many titles have one of this title's words."""
        return self.facts[self.places[word]][0]

    def lacking_in(self, other: "Listing") -> list[str]:
        return [
            word
            for word in self.places
            if word not in other.places and (len(word) < 4 or word not in other.text)
        ]


def prepare(
    products: pd.DataFrame, columns: Mapping[str, str], counts: WordCounts, outside: bool
) -> list[Listing]:
    """A listing from `outside` is counted as if it were in the catalog."""
    prices = products["price"].where(products["price"] > 0).to_numpy(dtype=np.float64).tolist()
    rows = zip(
        read_attributes(products, columns), products["brand"].tolist(), products["category"].tolist(), prices,
        strict=True,
    )  # fmt: skip
    return [_listing(*row, counts, int(outside)) for row in rows]


def _listing(
    attributes: Attributes, brand: str, category: str, price: float, counts: WordCounts, unlisted: int
) -> Listing:
    brand_words = split_words(fold(brand))
    if (brand := "".join(brand_words)) in _NO_BRAND:
        brand, brand_words = "", []
    described = frozenset(split_words(attributes.description))
    plain, measured = _with_plain_amounts(attributes)
    words: list[str] = []
    facts: list[tuple[float, ...]] = []
    codes, aside = [], False
    for run in plain.split():
        aside = aside or (bool(words) and (run in _ASIDE or bool(_OPENS_ASIDE.match(run))))
        code = next(iter(model_numbers(run)), "") if not run.isalpha() else ""
        for word in words_of_run(run)[: MOST_WORDS - len(words)]:
            facts.append(
                (
                    max(counts.holding[word] + unlisted, 1),
                    counts.opening[word],
                    len(word),
                    len(words),
                    word[0].isdigit(),
                    max(counts.holding[code] + unlisted, 1) if code else 0,
                    aside,
                    word in brand_words,
                    word in described,
                    0 if code else measured.get(word) or _TRAIT_OF.get(word, 0),
                )
            )
            words.append(word)
            codes.append(code or _NEVER)
        aside = aside and run[-1] not in ")]"
    title = joined(plain)
    models = sorted(attributes.models, key=len, reverse=True)[:MOST_MODELS]
    return Listing(
        attributes,
        words,
        facts,
        [_probes(*each) for each in zip(words, [*words[1:], _NEVER], codes, strict=False)],
        {word: place for place, word in reversed(list(enumerate(words)))},
        "".join(word[0] for word in words),
        f"{title} {brand} {attributes.model}",
        title,
        joined(attributes.description),
        described,
        {code: max(counts.holding[code] + unlisted, 1) for code in (attributes.model, *models) if code},
        frozenset(model_numbers(attributes.description)),
        max(counts.repeats[joined(attributes.title)] + unlisted, 1),
        brand,
        category.casefold(),
        math.log(price) if price > 0 else math.nan,
    )


def _with_plain_amounts(attributes: Attributes) -> tuple[str, dict[str, int]]:
    """The title with "2x0,5 l" as "500 ml 2 pack" at its end, and the measure that each word of an amount states."""
    title, endings = attributes.title, {}
    measured: dict[str, int] = {}
    for measure, quantities in sorted(attributes.quantities.items()):
        for quantity in quantities:
            text = quantity.text
            if measure in _PLAIN_UNITS and quantity.unit.is_integer():
                title, text = title.replace(text, " "), f"{quantity.value:g} {_PLAIN_UNITS[measure]}"
                endings[text] = text != "1 pack"
            measured |= dict.fromkeys(split_words(text), BITS[measure])
    return " ".join([title, *(text for text, telling in endings.items() if telling)]), measured


def _probes(word: str, following: str, code: str) -> tuple[str, str, str, str, str]:
    long = len(word) > 4
    return word, word + following, word[:4] if long else _NEVER, word[-4:] if long else _NEVER, code

"""A seeded second-hand marketplace: items are drawn first, then a seller writes each one up and prices it."""

import random
import zlib
from dataclasses import dataclass
from typing import Any

from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.schema import as_products
from prodsim_core.demo.vocabulary import Brand, Condition, Kind, load_vocabulary

_RELISTED = 0.04
_MISCATEGORISED = 0.008
_MISPRICED = 0.006
_TYPO = 0.04
_UNBRANDED = 0.14
_UNBRANDED_PRICE_FACTOR = 0.6

Listing = dict[str, Any]


@dataclass(frozen=True)
class _Item:
    kind: Kind
    brand: Brand | None
    line: str
    model_number: str
    features: list[str]
    colour: str
    size: str
    condition: Condition


def generate_catalog(listings: int = 8000, seed: int = 0) -> Catalog:
    market = _Market(seed)
    rows: list[Listing] = []
    while len(rows) < listings:
        rows.append(market.relist(rows) if rows and market.chance(_RELISTED) else market.list_item())
    products = as_products({"id": f"m{100_001 + place}", **row} for place, row in enumerate(rows))
    return Catalog(
        products,
        name="Demo marketplace",
        columns={role: role for role in ("id", "title", "description", "brand", "category", "price")},
        rows_read=listings,
        notes=["These listings are generated. The brand names are real; the listings and prices are not."],
        currency="$",
        generated=True,
    )


def _model_number(brand: Brand, line: str) -> str:
    """One code for a product line, whoever lists it. A line that is already a code needs none."""
    if sum(map(str.isdigit, line)) > 2:
        return ""
    number = zlib.crc32(f"{brand.name} {line}".encode())
    return f"{brand.name[0]}{line[0]}-{number % 9000 + 1000}{'BKSWX'[number % 5]}".upper()


def _step_factor(choices: list[str], chosen: str, step: float) -> float:
    """Each choice costs `step` times the one before it, around 1 in the middle."""
    return step ** (choices.index(chosen) - (len(choices) - 1) / 2)


class _Market:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.vocabulary = load_vocabulary()

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def list_item(self) -> Listing:
        item = self._draw_item()
        seller_ships = self.chance(0.55 if item.kind.price < 20 else 0.3)
        filed_under = self.random.choice(self.vocabulary.kinds) if self.chance(_MISCATEGORISED) else item.kind
        return {
            "title": self._title(item),
            "description": self._sometimes(self._description(item), 0.93),
            "brand": self._sometimes(item.brand.name, 0.88) if item.brand else "",
            "category": self._sometimes(filed_under.category, 0.995),
            "price": self._price(item, seller_ships),
            "condition": item.condition.name,
            "shipping": "Seller pays" if seller_ships else "Buyer pays",
        }

    def relist(self, earlier: list[Listing]) -> Listing:
        """What did not sell comes back, a little cheaper and now and then shouted."""
        listing = self.random.choice(earlier)
        return listing | {
            "title": listing["title"].upper() if self.chance(0.15) else listing["title"],
            "price": max(3, round(listing["price"] * self.random.uniform(0.85, 1))),
        }

    def _sometimes(self, text: str, probability: float) -> str:
        return text if self.chance(probability) else ""

    def _any(self, choices: list[str]) -> str:
        return self.random.choice(choices) if choices else ""

    def _draw_item(self) -> _Item:
        kinds, conditions = self.vocabulary.kinds, self.vocabulary.conditions
        kind = self.random.choices(kinds, [kind.share for kind in kinds])[0]
        style = self.vocabulary.styles[kind.style]
        unbranded = self.chance(_UNBRANDED / 3 if style.model_numbers else _UNBRANDED)
        brand = None if unbranded else self.random.choice(kind.brands)
        line = self._any(brand.lines) if brand else ""
        return _Item(
            kind=kind,
            brand=brand,
            line=line,
            model_number=_model_number(brand, line) if brand and style.model_numbers else "",
            features=self.random.sample(kind.features, 2),
            colour=self._any(style.colours),
            size=self._any(kind.sizes),
            condition=self.random.choices(conditions, [condition.share for condition in conditions])[0],
        )

    def _noun(self, kind: Kind) -> str:
        return self.random.choices(kind.nouns, [1 / rank for rank in range(1, len(kind.nouns) + 1)])[0]

    def _title(self, item: _Item) -> str:
        style = self.vocabulary.styles[item.kind.style]
        maker = self._sometimes(item.brand.name, 0.9) if item.brand else ""
        line = (
            self._sometimes(item.line, 0.92 if style.model_numbers else 0.6)
            if maker or style.model_numbers
            else ""
        )
        code = self._sometimes(item.model_number, 0.3)
        code = self.random.choice([code, code, code.replace("-", ""), code.replace("-", " ")])
        noun = self._sometimes(self._noun(item.kind), 0.85 if line and style.model_numbers else 1)
        before = [self._sometimes(self._any(item.condition.tags), 0.2), maker, line, code]
        after: list[str] = []
        for feature, probability in zip(item.features, (0.85, 0.35 if maker else 0.8), strict=True):
            if feature not in noun and self.chance(probability):
                (after if feature.startswith(("with ", "no ")) or self.chance(0.15) else before).append(
                    feature
                )
        (before if self.chance(0.4) else after).append(self._sometimes(item.colour, 0.6))
        if item.size:
            after.append(self._sometimes(self._any(style.size_forms).format(item.size), 0.75))
        words = " ".join([*before, noun, *after]).split()
        if self.chance(_TYPO):
            place = max(range(len(words)), key=lambda place: len(words[place]) * self.random.random())
            words[place] = self._mistype(words[place])
        return self._in_sellers_case(words) + self._sometimes(self._any(self.vocabulary.ornaments), 0.08)

    def _mistype(self, word: str) -> str:
        if len(word) < 5 or not word.isalpha():
            return word
        place = self.random.randrange(1, len(word) - 1)
        first, second = word[place], word[place + 1]
        return word[:place] + self._any([second, second + first, first * 2 + second]) + word[place + 2 :]

    def _in_sellers_case(self, words: list[str]) -> str:
        title = " ".join(words)
        headline = " ".join(word.capitalize() if word.islower() else word for word in words)
        sentence = title[0].upper() + title[1:] if words[0].islower() else title
        return self.random.choices([headline, sentence, title.lower(), title.upper()], [52, 35, 10, 3])[0]

    def _description(self, item: _Item) -> str:
        maker = f"{item.brand.name} {item.line}" if item.brand else item.features[0].capitalize()
        sentences = [
            self._sometimes(f"{maker} {self._noun(item.kind)}{item.colour and f' in {item.colour}'}.", 0.6),
            self._any(item.condition.remarks),
            *self.random.sample(item.kind.details, self.random.choice([0, 1, 1, 2])),
            self._sometimes(item.model_number and f"Model {item.model_number}.", 0.3),
            self._sometimes(item.size and f"Size: {item.size}.", 0.25),
            self._sometimes(self._any(self.vocabulary.styles[item.kind.style].remarks), 0.4),
            *self.random.sample(self.vocabulary.closings, self.random.choice([0, 0, 1, 2])),
        ]
        unfit = [text for text in sentences[2:] if any(words in text for words in item.condition.never_says)]
        return " ".join(text for text in sentences if text and text not in unfit)

    def _price(self, item: _Item, seller_ships: bool) -> int:
        price = item.kind.price * item.condition.factor * self.random.lognormvariate(0, 0.2)
        if item.brand:
            price *= item.brand.factor * _step_factor(item.brand.lines, item.line, 1.3)
        else:
            price *= _UNBRANDED_PRICE_FACTOR
        if item.size and self.vocabulary.styles[item.kind.style].model_numbers:
            price *= _step_factor(item.kind.sizes, item.size, 1.1)
        if self.chance(_MISPRICED):
            price *= self.random.choice([0.1, 10])
        price += 3 * seller_ships
        return max(3, round(price) if price < 60 else 5 * round(price / 5))

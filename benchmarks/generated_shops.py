"""Generated shops, for what the public sets lack: groceries, clothes, one shop's templates and vague titles.

The matcher never sees a word itself, so names are made of random syllables. Units, colours and sizes are real.
"""

from dataclasses import dataclass, field, replace
from random import Random

import numpy as np
import pandas as pd

from prodsim_core.catalog.schema import as_products

OPTIONS = {
    "weight": [50, 75, 100, 150, 200, 250, 400, 500, 750, 1000, 2000, 5000],
    "volume": [30, 50, 100, 200, 250, 330, 500, 750, 1000, 1500, 2000],
    "pack": [1, 1, 2, 3, 4, 6, 12, 24],
    "colour": ["black", "white", "red", "blue", "green", "grey", "pink", "brown", "navy", "yellow", "beige"],
    "size": ["XS", "size S", "size M", "size L", "XL", "XXL", "size 38", "size 40", "size 42"],
    "audience": ["men", "women", "boys", "girls"],
    "length": [
        "1/2 in.",
        "3/4 in.",
        "12 in.",
        "6 ft.",
        "8 ft.",
        "40 cm",
        "60 cm",
        "90x200 cm",
        "140x200 cm",
        "25 mm",
    ],
    "capacity": ["16GB", "32GB", "64GB", "128GB", "256GB", "1TB"],
    "edition": ["", "", "plus", "pro", "mini", "max", "lite"],
    "generation": ["2nd gen", "3rd gen", "4th gen", "2019", "2021"],
    "strength": ["+1.5", "+2.0", "+2.5", "-1.5", "-2.5"],
}
# The options in which a trade's look-alikes differ. A "cut" is one of a few words that many products share.
_TRADES = {
    "grocer": ["word weight pack", "word volume pack", "word weight cut", "word extra volume"],
    "clothes": [
        "audience colour cut fit",
        "colour size fit",
        "audience word colour fit",
        "cut fit colour pack",
    ],
    "general": [
        "length colour extra",
        "number capacity edition",
        "code word",
        "generation fit",
        "number strength",
    ],
    "used goods": ["fit extra", "colour fit size", "cut extra"],
}


@dataclass(frozen=True)
class _Product:
    brand: str
    name: list[str]
    kind: list[str]
    category: str
    description: str
    price: float
    options: dict[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class _Style:
    """How a shop words its titles."""

    liberty: float
    chatter: list[str]
    amount_in_column: bool
    brand_in_title: bool
    options_first: bool
    markup: float


class Maker:
    def __init__(self, seed: int) -> None:
        self.rng = Random(seed)
        self.words = [self.word() for _ in range(1_500)]
        self.weights = np.cumsum(1 / np.arange(8, 1_508)).tolist()
        self.synonyms = {word: self.word() for word in self.words}

    def word(self) -> str:
        pick = self.rng.choice
        return "".join(
            pick("bcdfghklmnprstvz") + pick("aeiou") + pick(["", "", "n", "r"])
            for _ in range(pick([2, 2, 3]))
        )

    def common(self, count: int) -> list[str]:
        return self.rng.choices(self.words, cum_weights=self.weights, k=count)

    def style(self, liberty: float, amount_in_column: bool) -> _Style:
        chance, chatter = self.rng.random, [self.word() for _ in range(25)]
        return _Style(
            liberty, chatter, amount_in_column, chance() < 0.75, chance() < 0.3, 0.9 + 0.2 * chance()
        )

    def family(self, trade: str, brand: str, kind: list[str], vague: bool) -> list[_Product]:
        """Products that differ in one or two options. Vague ones differ in nothing that a title shows."""
        rng = self.rng
        name = [self.word() for _ in range(rng.randint(0, 1))] + self.common(rng.choice([1, 1, 2, 3, 6]))
        if vague or (trade in ("clothes", "used goods") and rng.random() < 0.7):
            name = []
        price, description = rng.lognormvariate(3, 1), self.common(rng.randint(4, 40))
        axes = [] if vague else rng.choice(_TRADES[trade]).split()
        options, found = {axis: self.option(axis) for axis in axes}, {}
        for number in range(rng.choice([1, 2, 3, 5] if vague else [1, 2, 3, 5, 8, 14])):
            amount = options.get("weight", options.get("volume", 200)) / 200 * options.get("pack", 1)
            own, cost = description + self.common(8 * (rng.random() < 0.4)), price * amount**0.8
            if vague or trade == "used goods" or (not name and rng.random() < 0.6):
                own, cost = self.common(rng.randint(4, 25)), round(cost * rng.lognormvariate(0, 0.4)) + 1
            key = number if vague else str(options)
            found[key] = _Product(brand, name, kind, kind[-1], " ".join(own), cost, options)
            for axis in rng.sample(axes, rng.choice([1, 1, 2])) if axes else ():
                options = options | {axis: self.option(axis)}
        return list(found.values())

    def option(self, axis: str) -> object:
        rng = self.rng
        made = {
            "word": lambda: " ".join(self.common(rng.choice([1, 1, 2]))),
            "extra": lambda: rng.choice(["", *self.common(1)]),
            "cut": lambda: rng.choice(self.words[20:35]),
            "fit": lambda: " ".join(rng.sample(self.words[:20], rng.choice([0, 0, 1, 1, 2]))),
            "number": lambda: str(rng.choice([rng.randint(1, 15), rng.randint(10, 999)])),
            "code": lambda: f"{rng.choice(['kx', 'ab'])}{rng.randint(100, 130)}",
        }
        return made[axis]() if axis in made else rng.choice(OPTIONS[axis])

    def amount(self, options: dict[str, object], liberty: float) -> str:
        rng, text = self.rng, ""
        plain = rng.random() >= liberty
        for measure, small, large in (("weight", "g", "kg"), ("volume", "ml", "l")):
            if value := options.get(measure):
                in_large = value >= 1000 if plain else value >= 250 and rng.random() < 0.4
                text = f"{value / 1000 if in_large else value:g}{' ' if plain else ''}{large if in_large else small}"
        if (pack := options.get("pack", 1)) > 1:
            forms = [
                f"{text} pack of {pack}",
                f"{pack} x {text}" if text else f"{pack} pcs",
                f"{text} {pack} pack",
            ]
            text = forms[0] if plain else rng.choice(forms)
        return text.strip()

    def listing(self, product: _Product, style: _Style) -> dict[str, object]:
        rng, liberty = self.rng, style.liberty * self.rng.choice([0.2, 1, 1.5])
        amount = self.amount(product.options, liberty) * (rng.random() > 0.03)
        stated = [
            str(value) for axis, value in product.options.items() if axis not in ("weight", "volume", "pack")
        ]
        stated = [value for value in stated if rng.random() > 0.08 * liberty]
        kind = [self.synonyms[word] if rng.random() < 0.25 * liberty else word for word in product.kind]
        name = [word for place, word in enumerate(product.name) if not place or rng.random() > 0.25 * liberty]
        parts = [" ".join(name), " ".join(kind)]
        parts = stated + parts if style.options_first else parts + stated
        if rng.random() < 0.5 * liberty:
            rng.shuffle(parts)
        parts = [product.brand] * style.brand_in_title + parts + [amount] * (not style.amount_in_column)
        while rng.random() < 0.45 * liberty:
            chatter = (
                rng.choice(style.chatter) if rng.random() < 0.6 else rng.choice(product.description.split())
            )
            parts.insert(rng.choice([0, len(parts), len(parts), len(parts) - 1]), chatter)
        title = " ".join(" ".join(parts).split())
        if rng.random() < 0.15 * liberty and title[at := rng.randrange(len(title))].isalpha():
            title = title[:at] + title[at + 1 :]
        own_words = rng.random() < liberty - 0.2
        return {
            "title": title,
            "description": " ".join(self.common(rng.randint(4, 30))) if own_words else product.description,
            "brand": product.brand,
            "category": product.category if rng.random() > 0.15 else rng.choice(self.words[:20]),
            "price": round(
                product.price
                * (style.markup * rng.lognormvariate(0, 0.15) if own_words or rng.random() < 0.3 else 1),
                2,
            ),
            "Net quantity": amount if style.amount_in_column else "",
        }


def generated_shops(seed: int, products: int = 2_200) -> tuple[pd.DataFrame, np.ndarray]:
    """Three listings of each product, and the product's number. The first of each follows one shop's template."""
    maker = Maker(seed)
    rng, trade = maker.rng, list(_TRADES)[seed % len(_TRADES)]
    brands = [
        " ".join(maker.word() for _ in range(rng.choice([1, 1, 2, 3]))) for _ in range(rng.choice([30, 80]))
    ]
    kinds = [maker.common(rng.choice([1, 2, 2])) for _ in range(rng.choice([25, 60]))]
    vagueness, found = 0.3 if trade == "used goods" else rng.choice([0, 0.05]), []
    for brand, kind in rng.sample([(brand, kind) for brand in brands for kind in kinds], 750):
        if len(found) < products:
            found += maker.family(trade, brand, kind, rng.random() < vagueness)
    in_column, liberty = trade == "grocer" and rng.random() < 0.5, rng.choice([0.3, 0.6, 1])
    home = maker.style(0.4 * (trade == "used goods"), in_column)
    styles = [
        home,
        replace(home, liberty=0.7 * liberty),
        maker.style(liberty, in_column and rng.random() < 0.5),
    ]
    rows = [maker.listing(product, style) for product in found for style in styles]
    return as_products(rows), np.repeat(np.arange(len(found)), len(styles))

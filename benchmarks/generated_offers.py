"""Generated offers of gadgets, as many shops in many languages word them: each states other details, or none."""

from dataclasses import dataclass
from random import Random

import numpy as np
import pandas as pd

from benchmarks.generated_shops import OPTIONS, Maker
from prodsim_core.catalog.schema import as_products

_UNITS = ["mm", " MHz", "GHz", "W", " rpm", "MB", '"', "V", " cm", "", "", "p", "x"]
_AXES = [
    "capacity",
    "capacity",
    "colour",
    "colour",
    "edition",
    "edition",
    "length",
    "word",
    "extra",
    "number",
    "generation",
    "pack",
    "volume",
    "suffix",
    "suffix",
]


@dataclass(frozen=True)
class _Gadget:
    brand: str
    line: list[str]
    model: str
    part_number: str
    options: list[str]
    kind: str
    details: list[str]
    prose: list[str]


def _code(rng: Random, pattern: str) -> str:
    return "".join(
        rng.choice({"a": "abcdeghkmnprstvwxz", "1": "0123456789"}.get(place, place)) for place in pattern
    )


def _detail(maker: Maker) -> str:
    rng = maker.rng
    number = rng.choice([rng.randint(1, 20), 100 * rng.randint(1, 70), rng.randint(10, 60) / 10])
    return rng.choices(
        [
            maker.common(1)[0],
            f"{number}{rng.choice(_UNITS)}",
            _code(rng, rng.choice(["aaa", "aaa1", "aa11"])),
        ],
        [4, 3, 3],
    )[0]


def _families(maker: Maker) -> list[_Gadget]:
    """One brand's lines of one kind. Lines share details, and a line's products differ in an option or two."""
    rng, found = maker.rng, []
    brand, kind = maker.word(), maker.common(1)[0]
    details, series = [_detail(maker) for _ in range(12)], maker.common(rng.randint(0, 1))
    pattern, stem = (
        rng.choice(["", "", "a111", "aa-1111", "111", "a1", "aa111aa"]),
        _code(rng, rng.choice(["aaa", "aa-11", "111.11.", "a11a"])),
    )
    for _ in range(rng.choice([1, 2, 3, 5])):
        model = _code(rng, pattern)
        line = series + (
            maker.common(rng.randint(0, 1)) if model else [maker.word(), *maker.common(rng.randint(0, 1))]
        )
        own = rng.sample(details, 7) + [_detail(maker) for _ in range(3)]
        start, prose = stem + _code(rng, "11a"), maker.common(40)
        axes, seen = list(dict.fromkeys(rng.sample(_AXES, rng.randint(1, 3)))), set()
        options = {axis: _option(maker, axis) for axis in axes}
        for _ in range(rng.choice([1, 2, 3, 4, 6])):
            if (key := tuple(options.values())) not in seen:
                seen.add(key)
                stated = [value for axis, value in options.items() if axis != "suffix" and value]
                name = f"{model}{options.get('suffix', '')}"
                found.append(
                    _Gadget(
                        brand,
                        line,
                        name,
                        start + _code(rng, rng.choice(["11", "1a1", "-aa1"])),
                        stated,
                        kind,
                        own,
                        prose,
                    )
                )
            axis = rng.choice(axes)
            options = options | {axis: _option(maker, axis)}
    return found


def _option(maker: Maker, axis: str) -> str:
    if axis == "suffix":
        return maker.rng.choice(["", "", "s", "x", "p", "xt", "-2", "w"])
    value = maker.rng.choice(OPTIONS[axis]) if axis in OPTIONS else maker.option(axis)
    return {"pack": f"{value} pack" * (value != 1), "volume": f"{value}ml"}.get(axis, str(value))


def _offer(maker: Maker, gadget: _Gadget, chatter: list[str]) -> dict[str, str]:
    rng = maker.rng
    terse, foreign = rng.choice([0.03, 0.1, 0.3]), rng.random() < 0.35

    def worded(text: str) -> str:
        return maker.synonyms.get(text, text)[: rng.randint(4, 9)] if foreign and rng.random() < 0.6 else text

    name = [
        word for word in (gadget.brand, *gadget.line, gadget.model, *gadget.options) if rng.random() > terse
    ]
    parts = name or [gadget.brand, gadget.part_number]
    extras = [worded(text) for text in rng.sample(gadget.details, rng.choice([0, 0, 1, 2, 3, 4, 6, 9]))]
    extras += [worded(gadget.kind)] * (rng.random() < 0.7) + rng.sample(
        chatter, rng.choice([0, 0, 0, 1, 2, 4])
    )
    extras += [gadget.part_number + rng.choice(["", "", "", "/eu"])] * (rng.random() < 0.35)
    for extra in extras:
        parts.insert(rng.choice([rng.randint(0, len(parts)), len(parts), len(parts)]), extra)
    title = "".join(part + " " * (rng.random() > 0.03) for part in parts if part).strip()
    facts = [gadget.brand, *gadget.line, gadget.model, *gadget.options, *rng.sample(gadget.details, 5)]
    facts += [gadget.part_number] * (rng.random() < 0.3)
    descriptions = [
        "",
        title,
        " ".join(facts + rng.sample(chatter, 8)),
        " ".join(gadget.prose),
        " ".join(maker.common(30)),
    ]
    return {
        "title": title or gadget.part_number,
        "description": rng.choices(descriptions, [3, 2, 3, 1, 2])[0],
        "brand": gadget.brand * (rng.random() < 0.4),
    }


def generated_offers(seed: int, products: int = 1_200) -> tuple[pd.DataFrame, np.ndarray]:
    """Six offers of each product, and the product's number."""
    maker, found = Maker(1_000 + seed), []
    while len(found) < products:
        found += _families(maker)
    chatter = [maker.word() for _ in range(2_000)]
    rows = [_offer(maker, gadget, chatter) for gadget in found for _ in range(6)]
    return as_products(rows), np.repeat(np.arange(len(found)), 6)

"""What the generated marketplace sells and how its sellers write, from assets/demo/."""

import tomllib
from functools import cache

from pydantic import BaseModel

from prodsim_core.runtime.resources import ASSETS


class Brand(BaseModel):
    name: str
    factor: float
    lines: list[str]


class Kind(BaseModel):
    category: str
    style: str
    share: float
    price: float
    nouns: list[str]
    features: list[str]
    sizes: list[str]
    details: list[str]
    brands: list[Brand]


class Condition(BaseModel):
    name: str
    share: float
    factor: float
    tags: list[str]
    remarks: list[str]
    never_says: list[str] = []


class Style(BaseModel):
    colours: list[str]
    size_forms: list[str]
    remarks: list[str]
    model_numbers: bool = False


class DemoVocabulary(BaseModel):
    kinds: list[Kind]
    conditions: list[Condition]
    styles: dict[str, Style]
    closings: list[str]
    ornaments: list[str]


@cache
def load_vocabulary() -> DemoVocabulary:
    kinds, wording = (
        tomllib.loads((ASSETS / "demo" / name).read_text(encoding="utf-8"))
        for name in ("kinds.toml", "wording.toml")
    )
    return DemoVocabulary(**kinds, **wording)

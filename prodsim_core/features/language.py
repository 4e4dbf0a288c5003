"""A catalog's language: finding it, and the words and units that listings have in it."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from prodsim_core.features.statements import Attribute
from prodsim_core.features.tokeniser import phrase_of
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.resources import ASSETS

Lists = dict[str, dict[str, str]]
"""Role -> phrase -> what it states. The roles are the tables of assets/languages, and each of their markers."""

ENGLISH = "en"
_FOLDER = ASSETS / "languages"
_OTHER_SCRIPT = re.compile("[\u0370-\u1dff\u3040-\ud7af]")
_WITH_DIGIT = re.compile(r"\S*\d\S*")
# In the identifier's log-likelihood. A few titles fit many languages a little better than their own.
_CLEAR_LEAD, _UNLISTED_PENALTY = 60, 30
_GROUP, _FOREIGN_SHARE = 8, 0.25
_STEMMED_AS = {"hr": "sr", "bs": "sr", "nb": "no", "nn": "no", "ms": "id"}


class Unit(NamedTuple):
    attribute: Attribute
    size: float
    """In g, ml, mm, m², GB, W, V, mAh, Hz, MP or pieces."""
    imperial: bool = False
    second: str = ""
    """Another unit that is written the same."""


UNITS = {
    "mass-gram": Unit(Attribute.WEIGHT, 1),
    "mass-kilogram": Unit(Attribute.WEIGHT, 1000),
    "mass-milligram": Unit(Attribute.DOSE, 1e-3),
    "mass-microgram": Unit(Attribute.DOSE, 1e-6),
    "mass-ounce": Unit(Attribute.WEIGHT, 28.3495, True, "volume-fluid-ounce"),
    "mass-pound": Unit(Attribute.WEIGHT, 453.592, True),
    "volume-milliliter": Unit(Attribute.VOLUME, 1),
    "volume-centiliter": Unit(Attribute.VOLUME, 10),
    "volume-deciliter": Unit(Attribute.VOLUME, 100),
    "volume-liter": Unit(Attribute.VOLUME, 1000),
    "volume-fluid-ounce": Unit(Attribute.VOLUME, 29.5735, True, "volume-fluid-ounce-imperial"),
    "volume-fluid-ounce-imperial": Unit(Attribute.VOLUME, 28.4131, True),
    "volume-pint": Unit(Attribute.VOLUME, 473.176, True, "volume-pint-imperial"),
    "volume-pint-imperial": Unit(Attribute.VOLUME, 568.261, True),
    "volume-quart": Unit(Attribute.VOLUME, 946.353, True),
    "volume-gallon": Unit(Attribute.VOLUME, 3785.41, True, "volume-gallon-imperial"),
    "volume-gallon-imperial": Unit(Attribute.VOLUME, 4546.09, True),
    "volume-cubic-foot": Unit(Attribute.VOLUME, 28316.8, True),
    "length-millimeter": Unit(Attribute.LENGTH, 1),
    "length-centimeter": Unit(Attribute.LENGTH, 10),
    "length-meter": Unit(Attribute.LENGTH, 1000),
    "length-inch": Unit(Attribute.LENGTH, 25.4, True),
    "length-foot": Unit(Attribute.LENGTH, 304.8, True),
    "prime": Unit(Attribute.LENGTH, 304.8, True, "length-inch"),
    "area-square-meter": Unit(Attribute.AREA, 1),
    "area-square-foot": Unit(Attribute.AREA, 0.092903, True),
    "digital-megabyte": Unit(Attribute.CAPACITY, 1e-3, second="mebibyte"),
    "digital-gigabyte": Unit(Attribute.CAPACITY, 1),
    "digital-terabyte": Unit(Attribute.CAPACITY, 1000, second="tebibyte"),
    "mebibyte": Unit(Attribute.CAPACITY, 1 / 1024),
    "tebibyte": Unit(Attribute.CAPACITY, 1024),
    "power-watt": Unit(Attribute.POWER, 1),
    "power-kilowatt": Unit(Attribute.POWER, 1000),
    "electric-volt": Unit(Attribute.VOLTAGE, 1),
    "milliampere-hour": Unit(Attribute.CHARGE, 1),
    "ampere-hour": Unit(Attribute.CHARGE, 1000),
    "frequency-hertz": Unit(Attribute.FREQUENCY, 1),
    "frequency-kilohertz": Unit(Attribute.FREQUENCY, 1e3),
    "frequency-megahertz": Unit(Attribute.FREQUENCY, 1e6),
    "frequency-gigahertz": Unit(Attribute.FREQUENCY, 1e9),
    "graphics-megapixel": Unit(Attribute.RESOLUTION, 1),
    "revolution-per-minute": Unit(Attribute.SPEED, 1),
    "concentr-percent": Unit(Attribute.PERCENT, 1),
    "piece": Unit(Attribute.PACK, 1),
    "dozen": Unit(Attribute.PACK, 12),
}
UNIT_NUMBERS = {name: number for number, name in enumerate(UNITS, start=1)}


def find_language(titles: Sequence[str], usual: str = ENGLISH) -> str:
    """`usual`, unless the titles are clearly in another. Shops everywhere write many titles in English."""
    texts = [_WITH_DIGIT.sub(" ", title.lower()) for title in titles]
    # The identifier goes by bytes, so a few titles in another script would outweigh all the rest.
    latin = [text for text in texts if not _OTHER_SCRIPT.search(text)]
    texts = latin if len(latin) > 2 * (len(texts) - len(latin)) else texts
    groups = [" ".join(texts[start : start + _GROUP]) for start in range(0, len(texts), _GROUP)]
    foreign = [group for group in groups if _likeliest(group, ENGLISH, 0) != ENGLISH]
    return _likeliest(" ".join(foreign if len(foreign) >= _FOREIGN_SHARE * len(groups) else groups), usual)


def _likeliest(text: str, usual: str, lead: float = _CLEAR_LEAD) -> str:
    import py3langid

    fits = {
        code: score + lead * (code == usual) - _UNLISTED_PENALTY * (not _file(code))
        for code, score in py3langid.rank(text)
        if code in _national_languages() or code == usual
    }
    return max(fits, key=lambda code: (fits[code], code == usual))


@cache
def _national_languages() -> set[str]:
    """Titles are too terse to tell Spanish from Aragonese."""
    from babel.core import get_global
    from babel.languages import get_official_languages
    from babel.localedata import exists

    spoken = (get_official_languages(land, de_facto=True) for land in get_global("territory_languages"))
    return set(filter(exists, {code.partition("_")[0] for codes in spoken for code in codes}))


def stems(words: list[str], language: str) -> list[str]:
    """By Snowball; unchanged in a language that it lacks."""
    from Stemmer import Stemmer

    try:
        stemmer = Stemmer(_STEMMED_AS.get(language, language), 0)
    except KeyError:
        return words
    return list(stemmer.stemWords(words))


def language_code(name: str) -> str:
    """ "pt" for "pt", "pt-BR" or "Portuguese"."""
    from babel import Locale
    from babel.localedata import exists

    names = {title.lower(): code for code, title in Locale(ENGLISH).languages.items()}
    code = re.split("[-_]", names.get(name.strip().lower(), name.strip().lower()))[0]
    if not (code.isalpha() and exists(code)):
        raise ProdsimError(
            f"“{name}” is no language. Give its code or its English name, such as nl or Dutch."
        )
    return code


def number_marks(language: str) -> tuple[str, str]:
    """The decimal mark, and what parts thousands."""
    from babel.numbers import get_decimal_symbol, get_group_symbol

    return get_decimal_symbol(language), get_group_symbol(language)


@cache
def _file(name: str) -> dict[str, Any]:
    path = _FOLDER / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def _entries(text: str) -> list[str]:
    return [phrase_of(entry.replace("_", " ")) or entry for entry in text.split()]


def synonyms_of(language: str) -> list[list[str]]:
    return [_entries(group) for group in _file(language).get("synonyms", ())]


def names_thing_first(language: str) -> bool:
    return bool(_file(language).get("names_thing_first"))


def column_trait(header: str) -> str:
    """ "colour", "size" or "audience" if a column of this name states it, else ""."""
    name = phrase_of(header).replace(" ", "")
    return next((trait for trait, names in _file("common")["header"].items() if name in names.split()), "")


def lists_of(language: str) -> Lists:
    lists: Lists = {"unit": dict(_unit_names(language))}
    for file in (_file("common"), _file(language)):
        for table, rows in file.items():
            for name, text in rows.items() if isinstance(rows, dict) and table != "header" else ():
                role, meaning = (name, "") if table == "marker" else (table, name)
                lists.setdefault(role, {}).update(dict.fromkeys(_entries(text), meaning))
    # In "500mlx6", the unit and the x are one token.
    run_on = {f"{name}x": unit for name, unit in lists["unit"].items() if name.isalpha() and len(name) <= 2}
    lists["unit"] = run_on | lists["unit"]
    lists["times"] |= dict.fromkeys(run_on, "")
    return lists


def _unit_names(language: str) -> Iterator[tuple[str, str]]:
    """From CLDR. Where two units have one name, the first of `UNITS` comes last, and wins."""
    from babel import Locale

    # Babel formats one amount at a time, and has no public way to list a unit's forms.
    patterns = Locale(language)._data["unit_patterns"]
    for unit in reversed(UNITS):
        for length in ("long", "short"):
            for pattern in patterns.get(unit, {}).get(length, {}).values():
                name = phrase_of(pattern.removeprefix("{0}")) if pattern.startswith("{0}") else ""
                if name:
                    yield name, unit
                # Shops cut the commonest names short: "gr", "lit".
                if length == "long" and unit in ("mass-gram", "volume-liter") and name.isalpha():
                    yield from ((name[:cut], unit) for cut in range(2, len(name)))

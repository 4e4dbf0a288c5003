"""What a header's name says of its column. `assets/headers.toml` has the words."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from prodsim_core.catalog.cells.currencies import CODES
from prodsim_core.runtime.resources import ASSETS

_ASIDE = re.compile(
    rf"(?<=\S)\s*[(\[][^()\[\]]*[)\]]|^g:|(?<=\w)[ _](?:in[ _])?(?:{'|'.join(CODES).lower()})$"
)
_LOCALE = (
    r"[-_. ](?:[a-z]{2}[-_][a-z]{2}(?:-\w+)?|en|de|fr|es|it|nl|pl|pt|sv|cs|tr|ru|ar|zh|ja|ko|th|vi)"
    r"|[-.](?-i:[A-Z]{3})|\.(?:[a-z]{2}(?<!\.id)|eng|pol)"
)
_ENDING = re.compile(rf"(?i)(?:{_LOCALE}|[./](?:name|title|amount|url|src|path))$")
"""As in "name-en_US-web", "title_de", "price-EUR" and "brand.name"."""
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)")
WHOLE, ENDED, NESTED, BY_STEM = range(4)
"""How a header names a role: as it is, less its ending, by its last part, or only by a part of a word."""


@lru_cache(10_000)
def header_key(header: str) -> str:
    """Equal for "Product Name", "product_name" and "g:productName", and for "Price" and "Price (EUR)"."""
    plain = _ASIDE.sub("", unicodedata.normalize("NFKD", header.strip()).casefold())
    return "".join(filter(str.isalnum, plain))


def find_headers(names: Iterable[str], headers: Iterable[str]) -> tuple[str, ...]:
    """Those of `names` that the file has, in its spelling."""
    headers = list(headers)
    spelling = {header_key(header): header for header in reversed(headers)}
    found = (name if name in headers else spelling.get(header_key(name), "") for name in names)
    return tuple(dict.fromkeys(filter(None, found)))


def _spaced(text: str) -> str:
    letters = unicodedata.normalize("NFKD", _WORD_START.sub("_", text)).casefold().replace("ı", "i")
    return re.sub(r"[\W_]+", "_", "".join(c for c in letters if unicodedata.category(c)[0] != "M"))


_WORDS = tomllib.loads((ASSETS / "headers.toml").read_text(encoding="utf-8"))
NAMES: dict[str, tuple[tuple[str, ...], ...]] = {
    role: tuple(tuple(map(header_key, group.split())) for group in groups)
    for role, groups in _WORDS["names"].items()
}
KEYS = {role: tuple(key for group in groups for key in group) for role, groups in NAMES.items()}
_STEMS = {kind: tuple(map(_spaced, stems.split())) for kind, stems in _WORDS["stems"].items()}

SHEET = "Sheet"
"""The column that names each row's sheet, where a workbook has several alike."""
COLUMN_ROLES = ("id", "title", "description", "brand", "category", "price", "image")
ATTRIBUTE_ROLES = ("gtin", "model", "quantity", "sku", "stock")
"""Their columns keep their own headers in the clean table."""
KNOWN = frozenset(key for role in (*COLUMN_ROLES, "above_category", "below_category") for key in KEYS[role])
# A header with the stems of two roles has the earlier: "Brand name" is no title, and "Brand image" no brand.
_BY_PRECEDENCE = (
    "image",
    "gtin",
    "price",
    "stock",
    "parent",
    "sku",
    "id",
    "category",
    "brand",
    "description",
    "title",
)


@lru_cache(10_000)
def has_stem(header: str, *kinds: str) -> bool:
    words = _spaced(f"_{header.removeprefix('Unnamed: ')}_")
    return any(stem in words for kind in kinds for stem in _STEMS.get(kind, ()))


def stem_role(header: str) -> str:
    return next((role for role in _BY_PRECEDENCE if has_stem(header, role)), "")


@lru_cache(10_000)
def naming(role: str, header: str) -> tuple[int, int, int] | None:
    """How well a header names a role, the best lowest: the way, the group of names, and the place among all names."""
    ended = _ENDING.sub("", header)
    holder, _, last = ended.rpartition(".")
    # "details.name" is the product's, while "seller.name" and "category.id" are not.
    is_own = (
        holder
        and not has_stem(holder, "aside")
        and stem_role(holder) in ("", role, "price" * (role == "currency"))
    )
    for way, name in enumerate([header, ended, last if is_own else ""]):
        for group, keys in enumerate(NAMES[role]):
            if (key := header_key(name)) in keys:
                return way, group, KEYS[role].index(key)
    named_otherwise = header_key(ended) in KNOWN or has_stem(header, "aside")
    return (BY_STEM, 0, 0) if stem_role(header) == role and not named_otherwise else None


def named(role: str, headers: Iterable[str], loosest: int = BY_STEM) -> list[str]:
    """Those that name the role, the best first."""
    ranks = {header: rank for header in headers if (rank := naming(role, header)) and rank[0] <= loosest}
    return sorted(ranks, key=ranks.__getitem__)

"""Which products a search may return. Filters apply before the top k."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import pandas as pd

from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.features.text import title_key
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.search.conditions import BLANK, Columns
from prodsim_core.search.facets import Facets


class QueryLacksField(ProdsimError):
    """A filter is relative to something that the query does not have."""


@dataclass(frozen=True, eq=False)
class Selection:
    """A filter worked out for one query. None means any."""

    facets: Facets
    categories: frozenset[int] | None
    brands: frozenset[int] | None
    prices: tuple[float, float] | None
    others: np.ndarray | None = None
    """A mask for all else, which only a search on this machine can apply."""

    @cached_property
    def mask(self) -> np.ndarray:
        facets = self.facets
        mask = np.ones(len(facets.price), dtype=bool) if self.others is None else self.others.copy()
        for wanted, codes, names in (
            (self.categories, facets.category, facets.categories),
            (self.brands, facets.brand, facets.brands),
        ):
            if wanted is not None:
                lookup = np.zeros(len(names), dtype=bool)
                lookup[list(wanted)] = True
                mask &= lookup.take(codes)
        if self.prices is not None:
            mask &= (facets.price >= self.prices[0]) & (facets.price <= self.prices[1])
        return mask


@dataclass(frozen=True)
class Filter:
    """Which products may be among the neighbours. A product must meet every condition."""

    categories: Sequence[str] = ()
    """Any of these, each with all that lies under it."""
    brands: Sequence[str] = ()
    min_price: float | None = None
    max_price: float | None = None
    same_category: bool = False
    other_brand: bool = False
    """Products without a brand are left out too: nothing says that theirs differs."""
    price_within: float | None = None
    """Per cent, either side of the query's price."""
    same: Sequence[str] = ()
    """Columns in which a product must have the query's value."""
    other: Sequence[str] = ()
    """Columns in which it must have another value. A blank is none."""
    where: Sequence[str] = ()
    """Conditions such as "stock>0"."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.default == ():
                given = getattr(self, field.name)
                object.__setattr__(self, field.name, (given,) if isinstance(given, str) else tuple(given))

    def reads(self, columns: Columns) -> list[str]:
        """The columns of the query on which `select` depends."""
        asked = {
            "category": self.same_category,
            "brand": self.other_brand,
            "price": self.price_within is not None,
        }
        return list({*(name for name in asked if asked[name]), *map(columns.name, (*self.same, *self.other))})

    def select(self, facets: Facets, query: pd.Series, columns: Columns | None = None) -> Selection | None:
        """`columns` are needed for `same`, `other` and `where`."""
        others = self._others(columns, query) if columns else None
        chosen = self._categories(facets, query), self._brands(facets, query), self._prices(query), others
        return None if all(part is None for part in chosen) else Selection(facets, *chosen)

    def _others(self, columns: Columns, query: pd.Series) -> np.ndarray | None:
        masks = [columns.meeting(condition) for condition in self.where]
        for given in (*self.same, *self.other):
            name = columns.name(given)
            codes, own = columns.codes(name), columns.code_of(name, query.get(name))
            # A listed product's blank is a value like any other, but a typed title's is only unknown.
            _require(own != BLANK or bool(query["id"]), f"same or other {name}", name)
            masks += [codes == own] if given in self.same else []
            masks += [(codes != own) & (codes != BLANK)] if given in self.other else []
        return np.logical_and.reduce(masks) if masks else None

    def _categories(self, facets: Facets, query: pd.Series) -> frozenset[int] | None:
        codes = None
        if self.categories:
            paths = [find_category(facets, name) for name in self.categories]
            codes = frozenset(code for path in paths for code in facets.branches[path])
        if self.same_category:
            _require(bool(query["category"]), "same category", "category")
            own = frozenset(facets.branches.get(query["category"], ()))
            codes = own if codes is None else codes & own
        return codes

    def _brands(self, facets: Facets, query: pd.Series) -> frozenset[int] | None:
        codes = None
        if self.brands:
            for brand in self.brands:
                if brand.casefold() not in facets.brand_codes:
                    raise _not_in_catalog("brand", brand, facets.brands)
            codes = frozenset(code for brand in self.brands for code in facets.brand_codes[brand.casefold()])
        if self.other_brand:
            _require(bool(query["brand"]), "another brand", "brand")
            unwanted = facets.brand_codes.get(query["brand"].casefold(), []) + facets.brand_codes.get("", [])
            codes = (frozenset(range(len(facets.brands))) if codes is None else codes).difference(unwanted)
        return codes

    def _prices(self, query: pd.Series) -> tuple[float, float] | None:
        if self.min_price is None and self.max_price is None and self.price_within is None:
            return None
        low = -np.inf if self.min_price is None else self.min_price
        high = np.inf if self.max_price is None else self.max_price
        if low > high:
            raise ProdsimError(f"The lowest price, {low:g}, is above the highest, {high:g}.")
        if self.price_within is not None:
            _require(bool(np.isfinite(query["price"])), "price within", "price")
            # Rounding must not drop a price that lies exactly on the edge.
            margin = query["price"] * self.price_within / 100 + 1e-9
            low, high = max(low, query["price"] - margin), min(high, query["price"] + margin)
        return low, high


def find_category(facets: Facets, name: str) -> str:
    """The catalog's path for a category typed with any separator or case, or by its last levels alone."""
    if name in facets.branches:
        return name
    typed = title_key(name)
    keys = {path: title_key(path) for path in facets.branches}
    found = [path for path, key in keys.items() if key == typed]
    found = found or [path for path in keys if typed in _endings(path)]
    if not found:
        raise _not_in_catalog("category", name, list(keys))
    # "Shoes" may end both "Women > Shoes" and a path under it; the widest one covers both.
    if not all(path.startswith(found[0]) for path in found):
        raise ProdsimError(f"The category '{name}' could be any of: {'; '.join(found[:8])}. Give its path.")
    return found[0]


def _endings(path: str) -> list[str]:
    levels = path.split(CATEGORY_SEPARATOR)
    return [title_key(" ".join(levels[depth:])) for depth in range(1, len(levels))]


def _not_in_catalog(kind: str, name: str, known: list[str]) -> ProdsimError:
    close = [choice for choice in known if name.casefold() in choice.casefold()][:5]
    close = close or get_close_matches(name, known, n=5)
    hint = f" Did you mean: {'; '.join(close)}?" if close else ""
    return ProdsimError(f"The catalog has no {kind} '{name}'.{hint}")


def _require(present: bool, filter_name: str, field: str) -> None:
    if not present:
        raise QueryLacksField(
            f"The filter '{filter_name}' needs a query that has a {field}, and this one has none."
        )

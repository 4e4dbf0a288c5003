"""Which products a search may return. Filters apply before the top k."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from prodsim_core.catalog.formats.table import cell_text
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.features.text import title_key
from prodsim_core.indexes.conditions import BLANK, Columns
from prodsim_core.indexes.facets import Facets
from prodsim_core.runtime.errors import ProdsimError

_FEW_CODES = 16


class NotInCatalog(ProdsimError):
    """No product has this brand or category."""


class _Relation(NamedTuple):
    codes: np.ndarray
    own: int
    is_same: bool


@dataclass(frozen=True, eq=False)
class Selection:
    """A filter worked out for a build. None means any."""

    facets: Facets
    categories: frozenset[int] | None = None
    brands: frozenset[int] | None = None
    prices: tuple[float, float] | None = None
    others: np.ndarray | None = None
    """A mask for all else."""
    not_brands: frozenset[int] = frozenset()
    relations: Sequence[_Relation] = ()
    within: "Selection | None" = None
    """A wider selection, which this one narrows."""

    @property
    def is_local(self) -> bool:
        """Whether only a search on this machine can apply it."""
        return self.others is not None or bool(self.relations) or bool(self.within and self.within.is_local)

    @cached_property
    def mask(self) -> np.ndarray:
        facets = self.facets
        if self.categories is None or len(self.categories) > _FEW_CODES:
            return self._tested(slice(None))
        mask = np.zeros(len(facets.price), dtype=bool)
        for rows in map(facets.in_category, self.categories):
            mask[rows] = self._tested(rows)
        return mask

    def allows(self, rows: np.ndarray) -> np.ndarray:
        """`mask[rows]`, without working out the whole mask."""
        return self.mask[rows] if "mask" in vars(self) else self._tested(rows)

    def _tested(self, rows: np.ndarray | slice) -> np.ndarray:
        facets = self.facets
        allowed = (
            self.within.mask[rows].copy() if self.within else np.ones(len(facets.brand[rows]), dtype=bool)
        )
        if self.others is not None:
            allowed &= self.others[rows]
        if self.categories is not None:
            allowed &= among(facets.category[rows], self.categories)
        if self.brands is not None:
            allowed &= among(facets.brand[rows], self.brands)
        if self.not_brands:
            allowed &= ~among(facets.brand[rows], self.not_brands)
        if self.prices is not None:
            prices = facets.price[rows]
            allowed &= (prices >= self.prices[0]) & (prices <= self.prices[1])
        for codes, own, is_same in self.relations:
            theirs = codes[rows]
            allowed &= theirs == own if is_same else (theirs != own) & (theirs != BLANK)
        return allowed


def among(codes: np.ndarray, wanted: Collection[int]) -> np.ndarray:
    """`np.isin`, which takes ten times as long for a few."""
    if len(wanted) > _FEW_CODES:
        return np.isin(codes, list(wanted))
    found = np.zeros(len(codes), dtype=bool)
    for code in wanted:
        found |= codes == code
    return found


def _refuse(problem: NotInCatalog) -> None:
    raise problem


@dataclass(frozen=True)
class Filter:
    """Which products may be among the neighbours. A product must meet every condition.

    A condition that compares with the query does not apply to a query that has no value for it.
    """

    categories: Sequence[str] = ()
    """Any of these, each with all that lies under it."""
    brands: Sequence[str] = ()
    min_price: float | None = None
    max_price: float | None = None
    same_category: bool = False
    """Short for `same="category"`."""
    other_brand: bool = False
    """Short for `other="brand"`."""
    price_within: float | None = None
    """Per cent, either side of the query's price."""
    same: Sequence[str] = ()
    """Columns in which a product must have the query's value. A category includes what lies under it."""
    other: Sequence[str] = ()
    """Columns in which it must have another value. A blank is none."""
    where: Sequence[str] = ()
    """Conditions such as "stock>0"."""

    def __post_init__(self) -> None:
        for field in fields(Filter):
            if field.default == ():
                given = getattr(self, field.name)
                given = [given] if np.isscalar(given) else given
                object.__setattr__(self, field.name, tuple(map(as_text, given)))

    @cached_property
    def stated(self) -> dict[str, Any]:
        """What differs from the defaults, as plain data."""
        values = ((each.name, getattr(self, each.name), each.default) for each in fields(self))
        return {name: value for name, value, default in values if value not in (default, {})}

    def select(
        self,
        facets: Facets,
        columns: Columns | None = None,
        on_unknown: Callable[[NotInCatalog], None] = _refuse,
    ) -> Selection | None:
        """By the conditions that are the same for every query. `columns` are needed for `where`."""
        others = None
        if self.where and columns:
            others = np.logical_and.reduce([columns.meeting(condition) for condition in self.where])
        chosen = (
            _codes(self.categories, lambda name: facets.branches[find_category(facets, name)], on_unknown),
            _codes(self.brands, lambda name: _brand_codes(facets, name), on_unknown),
            self._price_band(),
            others,
        )
        return None if all(part is None for part in chosen) else Selection(facets, *chosen)

    def _price_band(self) -> tuple[float, float] | None:
        if self.min_price is None and self.max_price is None:
            return None
        low = -np.inf if self.min_price is None else self.min_price
        high = np.inf if self.max_price is None else self.max_price
        if low > high:
            raise ProdsimError(f"The lowest price, {low:g}, is above the highest, {high:g}.")
        return low, high


class RelativeFilter:
    """The conditions of a filter that compare a product with the query."""

    def __init__(self, filter: Filter, facets: Facets, columns: Columns) -> None:
        self._facets, self._columns, self._percent = facets, columns, filter.price_within
        self._same = {*map(columns.name, filter.same), *["category"] * filter.same_category}
        self._other = {*map(columns.name, filter.other), *["brand"] * filter.other_brand}
        self.reads = sorted({*self._same, *self._other, *["price"] * (self._percent is not None)})
        """The columns of the query on which it depends."""

    def narrowed(self, within: Selection | None, query: Mapping[str, Any]) -> Selection | None:
        facets, columns = self._facets, self._columns
        given = {name: value for name, value in query.items() if cell_text(value)}
        if not given:
            return within
        same, other = self._same & given.keys(), self._other & given.keys()
        categories = frozenset(facets.branches.get(given["category"], ())) if "category" in same else None
        own_brand = [given["brand"].casefold(), ""] if "brand" in other else []
        prices = None
        if self._percent is not None and "price" in given:
            # Rounding must not drop a price that lies exactly on the edge.
            margin = given["price"] * self._percent / 100 + 1e-9
            prices = given["price"] - margin, given["price"] + margin
        relations = [
            _Relation(columns.codes(name), columns.code_of(name, given[name]), is_same)
            for names, is_same in ((same - {"category"}, True), (other - {"brand"}, False))
            for name in names
        ]
        not_brands = frozenset(code for name in own_brand for code in facets.brand_codes.get(name, ()))
        return Selection(facets, categories, None, prices, None, not_brands, relations, within)


def as_text(value: object) -> str:
    """An id or a name that may have been given as a number."""
    return cell_text(value.item() if isinstance(value, np.generic) else value)


def _codes(
    names: Sequence[str], find: Callable[[str], list[int]], on_unknown: Callable[[NotInCatalog], None]
) -> frozenset[int] | None:
    codes: set[int] = set()
    for name in names:
        try:
            codes.update(find(name))
        except NotInCatalog as problem:
            on_unknown(problem)
    return frozenset(codes) if names else None


def _brand_codes(facets: Facets, name: str) -> list[int]:
    if name.casefold() not in facets.brand_codes:
        raise _not_in_catalog("brand", name, facets.brands)
    return facets.brand_codes[name.casefold()]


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


def _not_in_catalog(kind: str, name: str, known: list[str]) -> NotInCatalog:
    close = [choice for choice in known if name.casefold() in choice.casefold()][:5]
    close = close or get_close_matches(name, known, n=5)
    hint = f" Did you mean: {'; '.join(close)}?" if close else ""
    return NotInCatalog(f"The catalog has no {kind} '{name}'.{hint}")

"""All that decides a product's list: the method, the filters, and what the list as a whole keeps to."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from typing import Any

from pydantic import TypeAdapter, ValidationError

from prodsim_core.indexes.filters import Filter, as_text
from prodsim_core.runtime.errors import ProdsimError, unknown_choice

LIST_LENGTH = 10


@dataclass(frozen=True)
class Rules(Filter):
    """A `Filter`, what the list as a whole must keep to, and how it is ranked."""

    at_most: Mapping[str, int] = field(default_factory=dict)
    """Column -> how many products of a list may share a value in it. Blanks are not counted."""
    one_variant: bool = False
    """One size or colour of each product, and none of the query itself."""
    min_score: float | None = None
    pinned: Sequence[tuple[str, str]] = ()
    """Pairs of ids: the second heads the list of the first, as long as it meets `where`."""
    banned: Sequence[tuple[str, str]] = ()
    """Pairs of ids that are never in each other's lists."""
    method: str | None = None
    """By default the build's first."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """Block -> multiplier, for the methods that have blocks."""
    collapse: bool = False
    """Show one of the listings that share a title and a brand, and count them in the column `listings`."""
    k: int | None = None
    """The length of a list; by default 10."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.k is not None and self.k < 1:
            raise ProdsimError("Ask for at least one neighbour.")
        for name in ("min_price", "max_price", "price_within", "min_score"):
            if math.isnan(getattr(self, name) or 0):
                raise ProdsimError(f"The rule '{name}' needs a number.")
        for column, most in self.at_most.items():
            if not isinstance(most, int) or most < 1:
                raise ProdsimError(
                    f"'At most' takes a whole number from 1 up, as in brand=2, not {column}={most}."
                )
        for block, weight in self.weights.items():
            if not 0 <= weight <= 100:
                raise ProdsimError(f"The weight of '{block}' must be between 0 and 100.")
        for name in ("pinned", "banned"):
            pairs = getattr(self, name)
            if any(isinstance(pair, str | int) or len(pair) != 2 for pair in pairs):
                raise ProdsimError(f"Each of the {name} pairs is two ids, as in [('17', '42')].")
            object.__setattr__(self, name, tuple((as_text(one), as_text(other)) for one, other in pairs))
        object.__setattr__(self, "method", (self.method or "").strip().lower() or None)

    @property
    def length(self) -> int:
        return self.k or LIST_LENGTH

    @cached_property
    def key(self) -> str:
        """Equal among equal rules."""
        return repr(self.stated)

    @classmethod
    def of(cls, stated: Mapping[str, Any]) -> "Rules":
        """From what `stated` gave."""
        names = [each.name for each in fields(cls)]
        for name in stated.keys() - names:
            raise unknown_choice("rule", name, names)
        try:
            return _validator().validate_python(stated)
        except ValidationError as error:
            first = error.errors()[0]
            raise ProdsimError(f"The rule '{first['loc'][0]}' is wrong: {first['msg']}.") from None

    def __str__(self) -> str:
        """In words."""

        def listed(name: str, value: Any) -> str:
            if isinstance(value, Mapping):
                wording = "{1} of one {0}" if name == "at_most" else "{0} × {1:g}"
                return ", ".join(wording.format(*each) for each in value.items())
            if isinstance(value, tuple):
                return ", ".join(each if isinstance(each, str) else "=".join(each) for each in value)
            if isinstance(value, str):
                return value
            return "" if value is True else f"{value:g}" + "%" * (name == "price_within")

        return "; ".join(
            f"{name.replace('_', ' ')} {listed(name, value)}".strip() for name, value in self.stated.items()
        )

    def combined(self, more: Filter | None) -> "Rules":
        """Lists add up. Where both have one value, that of `more` counts."""
        stated, added = dict(self.stated), more.stated if more else {}
        if not added:
            return self
        if not stated and isinstance(more, Rules):
            return more
        for name, value in added.items():
            if isinstance(value, tuple):
                value = tuple(dict.fromkeys(stated.get(name, ()) + value))
            stated[name] = {**stated.get(name, {}), **value} if isinstance(value, Mapping) else value
        return Rules(**stated)


@cache
def _validator() -> TypeAdapter[Rules]:
    return TypeAdapter(Rules)

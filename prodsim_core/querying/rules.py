"""Rules for a whole list of neighbours, beyond those that each product must meet."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from pydantic import TypeAdapter, ValidationError

from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.search.filters import Filter


@dataclass(frozen=True)
class Rules(Filter):
    """A `Filter`, and what the list as a whole must keep to."""

    at_most: Mapping[str, int] = field(default_factory=dict)
    """Column -> how many products of a list may share a value in it. Blanks are not counted."""
    one_variant: bool = False
    """One size or colour of each product, and none of the query itself."""
    min_score: float | None = None
    pinned: Sequence[tuple[str, str]] = ()
    """Pairs of ids: the second heads the list of the first, as long as it meets `where`."""
    banned: Sequence[tuple[str, str]] = ()
    """Pairs of ids that are never in each other's lists."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for column, most in self.at_most.items():
            if not isinstance(most, int) or most < 1:
                raise ProdsimError(
                    f"'At most' takes a whole number from 1 up, as in brand=2, not {column}={most}."
                )
        for name in ("pinned", "banned"):
            if any(isinstance(pair, str) or len(pair) != 2 for pair in getattr(self, name)):
                raise ProdsimError(f"Each of the {name} pairs is two ids, as in [('17', '42')].")
            object.__setattr__(
                self, name, tuple((str(one), str(other)) for one, other in getattr(self, name))
            )

    @property
    def stated(self) -> dict[str, Any]:
        """What differs from no rules at all, as plain data."""
        nothing = asdict(Rules())
        return {name: value for name, value in asdict(self).items() if value != nothing[name]}

    @classmethod
    def of(cls, stated: Mapping[str, Any]) -> "Rules":
        """From what `stated` gave."""
        names = [each.name for each in fields(cls)]
        for name in stated.keys() - names:
            raise unknown_choice("rule", name, names)
        try:
            return TypeAdapter(cls).validate_python(stated)
        except ValidationError as error:
            first = error.errors()[0]
            raise ProdsimError(f"The rule '{first['loc'][0]}' is wrong: {first['msg']}.") from None

    def __str__(self) -> str:
        """In words."""

        def listed(name: str, value: Any) -> str:
            if isinstance(value, dict):
                return ", ".join(f"{most} of one {column}" for column, most in value.items())
            if isinstance(value, tuple):
                return ", ".join(each if isinstance(each, str) else "=".join(each) for each in value)
            return "" if value is True else f"{value:g}" + "%" * (name == "price_within")

        return "; ".join(
            f"{name.replace('_', ' ')} {listed(name, value)}".strip() for name, value in self.stated.items()
        )

    def combined(self, more: Filter | None) -> "Rules":
        """Lists add up. Where both have one value, that of `more` counts."""
        stated = self.stated
        for name, value in Rules(**asdict(more or Filter())).stated.items():
            if isinstance(value, tuple):
                value = tuple(dict.fromkeys(stated.get(name, ()) + value))
            stated[name] = stated.get(name, {}) | value if isinstance(value, dict) else value
        return Rules(**stated)

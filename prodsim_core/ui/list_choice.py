"""The list that Explore, Compare and Lists show. Saved rules fill the controls, and the URL holds what differs."""

from typing import Any

import streamlit as st

from prodsim_core import Rules, Workspace
from prodsim_core.search.comparison import side_by_side_methods
from prodsim_core.ui import url

MOST_METHODS, MOST_RESULTS, _MOST_WEIGHT = 4, 100, 3.0
WEIGHT, _CAP = "w_", "cap_of_"
_PARAMETERS = (
    *(
        "category",
        "brand",
        "min_price",
        "max_price",
        "same_category",
        "other_brand",
        "within",
        "same",
        "other",
    ),
    *("where", "cap_by", "cap", "one_variant", "min_score", "pin", "ban", "collapse", "k"),
)
Binding = dict[str, Any]


class ListChoice:
    """Read from the URL. Its bindings are spread into widgets, which need not be drawn for `rules` to hold."""

    def __init__(self, workspace: Workspace, several_methods: bool = False) -> None:
        self.build = build = workspace.current
        self.saved = url.choice("rules", workspace.rules.names(), None, "set of rules", [*changes(), "m"])
        self.name: str | None = url.value(self.saved)
        self._base = base = workspace.rules.get(self.name) if self.name else Rules()
        self.method = self._method_binding(several_methods)
        self.methods: list[str] = url.value(self.method) if several_methods else [url.value(self.method)]

        columns = [name for name in build.columns.names if name not in ("id", "description", "image")]
        # Saved rules may spell a name in another way, or hold one that the catalog has lost.
        self.options = {
            name: list(dict.fromkeys([*known, *getattr(base, name)]))
            for name, known in {
                "categories": build.facets.branches,
                "brands": filter(None, build.facets.brands),
                **dict.fromkeys(("same", "other", "at_most"), columns),
            }.items()
        }
        self.longest = max(MOST_RESULTS, base.length)
        self.bound = {
            "categories": url.choices(
                "category", self.options["categories"], base.categories, noun="category"
            ),
            "brands": url.choices("brand", self.options["brands"], base.brands, noun="brand"),
            "min_price": url.amount("min_price", base.min_price),
            "max_price": url.amount("max_price", base.max_price),
            "same_category": url.flag("same_category", base.same_category),
            "other_brand": url.flag("other_brand", base.other_brand),
            "price_within": url.amount("within", base.price_within),
            "same": url.choices("same", self.options["same"], base.same, noun="column"),
            "other": url.choices("other", self.options["other"], base.other, noun="column"),
            "where": url.entries("where", base.where),
            "one_variant": url.flag("one_variant", base.one_variant),
            "min_score": url.amount("min_score", base.min_score, -1e15),
            "collapse": url.flag("collapse", base.collapse),
            "k": url.number("k", base.length, 1, self.longest),
        }
        self._pairs = {
            name: {f"{one}={other}": (one, other) for one, other in getattr(base, name)}
            for name in ("pinned", "banned")
        }
        self.pairs = {
            "pinned": url.entries("pin", list(self._pairs["pinned"])),
            "banned": url.entries("ban", list(self._pairs["banned"])),
        }
        self.capped = url.choices("cap_by", self.options["at_most"], list(base.at_most), noun="column")
        self.caps = {
            column: url.number(_CAP + column, url.read_number("cap", base.at_most.get(column, 2), 1), 1)
            for column in url.value(self.capped)
        }
        self.blocks = {
            key: label for name in self.methods for key, label in build.method(name).blocks.items()
        }
        self.heaviest = float(max([_MOST_WEIGHT, *base.weights.values()]))
        self.weights = {
            key: url.number(WEIGHT + key, float(base.weights.get(key, 1)), 0, self.heaviest)
            for key in self.blocks
        }

    @property
    def rules(self) -> Rules:
        """All that the controls say. Of several methods, it holds the one that the rest is meant for."""
        values = {name: url.value(binding) for name, binding in self.bound.items()}
        for name, binding in self.pairs.items():
            values[name] = [self._pairs[name].get(text) or _pair(text) for text in url.value(binding)]
        weights = {
            key: url.value(binding) for key, binding in self.weights.items() if url.value(binding) != 1
        }
        able = [name for name in self.methods if not weights or self.build.method(name).blocks]
        method = self._base.method if self._base.method in able else next(iter(able), None)
        caps = {column: url.value(binding) for column, binding in self.caps.items()}
        return Rules(**values, at_most=caps, weights=weights, method=method)

    @property
    def given(self) -> Rules | str:
        """What to pass as `rules`: the name, as the nightly job does, unless a control has been moved."""
        return self.name if self.name and not changes() else self.rules

    def clear(self) -> None:
        """Every rule goes. The methods stay."""
        url.change(dict.fromkeys([*changes(), "rules"]) | ({"m": self.methods} if self._base.method else {}))

    def _method_binding(self, several: bool) -> Binding:
        build, own = self.build, self._base.method
        if own and own not in build.methods:
            url.say_gone("method", own)
        first = [own] if own and own in build.methods else []
        if several:
            usual = list(dict.fromkeys(first + side_by_side_methods(build)))[:2]
            return url.choices("m", build.methods, usual, MOST_METHODS, "method")
        return url.choice("m", build.methods, (first or build.methods)[0], "method")


def changes() -> list[str]:
    """The URL's parameters that add to the saved rules, or take their place."""
    return [name for name in st.query_params if name in _PARAMETERS or name.startswith((WEIGHT, _CAP))]


def _pair(text: str) -> tuple[str, str]:
    one, _, other = text.partition("=")
    return one.strip(), other.strip()

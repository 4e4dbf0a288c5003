"""The filters and block sliders of Explore and Compare."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import streamlit as st

from prodsim_core.builds.build import Build
from prodsim_core.querying.query import Query
from prodsim_core.querying.ranking import SearchOptions
from prodsim_core.search.filters import Filter
from prodsim_core.ui import url
from prodsim_core.ui.text import plain

_WEIGHT = "w_"
_MOST_WEIGHT = 3.0


def filter_controls(build: Build, query: Query | None, k: int) -> SearchOptions:
    """A filter relative to something that the query lacks is greyed out and ignored."""
    facets = build.facets
    has_category = query is not None and bool(query.product["category"])
    has_brand = query is not None and bool(query.product["brand"])
    has_price = query is not None and bool(np.isfinite(query.product["price"]))
    brands = [brand for brand in facets.brands if brand]
    bound = {
        "categories": url.choices("category", facets.branches),
        "brands": url.choices("brand", brands),
        "min_price": url.number("min_price", None),
        "max_price": url.number("max_price", None),
        "same_category": url.flag("same_category"),
        "other_brand": url.flag("other_brand"),
        "price_within": url.number("within", None),
    }
    usable = {"same_category": has_category, "other_brand": has_brand, "price_within": has_price}
    values = {name: url.value(binding) for name, binding in bound.items() if usable.get(name, True)}
    count, collapse = url.number("k", k, 1, 100), url.flag("collapse", True)
    active = sum(value is not None and value is not False and value != [] for value in values.values())
    panel = st.popover(
        f"Filters ({active})" if active else "Filters",
        icon=":material/filter_list:",
        type="primary" if active else "secondary",
        key="filters",
        on_change="rerun",
    )
    if panel.open:
        with panel, st.container(width=420):
            if facets.branches:
                st.multiselect("Category", list(facets.branches), select_all=False, **bound["categories"])
            if brands:
                st.multiselect("Brand", brands, select_all=False, **bound["brands"])
            if facets.has_prices:
                with st.container(horizontal=True):
                    st.number_input("Price from", 0.0, value=None, **bound["min_price"])
                    st.number_input("Price up to", 0.0, value=None, **bound["max_price"])
                    st.number_input(
                        "Within % of query",
                        0.0,
                        value=None,
                        step=5.0,
                        disabled=not has_price,
                        **bound["price_within"],
                    )
            with st.container(horizontal=True):
                st.toggle("Same category", disabled=not has_category, **bound["same_category"])
                st.toggle("Another brand", disabled=not has_brand, **bound["other_brand"])
            with st.container(horizontal=True, vertical_alignment="bottom"):
                st.number_input("Results", 1, 100, width=130, **count)
                st.toggle("Collapse relistings", help="Show listings that share a title once.", **collapse)
    return SearchOptions(url.value(count), Filter(**values), collapse=url.value(collapse), explain=True)


def with_block_sliders(build: Build, methods: Sequence[str], options: SearchOptions) -> SearchOptions:
    blocks = {key: label for name in methods for key, label in build.method(name).blocks.items()}
    if not blocks:
        return options
    bound = {key: url.number(_WEIGHT + key, 1.0, 0, _MOST_WEIGHT) for key in blocks}
    weights = {key: url.value(binding) for key, binding in bound.items() if url.value(binding) != 1}
    panel = st.expander(
        "Reweight the concatenated layer" + (f" ({len(weights)} changed)" if weights else ""),
        icon=":material/tune:",
        type="compact",
        key="blocks",
        on_change="rerun",
    )
    if panel.open:
        with panel:
            for column, (key, label) in zip(st.columns(len(blocks)), blocks.items(), strict=True):
                column.slider(plain(label), 0.0, _MOST_WEIGHT, step=0.25, format="%g", **bound[key])
            reset = dict.fromkeys(_WEIGHT + key for key in blocks)
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption("Each block is one view of a listing. 0 switches it off; 2 doubles its weight.")
                st.button(
                    "Reset", on_click=url.change, args=(reset,), type="tertiary", icon=":material/undo:"
                )
    return replace(options, weights=weights)

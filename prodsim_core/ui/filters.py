"""The controls for the filters and rules of Explore, Compare and Lists."""

from dataclasses import replace

import streamlit as st

from prodsim_core.ui import url
from prodsim_core.ui.list_choice import WEIGHT, Binding, ListChoice, changes
from prodsim_core.ui.saved_rules import saved_controls
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit


def filter_controls(visit: Visit, choice: ListChoice, with_length: bool = True) -> None:
    # The label stays the same, or the browser would take it for another button and close the panel.
    panel = st.popover("Filters", icon=":material/filter_list:", key="filters", on_change="rerun")
    if panel.open:
        with panel, st.container(width=440):
            products, lists, kept = st.tabs(["Products", "The list", "Saved rules"], key="filter-tab")
            with products:
                _product_controls(choice)
            with lists:
                _list_controls(choice, with_length)
            with kept:
                saved_controls(visit, choice)


def show_rules(choice: ListChoice) -> None:
    """What is on, in words, and the sliders of a method that has blocks."""
    words = str(replace(choice.rules, method=None, k=None))
    if words or choice.name:
        heading = f"Rules “{choice.name}”{', changed' * bool(changes())}" if choice.name else "Filters"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(plain(f"{heading}: {words[:300] or 'no filter'}"), width="content")
            st.button("Clear", on_click=choice.clear, type="tertiary")
    if choice.blocks:
        _block_sliders(choice)


def _product_controls(choice: ListChoice) -> None:
    bound, options = choice.bound, choice.options
    for label, name in (("Category", "categories"), ("Brand", "brands")):
        if options[name]:
            st.multiselect(label, options[name], select_all=False, **bound[name])
    if choice.build.facets.has_prices:
        with st.container(horizontal=True):
            st.number_input("Price from", value=None, **bound["min_price"])
            st.number_input("Price up to", value=None, **bound["max_price"])
            st.number_input("Within % of query", value=None, step=5.0, **bound["price_within"])
    with st.container(horizontal=True):
        st.toggle("Same category", **bound["same_category"])
        st.toggle("Another brand", **bound["other_brand"])
    with st.container(horizontal=True):
        st.multiselect("Same value in", options["same"], select_all=False, **bound["same"])
        st.multiselect("Another value in", options["other"], select_all=False, **bound["other"])
    _entries("Conditions", "Such as stock>0 or colour=red, then Enter", bound["where"])


def _list_controls(choice: ListChoice, with_length: bool) -> None:
    bound = choice.bound
    st.multiselect(
        "Limit the products with one value in",
        choice.options["at_most"],
        placeholder="Choose a column",
        help="Hybrid and Tuned list a title once. Choose “title” here to allow more.",
        select_all=False,
        **choice.capped,
    )
    for column, binding in choice.caps.items():
        st.number_input(plain(f"At most with one {column}"), 1, **binding)
    st.toggle("One size or colour of each product", **bound["one_variant"])
    st.toggle(
        "Collapse relistings", help="Show listings that share a title and a brand once.", **bound["collapse"]
    )
    with st.container(horizontal=True):
        st.number_input("Lowest score", value=None, step=0.05, **bound["min_score"])
        if with_length:
            st.number_input("Results", 1, choice.longest, **bound["k"])
    _entries("Pinned pairs", "ID=ID: the second heads the first one's list", choice.pairs["pinned"])
    _entries("Banned pairs", "ID=ID: never in each other's lists", choice.pairs["banned"])


def _entries(label: str, hint: str, binding: Binding) -> None:
    st.multiselect(
        label, url.value(binding), placeholder=hint, accept_new_options=True, select_all=False, **binding
    )


def _block_sliders(choice: ListChoice) -> None:
    panel = st.expander(
        "Reweight the concatenated layer",
        icon=":material/tune:",
        type="compact",
        key="blocks",
        on_change="rerun",
    )
    if panel.open:
        with panel:
            for column, (key, label) in zip(
                st.columns(len(choice.blocks)), choice.blocks.items(), strict=True
            ):
                column.slider(
                    plain(label), 0.0, choice.heaviest, step=0.25, format="%g", **choice.weights[key]
                )
            reset = dict.fromkeys(WEIGHT + key for key in choice.blocks)
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption("Each block is one view of a listing. 0 switches it off; 2 doubles its weight.")
                st.button(
                    "Reset", on_click=url.change, args=(reset,), type="tertiary", icon=":material/undo:"
                )

"""The filters and rules of Explore, Compare and Lists. They live in the URL."""

from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from prodsim_core import Build, Query, Rules
from prodsim_core.runtime.names import LONGEST_NAME
from prodsim_core.ui import url
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit, writer

RESULTS = 10
_Bindings = dict[str, dict[str, Any]]
_PARAMETERS = (
    *("category", "brand", "min_price", "max_price", "same_category", "other_brand", "within"),
    *("same", "other", "where", "cap_by", "cap", "one_variant", "min_score", "pin", "ban"),
)


def filter_controls(visit: Visit, query: Query | None, for_all: bool = False) -> Rules:
    """A filter relative to something that the query lacks is greyed out and ignored, unless it is `for_all`."""
    build, saved = visit.workspace.current, visit.workspace.rules
    columns = [name for name in build.columns.names if name not in ("id", "description", "image")]
    bound = {
        "categories": url.choices("category", build.facets.branches),
        "brands": url.choices("brand", _brands(build)),
        "min_price": url.number("min_price", None),
        "max_price": url.number("max_price", None),
        "same_category": url.flag("same_category"),
        "other_brand": url.flag("other_brand"),
        "price_within": url.number("within", None),
        "same": url.choices("same", columns),
        "other": url.choices("other", columns),
        "where": url.entries("where"),
        "one_variant": url.flag("one_variant"),
        "min_score": url.number("min_score", None, -1e15),
    }
    more = {"by": url.choice("cap_by", columns, None), "most": url.number("cap", 2, 1, 100)}
    more |= {
        "pinned": url.entries("pin"),
        "banned": url.entries("ban"),
        "saved": url.choice("rules", saved.names(), None, "set of rules"),
    }
    lacking = set() if for_all else _lacking(query)
    values = {name: url.value(binding) for name, binding in bound.items() if name not in lacking}
    by, most, pinned, banned, name = map(url.value, more.values())
    pairs = {"pinned": pinned, "banned": banned}
    values |= {
        kind: [tuple(part.strip() for part in text.partition("=")[::2]) for text in texts]
        for kind, texts in pairs.items()
    }
    rules = (saved.get(name) if name else Rules()).combined(Rules(**values, at_most={by: most} if by else {}))

    # The label stays the same, or the browser would take it for another button and close the panel.
    panel = st.popover("Filters", icon=":material/filter_list:", key="filters", on_change="rerun")
    if panel.open:
        with panel, st.container(width=440):
            products, lists, kept = st.tabs(["Products", "The list", "Saved rules"], key="filter-tab")
            with products:
                _product_controls(build, columns, bound, lacking)
            with lists:
                _list_controls(columns, bound | more, for_all)
            with kept:
                _saved_controls(visit, rules, more["saved"])
    if query is not None and not for_all:
        rules = replace(rules, **{name: getattr(Rules(), name) for name in lacking})
    return rules


def show_rules(rules: Rules) -> None:
    if rules.stated:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(plain(f"Filters: {rules}"), width="content")
            st.button(
                "Clear", on_click=url.change, args=(dict.fromkeys([*_PARAMETERS, "rules"]),), type="tertiary"
            )


def _brands(build: Build) -> list[str]:
    return [brand for brand in build.facets.brands if brand]


def _lacking(query: Query | None) -> set[str]:
    product: Any = {"category": "", "brand": "", "price": np.nan} if query is None else query.product
    has = {
        "same_category": product["category"],
        "other_brand": product["brand"],
        "price_within": np.isfinite(product["price"]),
    }
    has |= dict.fromkeys(("same", "other"), query is not None and (query.listed or query.described))
    return {name for name, present in has.items() if not present}


def _product_controls(build: Build, columns: list[str], bound: _Bindings, lacking: set[str]) -> None:
    def relative(name: str) -> dict[str, Any]:
        return bound[name] | {"disabled": name in lacking}

    if build.facets.branches:
        st.multiselect("Category", list(build.facets.branches), select_all=False, **bound["categories"])
    if brands := _brands(build):
        st.multiselect("Brand", brands, select_all=False, **bound["brands"])
    if build.facets.has_prices:
        with st.container(horizontal=True):
            st.number_input("Price from", 0.0, value=None, **bound["min_price"])
            st.number_input("Price up to", 0.0, value=None, **bound["max_price"])
            st.number_input("Within % of query", 0.0, value=None, step=5.0, **relative("price_within"))
    with st.container(horizontal=True):
        st.toggle("Same category", **relative("same_category"))
        st.toggle("Another brand", **relative("other_brand"))
    with st.container(horizontal=True):
        st.multiselect("Same value in", columns, select_all=False, **relative("same"))
        st.multiselect("Another value in", columns, select_all=False, **relative("other"))
    _entries("Conditions", "Such as stock>0 or colour=red, then Enter", bound["where"])


def _list_controls(columns: list[str], bound: _Bindings, for_all: bool) -> None:
    with st.container(horizontal=True):
        st.number_input("At most", 1, 100, width=130, **bound["most"])
        st.selectbox("with one value in", columns, index=None, placeholder="Choose a column", **bound["by"])
    st.toggle("One size or colour of each product", **bound["one_variant"])
    if not for_all:
        st.toggle(
            "Collapse relistings",
            help="Show listings that share a title and a brand once.",
            **url.flag("collapse"),
        )
    with st.container(horizontal=True):
        st.number_input("Lowest score", value=None, step=0.05, **bound["min_score"])
        if not for_all:
            st.number_input("Results", 1, 100, **url.number("k", RESULTS, 1, 100))
    _entries("Pinned pairs", "ID=ID: the second heads the first one's list", bound["pinned"])
    _entries("Banned pairs", "ID=ID: never in each other's lists", bound["banned"])


def _entries(label: str, hint: str, binding: dict[str, Any]) -> None:
    st.multiselect(
        label, url.value(binding), placeholder=hint, accept_new_options=True, select_all=False, **binding
    )


def _saved_controls(visit: Visit, rules: Rules, chosen: dict[str, Any]) -> None:
    st.selectbox("Use saved rules", visit.workspace.rules.names(), index=None, placeholder="None", **chosen)
    if not visit.may_write("lead"):
        return
    with st.form("save-rules", border=False):
        st.text_input("Save all that is on now as", url.value(chosen) or "", LONGEST_NAME, "rules-name")
        with st.container(horizontal=True):
            st.form_submit_button("Save", type="primary", on_click=_save, args=(rules,))
            st.form_submit_button(
                "Delete", disabled=not url.value(chosen), on_click=_delete, args=(url.value(chosen),)
            )


@friendly_errors()
def _save(rules: Rules) -> None:
    name = " ".join(st.session_state["rules-name"].split())
    writer("lead").workspace.rules.save(name, rules)
    url.change(dict.fromkeys(_PARAMETERS) | {"rules": name})


@friendly_errors()
def _delete(name: str) -> None:
    writer("lead").workspace.rules.delete(name)
    url.change({"rules": None})

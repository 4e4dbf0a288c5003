"""Where two methods disagree."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from prodsim_core.insights.insights import Insights
from prodsim_core.methods.registry import method_label
from prodsim_core.search.comparison import side_by_side_methods
from prodsim_core.ui import url
from prodsim_core.ui.choosers import method_labels, select
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.html import show_html
from prodsim_core.ui.insights.table import answered, navigate, page_of

_CATEGORIES_SHOWN = 200


def show_disagreement(insights: Insights, bar: DeltaGenerator) -> None:
    built = insights.build.methods
    if len(built) < 2:
        st.info("This build has one method, and it takes two to disagree.", icon=":material/info:")
        return
    with bar:
        first, second = (
            select(f"{name.capitalize()} method", name, method_labels(built), 180, default)
            for name, default in zip(("first", "second"), side_by_side_methods(insights.build), strict=False)
        )
    if not answered(insights, ("disagreement", first, second)):
        return
    found = insights.disagreement(first, second)
    category = st.query_params.get("category")
    if not (found.by_category["category"] == category).any():
        category = None
    products = found.of_category(category)
    page = page_of(products, ("title", "first", "second", "shared"), "shared")
    with bar:
        names = {"first": f"nearest_by_{first}", "second": f"nearest_by_{second}"}
        download_table(
            lambda: page.listed.drop(columns="row").rename(columns=names), "disagreement", label="This list"
        )

    def acted(action: str, value: str) -> None:
        if action == "category":
            url.change({"category": None if value == category else value, "from": None})
        else:
            navigate(page, action, value, found.methods)

    show_html(
        "insight_list",
        "insight-list",
        acted,
        kind="disagreement",
        page=page,
        k=found.k,
        labels=[method_label(first), method_label(second)],
        histogram=found.histogram(category),
        mean=products["shared"].mean(),
        categories=found.by_category.head(_CATEGORIES_SHOWN).to_dict("records"),
        category=category,
        notes=found.notes,
        currency=insights.build.manifest.catalog.currency,
    )

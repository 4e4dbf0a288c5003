"""Rankings as cards, as a table, or side by side, with what a user can do from there."""

from itertools import pairwise
from typing import Literal

import streamlit as st

from prodsim_core import METHODS, Comparison, method_label as method_label
from prodsim_core.ui import url
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.html import show_html
from prodsim_core.ui.query_box import walk_to
from prodsim_core.ui.search_options import synonyms_button
from prodsim_core.ui.tour.examples import save_view_button
from prodsim_core.ui.visit import Visit

ResultsLayout = Literal["cards", "table", "columns"]


def show_results(visit: Visit, comparison: Comparison, layout: ResultsLayout) -> None:
    hits = {name: ranking.hits.to_dict("records") for name, ranking in comparison.rankings.items()}
    # By the rows that were shown, so that a late click cannot be taken for another pair.
    corrections = {
        f"{name} {below['row']} {above['row']}": (below["row"], above["row"], name)
        for name, listed in hits.items()
        for above, below in pairwise(listed)
    }

    def acted(action: str, value: str) -> None:
        if action == "walk":
            walk_to(value)
        elif value in corrections:
            from prodsim_core.ui.label.corrections import record_correction

            record_correction(comparison.query, *corrections[value])

    show_html(
        "results",
        "results",
        acted,
        layout=layout,
        comparison=comparison,
        hits=hits,
        methods=METHODS,
        may_correct=visit.may_write("labeler") and not comparison.query.is_photo,
        currency=visit.workspace.current.manifest.catalog.currency,
    )


def show_actions(visit: Visit, comparison: Comparison, page: Literal["explore", "compare"]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if any(len(ranking.hits) for ranking in comparison.rankings.values()):
            download_table(lambda: comparison.table, "neighbours")
        if not comparison.query.is_photo:
            save_view_button(visit, page, comparison)
            if not comparison.query.listed:
                synonyms_button(visit)
        carried = {name: values for name, values in url.parameters().items() if name not in ("m", "view")}
        other, label = (
            ("compare", "Compare methods") if page == "explore" else ("explore", "Explore this query")
        )
        st.page_link(f"pages/{other}.py", label=label, icon=":material/arrow_forward:", query_params=carried)
        st.page_link(
            "pages/lists.py",
            label="Export every product's list",
            icon=":material/list_alt:",
            query_params=carried,
        )

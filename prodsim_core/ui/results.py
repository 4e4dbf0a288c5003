"""Rankings as cards, as a table, or side by side, with what a user can do from there."""

from contextlib import nullcontext
from itertools import pairwise
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from prodsim_core import Comparison
from prodsim_core.search.query import Query
from prodsim_core.ui import filters, url
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.html import show_html
from prodsim_core.ui.list_choice import ListChoice
from prodsim_core.ui.query_box import show_query, walk_to
from prodsim_core.ui.search_options import synonyms_button
from prodsim_core.ui.shell import carried_parameters
from prodsim_core.ui.tour.examples import save_view_button
from prodsim_core.ui.visit import Visit

ResultsLayout = Literal["cards", "table", "columns"]


def search(visit: Visit, query: Query, choice: ListChoice) -> tuple[Comparison, DeltaGenerator]:
    """It shows the query and the rules. Also gives the place between the two."""
    heading = st.container()
    filters.show_rules(choice)
    with st.spinner("Looking at the photo") if query.is_photo else nullcontext():
        comparison = visit.workspace.similar(query, methods=choice.methods, rules=choice.given, explain=True)
    with heading:
        show_query(comparison)
    return comparison, heading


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
        may_correct=visit.may_write("labeler") and not comparison.query.is_photo,
        currency=visit.workspace.current.manifest.catalog.currency,
    )


def show_actions(visit: Visit, comparison: Comparison, page: Literal["explore", "compare"]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if any(comparison.rankings.values()):
            download_table(lambda: comparison.table, "neighbours")
        if not comparison.query.is_photo:
            save_view_button(visit, page, comparison)
            if not comparison.query.listed:
                synonyms_button(visit)
        other = ("compare", "Compare methods") if page == "explore" else ("explore", "Explore this query")
        for name, label, icon in (
            (*other, "arrow_forward"),
            ("lists", "Export every product's list", "list_alt"),
        ):
            carried = carried_parameters(page, name, url.parameters())
            st.page_link(f"pages/{name}.py", label=label, icon=f":material/{icon}:", query_params=carried)

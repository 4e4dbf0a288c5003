"""Every product's list: making them, their coverage, and the downloads."""

import streamlit as st

from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.html import show_html
from prodsim_core.ui.list_choice import ListChoice
from prodsim_core.ui.uploads import remembered
from prodsim_core.ui.visit import Visit

MOST_PRODUCTS = 200_000
_ASKED, _SHOWN = "lists-asked", 8
_PROBLEMS = {
    "short list": ("length", "Too few products meet the rules."),
    "never recommended": ("recommended", "No other product's list has them."),
    "recommended everywhere": ("recommended", "They are in far more lists than their share."),
}


def show_lists(visit: Visit, choice: ListChoice, since: str | None) -> None:
    workspace = visit.workspace
    if len(workspace.current) > MOST_PRODUCTS:
        st.info(
            "This catalog is too large for a page. Save the rules, and run `prodsim neighbours --rules NAME`."
        )
        return
    key = (workspace.current.name, choice.name, choice.rules.key, since)
    if st.session_state.get(_ASKED) != key:
        st.button(
            "Make the lists",
            type="primary",
            icon=":material/list_alt:",
            on_click=st.session_state.update,
            args=({_ASKED: key},),
        )
        st.caption("Try the rules on single products in Explore first: the lists here are the same.")
        return
    method = st.query_params.get("m")
    lists = remembered(
        "lists",
        key,
        lambda progress: workspace.lists(method, None, progress, rules=choice.given, since=since),
    )
    coverage = lists.coverage
    with st.container(horizontal=True):
        download_table(lambda: lists.table, "neighbours", label="A row a neighbour")
        download_table(lambda: lists.wide, "neighbours-wide", label="A row a product")
        download_table(coverage.table, "coverage", label="Coverage")
    problems = {}
    for problem, (figure, meaning) in _PROBLEMS.items():
        rows = coverage.table[coverage.table["problem"].str.contains(problem)]
        rows = rows.sort_values(figure, ascending=figure == "length", kind="stable")
        problems[problem] = len(rows), meaning, rows[["id", "title", figure]].head(_SHOWN).to_numpy().tolist()
    show_html("coverage", "coverage", problems=problems, products=len(coverage.table), lists=lists)

"""What matching found: the summary, the table and the review queue."""

import streamlit as st

from prodsim_core import Catalog, Matches
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.ui import url
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.html import show_html
from prodsim_core.ui.review import show_review
from prodsim_core.ui.text import plain
from prodsim_core.ui.uploads import remembered
from prodsim_core.ui.visit import Visit, writer

MOST_PRODUCTS = 50_000
_ROWS_A_PAGE = 25
_RESULT = "match-result"
_VIEWS = {"all": "All", "same": "Same", "review": "Review", "different": "Not sold"}


def show_matches(visit: Visit, wanted: Catalog | str, method: str, k: int) -> None:
    workspace = visit.workspace
    size = wanted.strip().count("\n") + 1 if isinstance(wanted, str) else len(wanted.products)
    if size > MOST_PRODUCTS:
        raise ProdsimError(
            f"This page takes {MOST_PRODUCTS:,} products at a time. For {size:,}, run: prodsim match"
        )
    source, products = (
        (wanted, wanted.splitlines())
        if isinstance(wanted, str)
        else (st.session_state["match-file"][0], wanted)
    )
    key = (workspace.current.name, source, method, k)
    matches = remembered(
        _RESULT, key, lambda progress: workspace.match(products, method, k, progress=progress)
    )
    st.session_state[_RESULT] = key, (matches := matches.with_answers())

    ours = workspace.current.manifest.catalog.currency
    currencies = (ours if isinstance(wanted, str) else wanted.currency), ours
    show_html("matches", "match-summary", part="summary", summary=matches.summary)
    for note in matches.notes:
        st.caption(plain(note))
    with st.container(horizontal=True, vertical_alignment="center"):
        view = st.segmented_control(
            "Show",
            _VIEWS,
            format_func=_VIEWS.__getitem__,
            required=True,
            label_visibility="collapsed",
            **url.choice("show", list(_VIEWS)),
        )
        st.space("stretch")
        download_table(lambda: matches.with_answers().table, "matches", "csv", "Download CSV")
        download_table(lambda: matches.with_answers().table, "matches", "xlsx", "Download Excel")
    if view == "review":
        show_review(
            visit,
            key,
            matches.queue,
            matches.pair,
            matches.answer,
            ("Their listing", "Our listing"),
            currencies,
        )
    else:
        _show_table(visit, matches, view, currencies)


def _show_table(visit: Visit, matches: Matches, view: str, currencies: tuple[str, str]) -> None:
    best = matches.best if view == "all" else matches.best[matches.best["decision"] == view]
    start = url.read_number("start", 0, high=max(len(best) - 1, 0))

    def acted(action: str, value: str) -> None:
        if action == "page":
            url.change({"start": value})
        elif value.isdecimal() and int(value) in best.index:
            matches.answer(int(value), None if action == "undo" else action, writer("labeler").person or "")

    show_html(
        "matches",
        "match-table",
        acted,
        part="table",
        rows=best.iloc[start : start + _ROWS_A_PAGE].to_dict("index"),
        start=start,
        step=_ROWS_A_PAGE,
        total=len(best),
        currencies=currencies,
        may_answer=visit.may_write("labeler"),
    )

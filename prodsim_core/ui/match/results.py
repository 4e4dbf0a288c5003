"""What matching found: the summary, the table, the review queue and the answers."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from prodsim_core import Matches
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress
from prodsim_core.ui import review, url
from prodsim_core.ui.choosers import segments
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.html import show_html
from prodsim_core.ui.judge_control import ask_a_model
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.uploads import remembered
from prodsim_core.ui.visit import Visit, writer

MOST_PRODUCTS = 50_000
_RESULT, _LISTED = "match-result", "match-listed"
_VIEWS = {
    "all": "All",
    "same": "Same",
    "review": "Review",
    "unsure": "Not sure",
    "different": "Not sold",
    "answers": "Answers",
}
_SIDES = ("Their listing", "Our listing")
_WORTH_LEARNING_FROM = 20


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
    matches = matches.with_answers().with_precision(review.asked_precision())

    head, bar = st.container(), st.container(horizontal=True, vertical_alignment="center")
    with bar:
        view = segments("Show", "show", _VIEWS, clears=["start"])
        st.space("stretch")
        with st.popover("Options", icon=":material/tune:"):
            review.precision_control()
            estimates = st.toggle("Estimate what each would cost here", **url.flag("estimates"))
            st.markdown("**Ask a language model about the doubtful pairs**")
            request = ask_a_model(visit, "match")
    with head:
        if request:
            with friendly_errors():
                examiner = workspace.labels.examiner
                matches = _after(lambda progress: matches.with_judge(examiner(*request, progress)))
        # Before the queue may be called empty, it must be so for a new upload of the file too.
        if view == "review" and (not matches.queue or st.session_state.pop("match-learn", False)):
            matches = _after(matches.relearnt)
        if estimates:
            matches = _after(matches.with_estimates)
        st.session_state[_RESULT] = key, matches
        show_html("matches", "match-summary", part="summary", summary=matches.summary, audit=matches.audit)
        if notes := [note for note in matches.notes if note != str(matches.audit)]:
            st.caption(plain(" ".join(notes)))
    with bar:
        for format, label in ("csv", "Download CSV"), ("xlsx", "Download Excel"):
            name = "matches" if view == "all" else f"matches-{view}"
            download_table(lambda: _download(matches.with_answers(), view), name, format, label)  # type: ignore[arg-type]

    ours = workspace.current.manifest.catalog.currency
    currencies = (ours if isinstance(wanted, str) else wanted.currency), ours
    # The rows stay while the view does, so that an answered pair stays under the pointer, with its Undo.
    state = key, view, id(matches.review.judged), matches.review.precision, id(matches.review.opinions)
    listed = remembered(_LISTED, state, lambda _: matches.keys(None if view == "all" else view))
    if view == "review":
        review.show_review(visit, key, matches.review, _SIDES, currencies)
        if matches.unlearnt >= _WORTH_LEARNING_FROM:
            learn = {"match-learn": True}
            label = f"Learn from {matches.unlearnt:,} new answers"
            st.button(label, icon=":material/school:", on_click=lambda: st.session_state.update(learn))
    elif view == "answers":
        review.show_answers(visit, key, matches.review, _SIDES)
    else:
        _show_table(visit, matches, listed, currencies)


def _after(work: Callable[[Progress], Matches]) -> Matches:
    """It shows the progress."""
    return remembered("match-work", object(), work)


def _download(matches: Matches, view: str) -> pd.DataFrame:
    """What the view holds. All has every candidate, and Review the answered pairs too."""
    if view == "all":
        return matches.table
    answered = matches.review.history.index[: None if view in ("review", "answers") else 0]
    return matches.rows(matches.keys(view).union(answered))


def _show_table(visit: Visit, matches: Matches, listed: pd.Index, currencies: tuple[str, str]) -> None:
    start = review.page_start(len(listed))

    def acted(action: str, value: str) -> None:
        if action == "page":
            url.change({"start": value})
        elif value.isdecimal() and (key := int(value)) in listed:
            visitor = writer("labeler")
            if action != "undo":
                matches.review.answer(key, action, visitor.person or "", volunteered=True)
            elif key in review.undoable(visitor, now := matches.review.refreshed()):
                now.undo(key)

    show_html(
        "matches",
        "match-table",
        acted,
        part="table",
        rows=matches.rows(listed[start : start + review.ROWS_A_PAGE]).to_dict("index"),
        start=start,
        step=review.ROWS_A_PAGE,
        total=len(listed),
        currencies=currencies,
        may_answer=visit.may_write("labeler"),
        undoable=review.undoable(visit, matches.review),
    )

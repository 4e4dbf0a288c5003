"""The queue of pairs to answer by keyboard, and the answers so far. Match and Duplicates share both."""

from dataclasses import dataclass, field

import pandas as pd
import streamlit as st

from prodsim_core.labels.tasks.kinds import TASK_KINDS
from prodsim_core.review.review import Review
from prodsim_core.ui import url
from prodsim_core.ui.html import show_html
from prodsim_core.ui.job_progress import is_at_work
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit, writer
from prodsim_core.workspace import background

ROWS_A_PAGE = 25
_KIND = TASK_KINDS["pair"]
_WORTH_TUNING_FROM = 50
_LOWEST_PERCENT, _HIGHEST_PERCENT = 50, 99


@dataclass
class _Turn:
    name: object
    skipped: list[int] = field(default_factory=list)
    next: int | None = None
    """The pair on screen stays until it is answered, and one that was just taken back is asked again at once."""


def show_review(
    visit: Visit, name: object, review: Review, sides: tuple[str, str], currencies: tuple[str, str]
) -> None:
    """`name` tells one queue from another."""
    if (turn := st.session_state.get("review")) is None or turn.name != name:
        turn = st.session_state["review"] = _Turn(name)
    queue = review.queue
    places = {key: place for place, key in enumerate(turn.skipped, 1)} | {turn.next: -1}
    key = turn.next = min(queue, key=lambda key: places.get(key, 0), default=None)

    def acted(action: str, value: str) -> None:
        person, now = writer("labeler").person or "", review.refreshed()
        if action == "undo":
            for last in _own(now, person)[:1]:
                now.undo(last)
                turn.next = last
        elif value.isdecimal() and (shown := int(value)) not in now.said.index:
            turn.next = None
            if action == "skip":
                turn.skipped.append(shown)
            else:
                review.answer(shown, action, person)

    show_html(
        "review",
        "review-queue",
        acted,
        id=key,
        pair=None if key is None else review.pair(key),
        left=len(queue),
        answered=len(review.history),
        spot_checks=review.spot_checks,
        is_spot_check=key in queue[: review.spot_checks],
        can_undo=len(_own(review, visit.person or "")) > 0,
        buttons=_KIND.buttons,
        may_answer=visit.may_write("labeler"),
        sides=sides,
        currencies=currencies,
    )


def show_answers(visit: Visit, name: object, review: Review, sides: tuple[str, str]) -> None:
    """An answer that is taken back keeps its row until the next new one, so that it can be restored."""
    kept, listed = st.session_state.get("answers-listed", (None, review))
    standing = review.history["answer"]
    if kept != name or not listed.history["answer"].reindex(standing.index).equals(standing):
        listed = review
    st.session_state["answers-listed"] = name, listed
    history, start = listed.history, page_start(len(listed.history))

    def acted(action: str, value: str) -> None:
        if action == "page":
            url.change({"start": value})
        elif value.isdecimal() and int(value) in undoable(visitor := writer("labeler"), listed):
            if action == "undo":
                review.undo(int(value))
            else:
                listed.restore(int(value), visitor.person or history["person"][int(value)])

    show_html(
        "matches",
        "answers",
        acted,
        part="answers",
        rows=history.iloc[start : start + ROWS_A_PAGE].to_dict("index"),
        start=start,
        step=ROWS_A_PAGE,
        total=len(history),
        standing=review.said.index,
        undoable=undoable(visit, listed),
        sides=sides,
    )


def undoable(visit: Visit, review: Review) -> pd.Index:
    """A labeler's own answers; for a lead, everyone's."""
    if visit.may_write("lead"):
        return review.history.index[review.history["can_undo"]]
    return _own(review, visit.person or "")[: None if visit.may_write("labeler") else 0]


def page_start(total: int) -> int:
    return int(url.read_number("start", 0, high=max(total - 1, 0)))


def asked_precision() -> float | None:
    percent = url.read_number("precision", None, _LOWEST_PERCENT, _HIGHEST_PERCENT)
    return None if percent is None else percent / 100


def precision_control() -> None:
    st.number_input(
        "“Same” should be right, in %",
        float(_LOWEST_PERCENT),
        float(_HIGHEST_PERCENT),
        value=None,
        step=1.0,
        format="%g",
        placeholder="95, once audited",
        width=220,
        **url.number("precision", None, _LOWEST_PERCENT, _HIGHEST_PERCENT),
    )


def offer_tuning(visit: Visit) -> None:
    job = background.job_of(visit.workspace, "tune")
    if not visit.may_write("lead") or is_at_work(job):
        return
    if st.session_state.get("tuned-on-answers") and job.status:
        st.caption(plain(job.status.message))
    if (answers := len(visit.workspace.labels.pairs.settled())) >= _WORTH_TUNING_FROM:
        st.button(f"Learn from the team's {answers:,} answers", icon=":material/tune:", on_click=_tune)


@friendly_errors()
def _tune() -> None:
    background.start(writer("lead").workspace, "tune", pairs=True)
    st.session_state["tuned-on-answers"] = True


def _own(review: Review, person: str) -> pd.Index:
    history = review.history
    return history.index[history["can_undo"] & (history["person"].str.casefold() == person.casefold())]

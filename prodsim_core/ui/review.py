"""A queue of doubtful pairs, to answer by keyboard. Match and Duplicates share it."""

from collections.abc import Callable, Sequence

import streamlit as st

from prodsim_core import TASK_KINDS, SideBySide
from prodsim_core.ui.evaluate.jobs import is_at_work
from prodsim_core.ui.html import show_html
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit, writer
from prodsim_core.workspace import background

_KIND = TASK_KINDS["pair"]
_WORTH_TUNING_FROM = 50


def show_review(
    visit: Visit,
    name: object,
    queue: Sequence[int],
    pair: Callable[[int], SideBySide],
    answer: Callable[[int, str | None, str], object],
    sides: tuple[str, str],
    currencies: tuple[str, str],
) -> None:
    """`name` tells one queue from another."""
    if st.session_state.get("review", (None,))[0] != name:
        st.session_state["review"] = name, [], []
    _, answered, skipped = st.session_state["review"]
    waiting = [key for key in queue if key not in skipped] + [key for key in skipped if key in queue]
    # What was just taken back is asked again at once.
    waiting.sort(key=lambda key: key != st.session_state.get("review-undone"))

    def acted(action: str, value: str) -> None:
        person = writer("labeler").person or ""
        key = int(value) if value.isdecimal() else None
        if action == "undo" and answered:
            answer(answered[-1], None, person)
            st.session_state["review-undone"] = answered.pop()
        elif key is not None and key in queue and key not in answered:
            st.session_state.pop("review-undone", None)
            if action == "skip":
                skipped[:] = [*(other for other in skipped if other != key), key]
            else:
                answer(key, action, person)
                answered.append(key)

    show_html(
        "review",
        "review-queue",
        acted,
        id=waiting[0] if waiting else None,
        pair=pair(waiting[0]) if waiting else None,
        left=len(waiting),
        answered=len(answered),
        buttons=_KIND.buttons,
        may_answer=visit.may_write("labeler"),
        sides=sides,
        currencies=currencies,
    )
    if visit.may_write("lead"):
        _offer_tuning(visit)


def _offer_tuning(visit: Visit) -> None:
    job = background.job_of(visit.workspace, "tune")
    if is_at_work(job):
        return
    if st.session_state.get("tuned-on-answers") and job.status:
        st.caption(plain(job.status.message))
    if (answers := len(visit.workspace.labels.pairs.settled())) >= _WORTH_TUNING_FROM:
        st.button(f"Learn from the team's {answers:,} answers", icon=":material/tune:", on_click=_tune)


@friendly_errors()
def _tune() -> None:
    background.start(writer("lead").workspace, "tune", pairs=True)
    st.session_state["tuned-on-answers"] = True

"""Judging: one task at a time, in a single element that alone is redrawn."""

from dataclasses import dataclass
from functools import partial
from textwrap import shorten
from typing import TYPE_CHECKING

import streamlit as st

from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.ui.label.parts import as_number, show_part
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.visit import writer

if TYPE_CHECKING:
    from prodsim_core.labels.desk import Desk
    from prodsim_core.labels.tasks.views import Task


@dataclass
class _Messages:
    """A plain object, as any use of the session's state may cut an action short and so repeat it."""

    notice: str = ""
    feedback: "Task | None" = None


def _messages() -> _Messages:
    messages: _Messages = st.session_state.setdefault("judge-messages", _Messages())
    return messages


@st.fragment
@friendly_errors()
def show_judge(campaign_id: int, name: str) -> None:
    visit = writer("labeler")
    store = visit.workspace.labels
    # Read again on every task: the lead may have changed the guidelines or the target.
    campaign = next((campaign for campaign in store.campaigns() if campaign.id == campaign_id), None)
    if campaign is None or not campaign.is_open:
        st.rerun()
    desk = store.desk(campaign, name)
    messages = _messages()
    task = messages.feedback or store.next_task(desk, visit.workspace.current)
    show_part(
        visit,
        "label_judge",
        partial(_act, desk),
        task=task,
        campaign=campaign,
        tally=desk.tally(),
        labels=store.labels_made(campaign, exact=task is None),
        notice=messages.notice,
    )
    messages.notice = ""


def _act(desk: "Desk", action: str, value: str) -> None:
    messages = _messages()
    messages.notice, messages.feedback = "", None
    try:
        writer("labeler")
        if action == "undo":
            # The store says which answer is the last: the page may be a key press behind.
            messages.notice = _taken_back(desk.undo())
        elif action != "continue":
            desk.answer(as_number(value), action)
            messages.feedback = desk.feedback(as_number(value))
    except ProdsimError as error:
        messages.notice = str(error)


def _taken_back(task: "Task | None") -> str:
    if task is None or task.answer is None:
        return "There is no answer to take back."
    about = task.anchor.title or task.left.title
    return f"Took back your answer “{task.kind.label_of(task.answer)}” on “{shorten(about, 70, placeholder='…')}”."

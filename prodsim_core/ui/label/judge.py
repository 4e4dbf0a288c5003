"""Judging: one task at a time, in a single element that alone is redrawn."""

from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.ui.label.parts import as_number, show_part
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.visit import writer

if TYPE_CHECKING:
    from prodsim_core.labels.desk import Desk

_NOTICE = "judge-notice"
_FEEDBACK = "judge-feedback"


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
    task = st.session_state.get(_FEEDBACK) or store.next_task(desk, visit.workspace.current)
    show_part(
        visit,
        "label_judge",
        partial(_act, desk),
        task=task,
        campaign=campaign,
        tally=desk.tally(),
        triplets=store.triplets_made(campaign, exact=task is None),
        notice=st.session_state.pop(_NOTICE, ""),
    )


def _act(desk: "Desk", action: str, value: str) -> None:
    st.session_state.pop(_FEEDBACK, None)
    try:
        writer("labeler")
        if action == "undo":
            desk.undo(as_number(value))
        elif action != "continue":
            desk.answer(as_number(value), action)
            st.session_state[_FEEDBACK] = desk.feedback(as_number(value))
    except ProdsimError as error:
        st.session_state[_NOTICE] = str(error)

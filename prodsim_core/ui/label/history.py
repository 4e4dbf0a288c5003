"""A labeler's own answers, to look over and correct."""

from functools import partial

import streamlit as st

from prodsim_core.ui import url
from prodsim_core.ui.label.parts import as_number, show_part
from prodsim_core.ui.visit import Visit, writer

_A_PAGE = 20


def show_history(visit: Visit, name: str) -> None:
    page = int(url.value(url.number("page", 0, high=1e6)))
    tasks = visit.workspace.labels.history(name).latest(_A_PAGE + 1, page * _A_PAGE)
    show_part(
        visit,
        "label_history",
        partial(_act, name),
        tasks=tasks[:_A_PAGE],
        page=page,
        more=len(tasks) > _A_PAGE,
    )


def _act(name: str, action: str, value: str) -> None:
    if action == "page":
        url.change({"page": as_number(value) or None})
        return
    history = writer("labeler").workspace.labels.history(name)
    history.correct(as_number(value), None if action == "withdraw" else action)
    st.toast("Withdrawn." if action == "withdraw" else "Changed.", icon=":material/check:", duration="short")

"""The control by which a lead lets a language model answer, on any page."""

import os
from typing import NamedTuple

import streamlit as st

from prodsim_core import ChatJudge
from prodsim_core.judges.questions import DEFAULT_ASK
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit

_MOST_QUESTIONS = 100_000


class JudgeRequest(NamedTuple):
    judge: ChatJudge
    ask: int


def ask_a_model(visit: Visit, key: str, busy: bool = False) -> JudgeRequest | None:
    """The fields, what would be sent, and a button. Gives the request in the one run in which that was pressed."""
    if not visit.may_write("lead"):
        st.caption("Only a lead can ask a language model.")
        return None
    url, model = os.environ.get("PRODSIM_JUDGE_URL", ""), os.environ.get("PRODSIM_JUDGE", "")
    # A visitor who could name the server could reach the operator's network, and collect the operator's key.
    may_name_server = visit.person is None and not url
    if not (url or may_name_server):
        st.caption("Whoever runs this app can offer a language model, by setting PRODSIM_JUDGE_URL.")
        return None
    with st.container(horizontal=True):
        if may_name_server:
            url = st.text_input(
                "Server", placeholder="http://localhost:8000/v1", key=f"{key}-server", live=True
            )
        model = st.text_input("Model", model, max_chars=200, key=f"{key}-model", live=True)
        ask = st.number_input(
            "Questions in all", 1, _MOST_QUESTIONS, DEFAULT_ASK, 100, key=f"{key}-ask", width=150
        )
    judge = None
    if url and model:
        with friendly_errors():
            judge = ChatJudge(model, url)
    hint = "Any server with OpenAI's chat protocol will do. Nothing is sent until you press the button."
    st.caption(plain(judge.disclosure(ask)) if judge else hint)
    pressed = st.button(
        "Ask the model", icon=":material/smart_toy:", disabled=busy or not judge, key=f"{key}-start"
    )
    return JudgeRequest(judge, ask) if pressed and judge else None

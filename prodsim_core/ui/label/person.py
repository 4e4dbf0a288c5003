"""Who is labelling: the signed-in person or, on loopback, whoever typed their name."""

import streamlit as st

from prodsim_core.runtime.names import LONGEST_NAME
from prodsim_core.ui import url
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit

_PARAMETER = "labeler"
_REMEMBERED = "labeler-name"


def labeler_name(visit: Visit) -> str:
    """Empty until a name has been typed."""
    if visit.person:
        return visit.person
    # The URL carries the name over a refresh, and the session carries it over a change of page.
    name = st.query_params.get(_PARAMETER, st.session_state.get(_REMEMBERED, ""))
    st.session_state[_REMEMBERED] = name = " ".join(name.split())[:LONGEST_NAME]
    return name


def ask_name() -> None:
    with st.form("labeler", width=460):
        st.text_input("Your name", key="typed-name", max_chars=LONGEST_NAME, autocomplete="name")
        st.caption("Your answers are kept under it. Type the same name next time to carry on.")
        st.form_submit_button(
            "Continue", type="primary", on_click=lambda: _use(st.session_state["typed-name"])
        )


def show_name(visit: Visit, name: str) -> None:
    st.caption(f"Labelling as **{plain(name)}**", width="content")
    if not visit.person:
        if st.query_params.get(_PARAMETER) != name:
            st.query_params[_PARAMETER] = name
        st.button("Change", on_click=_use, args=("",), type="tertiary")


def _use(name: str) -> None:
    st.session_state[_REMEMBERED] = name
    url.change({_PARAMETER: name.strip() or None})

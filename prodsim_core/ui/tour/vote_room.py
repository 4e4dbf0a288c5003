"""The blind vote. Its whole state is in the URL, so a vote can reach no store."""

import secrets
from typing import Any

import streamlit as st

from prodsim_core import Workspace
from prodsim_core.methods.registry import method_label
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.tour.vote import VOTE_CHOICES, Vote, draw_ballot, read_votes, tally
from prodsim_core.ui import url
from prodsim_core.ui.html import show_html
from prodsim_core.ui.text import plain
from prodsim_core.ui.tour.slides import project


def show_vote(workspace: Workspace) -> None:
    build = workspace.current
    project()
    if len(build.methods) < 2:
        st.info("A vote needs two methods, and this build has one.", icon=":material/how_to_vote:")
        return
    if "game" not in st.query_params:
        st.query_params["game"] = secrets.token_hex(3)
    votes = read_votes(st.query_params.get_all("v"), workspace.current.methods)
    revealed = bool(votes) and "shown" in st.query_params
    number = len(votes) + (not revealed)
    chosen = url.choices("m", build.methods)
    methods = url.value(chosen) if len(url.value(chosen)) > 1 else build.methods
    title = st.query_params.get("q", "").strip()
    query = workspace.query(title) if title else None
    try:
        ballot = draw_ballot(workspace.tour.audience, f"{st.query_params['game']}-{number}", methods, query)
    except ProdsimError as nothing:
        st.info(plain(nothing), icon=":material/how_to_vote:")
        st.button("Next round", type="primary", on_click=_next_round)
        _show_tools(build.methods, chosen, bool(votes))
        return
    a, b = (column.method for column in ballot.columns)

    def acted(action: str, value: str) -> None:
        if value != str(number):  # A late or repeated press belongs to a round that is over.
            return
        if action in VOTE_CHOICES and not revealed:
            url.change({"v": list(map(str, [*votes, Vote(a, b, action)])), "shown": 1})
        elif action == "undo" and revealed:
            url.change({"v": list(map(str, votes[:-1])) or None, "shown": None})
        elif action == "next":
            _next_round()

    vote = votes[-1] if revealed else None
    show_html("vote", "heading", acted, part="heading", number=number, vote=vote)
    names = [f"{side} · {method_label(name)}" if revealed else side for side, name in (("A", a), ("B", b))]
    show_html(
        "showdown",
        "ballot",
        showdown=ballot,
        cases=None,
        footnote="",
        names=names,
        style="projected",
    )
    if revealed:
        show_html("vote", "tally", part="tally", scores=tally(votes))
    else:
        _show_tools(build.methods, chosen, bool(votes))


def _next_round() -> None:
    url.change({"shown": None, "q": None, "game": secrets.token_hex(3)})


def _show_tools(methods: list[str], chosen: dict[str, Any], has_votes: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="tour-tools"):
        st.text_input(
            "Query",
            placeholder="Or take a title from the room",
            label_visibility="collapsed",
            max_chars=200,
            autocomplete="off",
            width=320,
            **url.text("q"),
        )
        with st.popover("Set up", icon=":material/settings:", type="tertiary"):
            hint = "Any two of the build's"
            st.multiselect("Draw two from", methods, format_func=method_label, placeholder=hint, **chosen)
            st.button(
                "Start again", disabled=not has_votes, on_click=url.change, args=({"v": None, "game": None},)
            )
        st.caption("Votes are for fun: they never enter the benchmark.")

"""Inviting people and shutting them out."""

from functools import cache
from typing import Any

import streamlit as st

from prodsim_core.access.roster import LONGEST_NAME, ROLES, Roster, invite_link
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.resources import ASSETS
from prodsim_core.ui import sign_in
from prodsim_core.ui.html import show_html
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit, writer

_RENEWED, _ASKED = "renewed-link", "asked-to-confirm"
_ABOUT_ROLES = (
    "Browses and downloads.",
    "Also labels.",
    "Also uploads, builds, settles conflicts and invites.",
)


def invite_form() -> None:
    oidc = sign_in.uses_oidc()
    with st.form("invite", clear_on_submit=True):
        name = st.text_input("E-mail address" if oidc else "Name", max_chars=LONGEST_NAME, width=400)
        role = st.radio("Role", ROLES, 1, format_func=str.capitalize, captions=_ABOUT_ROLES, horizontal=True)
        submitted = st.form_submit_button("Allow in" if oidc else "Make an invite link", type="primary")
    if submitted:
        with friendly_errors():
            token = _roster_for_changing(name).invite(name, role)
            if not oidc:
                _show_link(name, token)


def show_members(visit: Visit) -> None:
    if renewed := st.session_state.pop(_RENEWED, None):
        _show_link(*renewed)
    members = Roster(visit.workspace.folder).members()
    shown = {"members": members, "person": visit.person, "roles": ROLES, "links": not sign_in.uses_oidc()}
    show_html("team", "team", _act, asked=st.session_state.get(_ASKED), **shown)


def _act(action: str, name: str) -> None:
    """What ends someone's link takes a second click."""
    asked = st.session_state.pop(_ASKED, None)
    if action in ROLES:
        _roster_for_changing(name).change_role(name, action)
    elif action in ("renew", "revoke"):
        st.session_state[_ASKED] = action, name
    elif action == "confirm" and asked == ("renew", name):
        st.session_state[_RENEWED] = name, _roster_for_changing(name).renew(name)
    elif action == "confirm" and asked == ("revoke", name):
        _roster_for_changing(name).revoke(name)


def _show_link(name: str, token: str) -> None:
    st.success(f"Send this link to {plain(name)} alone. It is shown once.")
    link = invite_link(sign_in.app_address(), token)
    st.code(link, language=None, wrap_lines=True)
    _copy_button()(data=link, key="copy-invite")


@cache
def _copy_button() -> Any:
    return st.components.v2.component(
        "prodsim_copy",
        html="<div class='root'><button class='chip accent'></button></div>",
        css=(ASSETS / "styles" / "base.css").read_text(encoding="utf-8"),
        js=(ASSETS / "scripts" / "copy.js").read_text(encoding="utf-8"),
    )


def _roster_for_changing(name: str) -> Roster:
    visit = writer("lead")
    if visit.person and name.casefold().split() == visit.person.casefold().split():
        raise ProdsimError("You cannot change your own access here, as that could lock you out.")
    return Roster(visit.workspace.folder)

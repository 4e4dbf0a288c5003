"""Inviting people and shutting them out."""

import streamlit as st

from prodsim_core.access.roster import LONGEST_NAME, ROLES, Roster, invite_link
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.ui import sign_in
from prodsim_core.ui.html import show_html
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit, writer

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
                st.success(
                    f"Send this link to {plain(name)} alone. It is shown once, and replaces any earlier one."
                )
                st.code(invite_link(sign_in.app_address(), token), language=None)


def show_members(visit: Visit) -> None:
    show_html(
        "team",
        "team",
        lambda action, name: _roster_for_changing(name).revoke(name),
        members=Roster(visit.workspace.folder).members(),
        person=visit.person,
    )


def _roster_for_changing(name: str) -> Roster:
    visit = writer("lead")
    if visit.person and name.casefold().split() == visit.person.casefold().split():
        raise ProdsimError("You cannot change your own access here, as that could lock you out.")
    return Roster(visit.workspace.folder)

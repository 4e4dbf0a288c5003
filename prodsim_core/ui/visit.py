"""Who is looking at which workspace, and what they may do."""

import os
from dataclasses import dataclass

import streamlit as st

from prodsim_core import Workspace
from prodsim_core.access.roster import ROLES, Role
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.ui import sign_in


@dataclass(frozen=True)
class Visit:
    workspace: Workspace
    role: Role | None
    """None until a visitor to a shared app has signed in. On loopback everyone is a lead."""
    person: str | None
    """The signed-in person; None on loopback, where labelers type their name."""

    def has_role(self, role: Role) -> bool:
        return self.role is not None and ROLES.index(self.role) >= ROLES.index(role)

    def may_write(self, role: Role) -> bool:
        return self.has_role(role) and not self.workspace.read_only


def current_visit() -> Visit:
    workspace = served_workspace()
    if not sign_in.required(st.context.headers):
        return Visit(workspace, "lead", None)
    member = sign_in.signed_in_member()
    return Visit(workspace, member.role, member.name) if member else Visit(workspace, None, None)


def writer(role: Role) -> Visit:
    """Call before each write. Callbacks and fragments run without the page's guard, and an invite can be revoked."""
    visit = current_visit()
    if not visit.may_write(role):
        raise ProdsimError(
            "This app is read-only." if visit.has_role(role) else f"Only a {role} may do that."
        )
    return visit


def served_workspace() -> Workspace:
    folder = sign_in.served_folder()
    labels_url, index_uri = os.environ.get("PRODSIM_LABELS"), os.environ.get("PRODSIM_INDEX")
    return _open(str(folder), labels_url, index_uri, bool(os.environ.get("PRODSIM_READ_ONLY")))


@st.cache_resource(show_spinner=False)
def _open(folder: str, labels_url: str | None, index_uri: str | None, read_only: bool) -> Workspace:
    return Workspace(folder, labels_url, index_uri, read_only)

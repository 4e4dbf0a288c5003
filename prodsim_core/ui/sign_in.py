"""Signing in to a shared app: by OIDC where it is configured, else by a personal invite link."""

import os
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import streamlit as st

from prodsim_core.access.roster import Member, Roster, comes_from_afar, invite_link, is_loopback
from prodsim_core.access.sign_ins import SignIns
from prodsim_core.runtime.resources import ASSETS
from prodsim_core.ui.text import plain
from prodsim_core.workspace.demo import demo_folder

OTHER_LINK = "other-link"
"""The URL parameter by which the gate says that it left someone else's invite link unused."""
_OIDC_COOKIES = "_streamlit_user"


def required(headers: Mapping[str, str]) -> bool:
    """Whether anyone but this machine's user could be asking, through a proxy too."""
    return (
        bool(os.environ.get("PRODSIM_URL"))
        or not is_loopback(st.get_option("server.address"))
        or comes_from_afar(headers)
    )


def uses_oidc() -> bool:
    return st.secrets.load_if_toml_exists() and "auth" in st.secrets


def served_folder() -> Path:
    named = os.environ.get("PRODSIM_WORKSPACE")
    return Path(named) if named else Path("workspace") if Path("workspace").is_dir() else demo_folder()


def sign_ins() -> SignIns:
    return _sign_ins_of(served_folder())


def invite_cookie() -> str:
    # Browsers share cookies between the ports of one host.
    return f"prodsim_invite_{st.get_option('server.port')}"


def credential(cookies: Mapping[str, str]) -> str:
    if uses_oidc():
        return "".join(cookies[name] for name in sorted(cookies) if name.startswith(_OIDC_COOKIES))
    return cookies.get(invite_cookie(), "")


def member_of(cookies: Mapping[str, str]) -> Member | None:
    return (sign_ins().by_provider if uses_oidc() else sign_ins().by_invite)(credential(cookies))


def signed_in_member() -> Member | None:
    """The visitor of the running page."""
    if uses_oidc() and (address := _verified_address()):
        sign_ins().vouch(credential(st.context.cookies), address)
    return member_of(st.context.cookies)


def show_account(person: str, role: str | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"Signed in as {plain(person)} ({role}).", width="content")
        st.button("Sign out", on_click=_sign_out, type="tertiary", icon=":material/logout:")


def stay_signed_in(person: str) -> None:
    """On every page of a signed-in person."""
    _link_tabs("signed-in")
    if OTHER_LINK in st.query_params:
        del st.query_params[OTHER_LINK]
        st.info(
            f"That link is someone else's, and it still works for them. You are still signed in as {plain(person)}. "
            "To use it yourself, sign out on Home first.",
            icon=":material/key:",
        )


def show_door() -> None:
    st.title("Sign in", anchor=False)
    if not uses_oidc():
        st.info(
            "Open your personal invite link. If you have none, or it no longer works, ask your lead for one.",
            icon=":material/key:",
        )
        if token := sign_ins().roster.invite_first_lead():  # A proxy is only noticed at its first request.
            print(f"The first lead's link: {invite_link(app_address(), token)}", file=sys.stderr, flush=True)
    elif st.user.get("is_logged_in") and not sign_ins().has_ended(credential(st.context.cookies)):
        address = plain(str(st.user.get("email", "This account")))
        st.warning(
            f"{address} is not on this app's list. Ask your lead to add it."
            if _verified_address()
            else f"Your provider has not confirmed that {address} is yours. Verify it there, or ask your lead.",
            icon=":material/lock:",
        )
        st.button("Use another account", on_click=st.logout)
    else:
        st.button("Sign in", on_click=st.login, type="primary", icon=":material/login:")
    _link_tabs("signed-out")


def app_address() -> str:
    """From the server's settings alone: a visitor's Host header must not decide where an invite points."""
    return os.environ.get("PRODSIM_URL") or f"http://localhost:{st.get_option('server.port')}"


@cache
def _sign_ins_of(folder: Path) -> SignIns:
    return SignIns(Roster(folder))


def _verified_address() -> str | None:
    """Some providers let people claim an address without proving it, and do not say so."""
    verified = st.user.get("email_verified", os.environ.get("PRODSIM_TRUST_ADDRESSES") == "1")
    address = st.user.get("email")
    return (
        address
        if st.user.get("is_logged_in") and verified in (True, "true") and isinstance(address, str)
        else None
    )


def _sign_out() -> None:
    sign_ins().end(credential(st.context.cookies))
    st.session_state.clear()
    if uses_oidc():
        st.logout()


def _link_tabs(state: str) -> None:
    script = (ASSETS / "scripts" / "tabs.js").read_text(encoding="utf-8")
    st.html(f"<i class='unseen'></i><script>({script})('{state}')</script>", unsafe_allow_javascript=True)

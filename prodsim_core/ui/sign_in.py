"""Signing in to a shared app: by OIDC where it is configured, else by a personal invite link."""

import json
import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

import streamlit as st

from prodsim_core.access.roster import Member, Roster, invite_link, is_loopback
from prodsim_core.ui.text import plain

_INVITE = "invite"
_COOKIE_SECONDS = 90 * 24 * 3600
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def required() -> bool:
    """Whether anyone but this machine's user could be asking, through a proxy too."""
    headers = st.context.headers
    return (
        bool(os.environ.get("PRODSIM_URL"))
        or not is_loopback(st.get_option("server.address"))
        or not is_loopback(urlsplit(f"//{headers.get('host', 'localhost')}").hostname)
        or any(name in headers for name in _PROXY_HEADERS)
    )


def uses_oidc() -> bool:
    return st.secrets.load_if_toml_exists() and "auth" in st.secrets


def signed_in_member(folder: Path) -> Member | None:
    roster = Roster(folder)
    if uses_oidc():
        address = st.user.get("email") if st.user.get("is_logged_in") else None
        # Some providers let people claim an address without proving it.
        verified = st.user.get("email_verified", True) in (True, "true")
        return roster.by_address(address) if isinstance(address, str) and verified else None
    if _INVITE in st.query_params:
        # Out of the address bar at once, or sharing a view would share the invite.
        st.session_state[_INVITE] = st.query_params[_INVITE]
        del st.query_params[_INVITE]
    return roster.by_invite(st.session_state.get(_INVITE, st.context.cookies.get(_cookie_name(), "")))


def remember() -> None:
    """Keep a valid invite in a cookie, so that a refresh or a shared view needs no link."""
    token = st.session_state.get(_INVITE)
    if token and token != st.context.cookies.get(_cookie_name()):
        _set_cookie(token, _COOKIE_SECONDS)


def show_account(person: str, role: str | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"Signed in as {plain(person)} ({role}).", width="content")
        st.button("Sign out", on_click=_sign_out, type="tertiary", icon=":material/logout:")


def _sign_out() -> None:
    if uses_oidc():
        st.logout()
    st.session_state.clear()
    st.session_state[_INVITE] = ""


def show_door(folder: Path) -> None:
    st.title("Sign in", anchor=False)
    if not uses_oidc():
        if st.session_state.get(_INVITE) == "":
            _set_cookie("", 0)
        st.info(
            "Open your personal invite link. If you have none, or it no longer works, ask your lead for one.",
            icon=":material/key:",
        )
        if token := Roster(
            folder
        ).invite_first_lead():  # `streamlit run` gives no chance to do this at start.
            print(f"The first lead's link: {invite_link(app_address(), token)}", file=sys.stderr, flush=True)
    elif st.user.get("is_logged_in"):
        address = plain(str(st.user.get("email", "This account")))
        st.warning(f"{address} is not on this app's list. Ask your lead to add it.", icon=":material/lock:")
        st.button("Use another account", on_click=st.logout)
    else:
        st.button("Sign in", on_click=st.login, type="primary", icon=":material/login:")


def app_address() -> str:
    """From the server's settings alone: a visitor's Host header must not decide where an invite points."""
    return os.environ.get("PRODSIM_URL") or f"http://localhost:{st.get_option('server.port')}"


def _cookie_name() -> str:
    # Browsers share cookies between the ports of one host.
    return f"prodsim_invite_{st.get_option('server.port')}"


def _set_cookie(token: str, seconds: int) -> None:
    cookie = json.dumps(f"{_cookie_name()}={token}; max-age={seconds}; path=/; samesite=strict")
    script = f"document.cookie = {cookie} + (location.protocol === 'https:' ? '; secure' : '')"
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)

"""What the server checks on each request. Uploads and downloads never run a page, so pages cannot guard them."""

import re
from contextlib import suppress
from urllib.parse import quote, urlencode, urlsplit

import streamlit as st
from cachetools import TTLCache
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from prodsim_core.access.roster import Member, is_loopback
from prodsim_core.access.sign_ins import credential_for
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.resources import APP_FOLDER
from prodsim_core.ui import sign_in
from prodsim_core.ui.streamlit_internals import COMPONENT_PATH, PUBLIC_PATHS

UPLOAD_MEGABYTES = 500
"""What someone who is not a lead may upload in an hour. The server holds uploads in memory."""
_COOKIE_SECONDS = 90 * 24 * 3600
_PAGES = "|".join(["home", *(path.stem for path in (APP_FOLDER / "pages").glob("*.py"))])
# On a deep link, the browser first looks for the server under the page's own path.
_PUBLIC = re.compile(f"(?:(?:{_PAGES})/?)?(?:{'|'.join(PUBLIC_PATHS)})?")
_KEPT_BY_BROWSERS = ("thumbnails/", COMPONENT_PATH)
_POLICY_VIOLATION = 1008


class Gate:
    """ASGI middleware in front of Streamlit. Whatever is not known to be public is for members."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._uploaded: TTLCache[str, int] = TTLCache(10_000, ttl=3600)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        if scope["type"] == "websocket":
            return await self._connect(request, receive, send)
        if "invite" in request.query_params:
            return await _take_invite(request)(scope, receive, send)
        if not sign_in.required(request.headers):
            return await self.app(scope, receive, send)
        path = _within_the_app(scope["path"])
        private = scope["method"] not in ("GET", "HEAD") or not _PUBLIC.fullmatch(path)
        if private and (refusal := self._refusal(request)):
            return await refusal(scope, receive, send)

        async def send_privately(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if signed_out := sign_in.sign_ins().has_ended(
                    request.cookies.get(sign_in.invite_cookie(), "")
                ):
                    headers.append("set-cookie", _cookie(request, ""))
                if signed_out or (private and not path.startswith(_KEPT_BY_BROWSERS)):
                    headers["cache-control"] = "no-store"
            await send(message)

        await self.app(scope, receive, send_privately)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        member = _member_of(request)
        if member is None:
            return PlainTextResponse("Sign in first.", 403)
        if request.scope["method"] == "PUT" and member.role != "lead":
            size = request.headers.get("content-length", "")
            if not size.isdecimal() or "transfer-encoding" in request.headers:
                return PlainTextResponse("An upload must state its size.", 411)
            total = self._uploaded.get(member.name, 0) + int(size)
            if total > UPLOAD_MEGABYTES * 2**20:
                return PlainTextResponse(f"Only a lead may upload over {UPLOAD_MEGABYTES} MB an hour.", 413)
            self._uploaded[member.name] = total
        return None

    async def _connect(self, request: HTTPConnection, receive: Receive, send: Send) -> None:
        """A page's connection lasts only as long as its sign-in, because parts of a page run without its guard."""
        if not _comes_from_this_app(request):
            return await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
        if not sign_in.required(request.headers):
            return await self.app(request.scope, receive, send)
        admitted = _member_of(request)
        if admitted is None:
            # The third protocol names a session to resume, which may hold what a member saw.
            headers = MutableHeaders(scope=request.scope)
            headers["sec-websocket-protocol"] = ",".join(
                headers.get("sec-websocket-protocol", "").split(",")[:2]
            )

        async def receive_while_admitted() -> Message:
            nonlocal admitted
            message = await receive()
            before, admitted = admitted, _member_of(request)
            if before and not admitted and message["type"] == "websocket.receive":
                await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
                return {"type": "websocket.disconnect", "code": _POLICY_VIOLATION}
            return message

        await self.app(request.scope, receive_while_admitted, send)


def _within_the_app(path: str) -> str:
    return path.strip("/").removeprefix(st.get_option("server.baseUrlPath").strip("/")).lstrip("/")


def _member_of(request: HTTPConnection) -> Member | None:
    try:
        return sign_in.member_of(request.cookies)
    except ProdsimError:  # The roster is damaged, which the page will say.
        return None


def _comes_from_this_app(request: HTTPConnection) -> bool:
    """Streamlit refuses the others too, but only after asking a service on the internet for its own address."""
    origin = urlsplit(request.headers.get("origin", "//localhost"))
    allowed = [urlsplit(address).hostname for address in st.get_option("server.corsAllowedOrigins")]
    return (
        origin.netloc == request.headers.get("host")
        or is_loopback(origin.hostname)
        or origin.hostname in (*allowed, st.get_option("browser.serverAddress"))
        or not st.get_option("server.enableCORS")
    )


def _take_invite(request: HTTPConnection) -> Response:
    """Move it from the address into a cookie, or sharing a view would share the invite."""
    invite, cookie = request.query_params["invite"], ""
    kept = [(name, value) for name, value in request.query_params.multi_items() if name != "invite"]
    if sign_in.required(request.headers) and not sign_in.uses_oidc():
        with suppress(ProdsimError):
            invited, present = sign_in.sign_ins().roster.by_invite(invite), _member_of(request)
            if invited and not present:
                cookie = _cookie(request, credential_for(invite))
            elif invited and invited != present:
                kept.append((sign_in.OTHER_LINK, "1"))
    # A relative address is right behind any proxy.
    page = "./" + quote(request.scope["path"].rpartition("/")[2])
    headers = {"cache-control": "no-store"} | ({"set-cookie": cookie} if cookie else {})
    return RedirectResponse(f"{page}?{urlencode(kept)}" if kept else page, 303, headers)


def _cookie(request: HTTPConnection, credential: str) -> str:
    """Lax, not Strict: a link opened from a mail must arrive with the sign-in that it would replace."""
    schemes = (
        request.url.scheme,
        request.headers.get("x-forwarded-proto"),
        urlsplit(sign_in.app_address()).scheme,
    )
    return (
        f"{sign_in.invite_cookie()}={credential}; Max-Age={_COOKIE_SECONDS if credential else 0}; "
        f"Path=/; HttpOnly; SameSite=Lax{'; Secure' if 'https' in schemes else ''}"
    )

"""Answering a map's zooms and hovers, for which a run of the page would be too slow. `Gate` stands in front."""

import re
import secrets
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

if TYPE_CHECKING:
    from prodsim_core.maps.view import MapView

_ADDRESS = re.compile(r"map-windows/\w+$")
_views: "WeakValueDictionary[str, MapView]" = WeakValueDictionary()


def address_of(view: "MapView") -> str:
    """It answers for as long as someone holds the view."""
    address = f"map-windows/{secrets.token_hex(16)}"
    _views[address] = view
    return address


class MapServer:
    """ASGI middleware, so that it answers under whatever path the app is served."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (address := scope["type"] == "http" and _ADDRESS.search(scope["path"])):
            return await self.app(scope, receive, send)
        response = await run_in_threadpool(_answer, address[0], Request(scope).query_params.get("look", ""))
        await response(scope, receive, send)


def _answer(address: str, asked: str) -> Response:
    from prodsim_core.maps.view import Look

    if (view := _views.get(address)) is None:
        return Response(status_code=404)
    try:
        look = Look.model_validate_json(asked)
    except ValidationError:
        return Response(status_code=400)
    return JSONResponse(view.pointed_at(look) if look.outline else view.drawn(look))

"""Serving the workspace's thumbnails. `Gate` stands in front, and lets only members through."""

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from prodsim_core.pictures.thumbnails import THUMBNAIL_ADDRESS, Thumbnails
from prodsim_core.ui.sign_in import served_folder

_HEADERS = {"cache-control": "private, max-age=3600", "x-content-type-options": "nosniff"}


class ThumbnailServer:
    """ASGI middleware, so that it answers under whatever path the app is served."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (address := scope["type"] == "http" and THUMBNAIL_ADDRESS.search(scope["path"])):
            return await self.app(scope, receive, send)
        jpeg = Thumbnails(served_folder()).derived(address[1], "jpg")
        response = Response(jpeg, 200, _HEADERS, "image/jpeg") if jpeg else Response(status_code=404)
        await response(scope, receive, send)

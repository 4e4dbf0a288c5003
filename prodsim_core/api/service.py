"""The routes, who may call them, and what an error shows."""

import asyncio
import json
import logging
import os
from collections.abc import Sequence
from itertools import count
from typing import Annotated, Any

import pandas as pd
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic_core import to_json
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from prodsim_core import ProdsimError, Workspace
from prodsim_core.access.roster import Roster, comes_from_afar
from prodsim_core.api.follower import Follower
from prodsim_core.api.messages import LARGEST_BODY, Health, MatchRequest, Refusal, Results, SimilarRequest
from prodsim_core.catalog.exports import table_bytes
from prodsim_core.runtime.errors import UnknownProduct

SETTINGS = "PRODSIM_API"
"""The environment variable in which the command hands its options to the service's processes."""
_ANSWERS_A_RECONNECT = 20
_BEARER = HTTPBearer(auto_error=False, description="The last part of an invite link. Not needed on loopback.")
_REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"model": Refusal, "description": "No valid token"},
    422: {"model": Refusal, "description": "A wrong rule or parameter, or one past its limit"},
    503: {"model": Refusal, "description": "The workspace cannot be read"},
}


def from_environment() -> FastAPI:
    settings = json.loads(os.environ[SETTINGS])
    return service(
        Workspace(settings["folder"], settings["labels"], settings["index"], read_only=True),
        settings["shared"],
    )


def service(workspace: Workspace, shared: bool = False) -> FastAPI:
    """Unless it is `shared`, a request from this machine needs no token."""
    follower, roster, matching = Follower(workspace), Roster(workspace.folder), asyncio.Lock()
    answered = count(1)

    async def admit(
        request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
    ) -> None:
        if (shared or comes_from_afar(request.headers)) and not (
            given and roster.by_invite(given.credentials)
        ):
            message = "Send a token from `prodsim invite` in the header: Authorization: Bearer TOKEN"
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    routes = APIRouter(dependencies=[Depends(admit)], responses=_REFUSALS)

    @routes.get("/health")
    async def health() -> Health:
        """The build that is being served."""
        return await follower.answer(_health)

    @routes.get(
        "/similar", response_model=Results, responses={404: {"model": Refusal, "description": "Unknown id"}}
    )
    async def similar(asked: Annotated[SimilarRequest, Query()]) -> Response:
        """The neighbours of a listed product, or the results for a typed query."""
        response = await follower.answer(lambda served: _similar(served, asked))
        # The first process to wake takes all of a client's connections. One made anew goes to whichever is idle.
        if next(answered) % _ANSWERS_A_RECONNECT == 0:
            response.headers["connection"] = "close"
        return response

    @routes.post("/match", response_model=Results, responses={413: {"description": "The body is over 1 MiB"}})
    async def match(asked: MatchRequest) -> Response:
        """Whether the catalog has each of these listings."""
        async with matching:  # One at a time, so that lists are still answered.
            return await follower.answer(lambda served: asyncio.to_thread(_match, served, asked))

    def refuse(_: Request, error: Exception) -> Response:
        if isinstance(error, RequestValidationError):
            first = error.errors()[0]
            return JSONResponse({"detail": f"{'.'.join(map(str, first['loc']))}: {first['msg']}"}, 422)
        if str(workspace.folder) in str(error):
            logging.getLogger(__name__).error("%s", error)
            return JSONResponse({"detail": "The workspace cannot be read. The server's log says why."}, 503)
        return JSONResponse({"detail": str(error)}, 404 if isinstance(error, UnknownProduct) else 422)

    handlers = dict.fromkeys((ProdsimError, RequestValidationError), refuse)
    app: FastAPI = FastAPIOffline(title="prodsim", redoc_url=None, exception_handlers=handlers)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=LARGEST_BODY)
    app.include_router(routes)
    return app


async def _health(workspace: Workspace) -> Health:
    build = workspace.current
    return Health(status="ok", build=build.name, products=len(build), methods=build.methods)


async def _similar(workspace: Workspace, asked: SimilarRequest) -> Response:
    """In the event loop: a list takes a few milliseconds, and threads would only queue for the interpreter."""
    found = workspace.similar(asked.q, id=asked.id, methods=asked.method or (), k=asked.k, rules=asked.rules)
    corrected = [f"Results for: {found.corrected}"] * bool(found.corrected)
    return _results(workspace, found.records, [*corrected, *found.reasons.values(), *found.notes])


def _match(workspace: Workspace, asked: MatchRequest) -> Response:
    titles = [each for each in asked.listings if isinstance(each, str)]
    rows = [{"title": each} if isinstance(each, str) else each for each in asked.listings]
    listings = titles if len(titles) == len(rows) else pd.DataFrame(rows, dtype=object)
    # A picture's address would have the server open a file or fetch a link of the caller's choosing.
    matches = workspace.match(listings, asked.method, asked.k, columns={"image": ""})
    lost = len(rows) - matches.products
    notes = [f"Listings that have no title, or repeat another, have no row: {lost:,}."] * (lost > 0)
    return _results(workspace, json.loads(table_bytes(matches.table, "json")), [*notes, *matches.notes])


def _results(workspace: Workspace, rows: list[dict[str, Any]], notes: Sequence[str]) -> Response:
    content = {"build": workspace.current.name, "results": rows, **({"notes": notes} if notes else {})}
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")

"""The build that the service answers from. A new one is loaded beside it, so that an update fails no request."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from prodsim_core import Build, ProdsimError, Workspace

T = TypeVar("T")
_AWAITED_UP_TO = 100_000
"""A catalog up to this size loads so quickly that requests wait for it."""
_WARMING_PRODUCTS = 10


class _OneBuild(Workspace):
    def __init__(self, workspace: Workspace, build: Build) -> None:
        super().__init__(workspace.folder, workspace.labels_url, workspace.index_uri, read_only=True)
        self._build = build

    @property
    def current(self) -> Build:
        return self._build


class Follower:
    def __init__(self, workspace: Workspace) -> None:
        self._watched, self._newest = workspace, workspace.current
        self._served = _loaded(workspace, self._newest)
        self._loading: asyncio.Task[None] | None = None

    async def answer(self, call: Callable[[Workspace], Awaitable[T]]) -> T:
        """A call that fails while a newer build loads is made again on that one, which may have its product."""
        workspace = await self._workspace(wait=len(self._newest) <= _AWAITED_UP_TO)
        try:
            return await call(workspace)
        except ProdsimError:
            if (newer := await self._workspace(wait=True)) is workspace:
                raise
        return await call(newer)

    async def _workspace(self, wait: bool) -> Workspace:
        with suppress(ProdsimError, OSError):  # The build in hand is still whole.
            if (build := self._watched.current) is not self._newest:
                self._newest, self._loading = build, asyncio.create_task(self._load(build))
        if wait and self._loading and not self._loading.done():
            await asyncio.shield(self._loading)
        return self._served

    async def _load(self, build: Build) -> None:
        try:
            loaded = await asyncio.to_thread(_loaded, self._watched, build)
        except ProdsimError as problem:
            logging.getLogger(__name__).warning("Still serving %s. %s", self._served.current.name, problem)
            return
        if build is self._newest:
            self._served = loaded


def _loaded(watched: Workspace, build: Build) -> Workspace:
    """It has answered the usual requests once, so that no visitor waits for files to be read."""
    workspace = _OneBuild(watched, build)
    build.verify()
    ids, title = build.column("id")[:_WARMING_PRODUCTS], build.column("title")[0]
    for product_id in ids:
        _ = workspace.similar(id=product_id).records
    for text in (title, " ".join(title.split()[:2])):
        workspace.similar(text[:100])
    with suppress(ProdsimError):
        for name in workspace.rules.names():
            with suppress(ProdsimError):
                _ = workspace.similar(id=ids[0], rules=name).records
    return workspace

"""A workspace's builds, and the pointer that says which is current."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from prodsim_core.builds.build import Build
from prodsim_core.builds.manifest import (
    FORMAT,
    MANIFEST,
    DamagedWorkspace,
    read_manifest,
    read_versioned,
    reading,
)
from prodsim_core.runtime.errors import ProdsimError, require_writable, unknown_choice
from prodsim_core.runtime.files import flush_to_disk, write_text
from prodsim_core.runtime.progress import Progress, silent


class BuildStore:
    def __init__(self, folder: Path, read_only: bool = False, index_uri: str | None = None) -> None:
        self.index_uri = index_uri
        self.read_only = read_only
        self.folder = folder
        self.builds = folder / "builds"
        self.drafts = folder / "drafts"
        self.pointer = folder / "current.json"

    def names(self) -> list[str]:
        """Newest first."""
        return sorted((path.parent.name for path in self.builds.glob(f"*/{MANIFEST}")), reverse=True)

    def current(self) -> str | None:
        if not self.pointer.exists():
            return None
        with reading(self.pointer):
            return Path(read_versioned(self.pointer)["build"]).name

    def listing(self) -> pd.DataFrame:
        current = None
        with suppress(DamagedWorkspace):
            current = self.current()
        rows = []
        for name in self.names():
            try:
                manifest = read_manifest(self.builds / name)
                facts = (
                    manifest.catalog.name,
                    manifest.catalog.products,
                    len(manifest.methods),
                    manifest.origin,
                )
            except ProdsimError:
                facts = "", 0, 0, "cannot be opened"
            rows.append((name, name == current, *facts))
        return pd.DataFrame(rows, columns=["build", "current", "catalog", "products", "methods", "origin"])

    def path_of(self, name: str) -> Path:
        if name not in self.names():
            raise unknown_choice("build", name, self.names())
        return self.builds / name

    def use(self, name: str) -> None:
        require_writable(self.read_only)
        self.path_of(name)
        write_text(self.pointer, json.dumps({"format": FORMAT, "build": name}))

    def delete(self, name: str) -> None:
        require_writable(self.read_only)
        path = self.path_of(name)
        try:
            with self._lock().acquire(timeout=0):
                if name == self.current():
                    raise ProdsimError("That build is in use. Switch to another before deleting it.")
                if self.index_uri:
                    Build(path, self.index_uri).remote.drop()
                # Moved first, so that an interrupted deletion leaves no half of a build in the list.
                self.drafts.mkdir(exist_ok=True)
                shutil.rmtree(path.rename(self.drafts / name))
        except Timeout:
            raise ProdsimError("A build is running. Delete old builds once it has finished.") from None

    @contextmanager
    def draft(self, key: str, progress: Progress = silent) -> Iterator[Path]:
        """A folder to fill, one writer at a time. It becomes the current build if the block succeeds.

        After a kill, the same `key` gets the same folder back with what had been written.
        """
        require_writable(self.read_only)
        draft = self.drafts / key
        try:
            self.drafts.mkdir(parents=True, exist_ok=True)
            with self._turn(progress):
                self._refuse_newer_format()
                for stale in set(self.drafts.iterdir()) - {draft}:
                    shutil.rmtree(stale)
                draft.mkdir(exist_ok=True)
                try:
                    yield draft
                    name = self._publish(draft)
                except (OSError, ProdsimError):
                    shutil.rmtree(draft, ignore_errors=True)
                    raise
                if self.index_uri:
                    Build(self.builds / name, self.index_uri).remote.upload(progress)
                self.use(name)
        except OSError as error:
            raise ProdsimError(
                f"The build could not be written to {self.folder}: {error.strerror or error}. "
                "Earlier builds and labels are untouched."
            ) from error

    def _lock(self) -> FileLock:
        return FileLock(self.folder / "build.lock")

    @contextmanager
    def _turn(self, progress: Progress) -> Iterator[None]:
        lock = self._lock()
        try:
            lock.acquire(timeout=0)
        except Timeout:
            progress("Waiting for another build to finish", 0.0)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def _refuse_newer_format(self) -> None:
        with suppress(DamagedWorkspace):  # Building again is how a damaged pointer is mended.
            self.current()

    def _publish(self, draft: Path) -> str:
        for path in draft.rglob("*"):
            if path.is_file():
                flush_to_disk(path)
        stamp = datetime.now(UTC).strftime("%Y%m%d-%H%M%S")
        names = chain([stamp], (f"{stamp}-{number}" for number in count(2)))
        name = next(name for name in names if not (self.builds / name).exists())
        self.builds.mkdir(exist_ok=True)
        return draft.rename(self.builds / name).name

"""A workspace's builds, and the pointer that says which is current."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain
from pathlib import Path
from uuid import uuid4

import pandas as pd
from filelock import FileLock, Timeout

from prodsim_core.builds.build import Build
from prodsim_core.builds.catalogs import Catalogs, KnownCatalog
from prodsim_core.builds.integrity import Verifier, write_checksums
from prodsim_core.builds.manifest import (
    DELETED,
    FORMAT,
    PREVIEW,
    UNFINISHED,
    DamagedWorkspace,
    build_names,
    read_versioned,
    reading,
)
from prodsim_core.runtime.errors import ProdsimError, require_writable, unknown_choice
from prodsim_core.runtime.files import discard_folder, flush_to_disk, move_folder, share_file, write_text
from prodsim_core.runtime.names import checked_name
from prodsim_core.runtime.progress import Progress, silent

# The folder may be one of the user's own, so only what bears this mark is ever cleared out of it.
_DRAFT, _MIGRATION = "prodsim-draft-", "prodsim-migration"


@contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ProdsimError(
            f"The build could not be written to {folder}: {error.strerror or error}. "
            "Earlier builds and labels are untouched."
        ) from error


class BuildStore:
    def __init__(
        self,
        folder: Path,
        read_only: bool = False,
        index_uri: str | None = None,
        migrate: Callable[[Build, Path], None] | None = None,
    ) -> None:
        """`migrate` writes a build of an earlier format into a draft, in today's."""
        self._migrate = migrate
        self.index_uri = index_uri
        self.read_only = read_only
        self.folder = folder
        self.builds = folder / "builds"
        self.drafts = folder / "drafts"
        self.pointer = folder / "current.json"
        self.catalogs = Catalogs(folder)
        self._verifiers: dict[str, Verifier] = {}

    def names(self) -> list[str]:
        """Newest first."""
        return build_names(self.builds)

    def current(self) -> str | None:
        if not self.pointer.exists():
            return None
        with reading(self.pointer, lambda: "Choose a build with `prodsim builds --use`"):
            return Path(read_versioned(self.pointer)["build"]).name

    def open(self, name: str) -> Build:
        return Build(self.builds / name, self.index_uri, self._verifier(name))

    def up_to_date(self, name: str) -> Build:
        """The build, or the one that stands for it in today's format, which is written if need be."""
        old = self.open(name)
        if old.manifest.format == FORMAT or not self._migrate:
            return old
        if found := self._migrated(name):
            return found
        store = self._scratch if self.read_only or not os.access(self.builds, os.W_OK) else self
        # Not the writers' lock or their drafts, as a writer may be the one who asks.
        with _writing_to(store.folder), FileLock(store.folder / "migration.lock"):
            if not (found := store._migrated(name)):
                discard_folder(draft := store.drafts / _MIGRATION)
                self._migrate(old, draft)
                found = store.open(store._publish(draft, old.folder, name[: len("20000101-000000")]))
                if self.index_uri:
                    found.remote.upload(silent)
            if store is self and self.current() == name:
                self._point_to(found.name)
        return found

    def _migrated(self, name: str) -> Build | None:
        return next((build for build in self.readable_builds() if build.manifest.migrated_from == name), None)

    @cached_property
    def _scratch(self) -> "BuildStore":
        """Takes the migrated builds of a workspace that may not be written."""
        self._temporary = tempfile.TemporaryDirectory(prefix="prodsim-", ignore_cleanup_errors=True)
        for shared in filter(Path.exists, (self.folder / "catalogs", self.folder / "thumbnails")):
            shutil.copytree(shared, Path(self._temporary.name, shared.name), copy_function=shutil.copyfile)
        return BuildStore(Path(self._temporary.name), index_uri=self.index_uri)

    def require(self, name: str) -> str:
        if name not in self.names():
            raise unknown_choice("build", name, self.names())
        return name

    def readable_builds(self) -> Iterator[Build]:
        """The one in use, then the newest first."""
        current = self._current_if_readable()
        for name in sorted(self.names(), key=lambda name: name != current):
            with suppress(DamagedWorkspace):
                build = self.open(name)
                yield build

    def known_catalog(self, build: Build) -> KnownCatalog:
        record = build.manifest.catalog
        return self.catalogs.get(record.id) or KnownCatalog(
            id=record.id, name=record.name, partition=record.partition
        )

    def known_catalogs(self) -> list[KnownCatalog]:
        """The one in use first; also those that have no build left."""
        every = chain(map(self.known_catalog, self.readable_builds()), self.catalogs.all())
        return list({known.id: known for known in every}.values())

    def listing(self, verify_again: bool = False) -> pd.DataFrame:
        current = self._current_if_readable()
        rows = []
        for name in self.names():
            facts, whole = ("", 0, 0, "cannot be opened"), False
            with suppress(ProdsimError):
                manifest = (build := self.open(name)).manifest
                facts = (
                    manifest.catalog.name,
                    manifest.catalog.products,
                    len(manifest.methods),
                    manifest.origin,
                )
                build.verify(again=verify_again)
                whole = True
            rows.append((name, name == current, *facts, whole))
        return pd.DataFrame(
            rows, columns=["build", "current", "catalog", "products", "methods", "origin", "whole"]
        )

    def use(self, name: str) -> None:
        require_writable(self.read_only)
        self.open(self.require(name)).verify()
        self._point_to(name)

    def rename(self, build: Build, name: str) -> None:
        require_writable(self.read_only)
        known, name = self.known_catalog(build), checked_name(name, "catalog")
        if any(
            other.name.casefold() == name.casefold() and other.id != known.id
            for other in self.known_catalogs()
        ):
            raise ProdsimError(f"There is a catalog called '{name}' already. Choose another name.")
        self.catalogs.save(known.model_copy(update={"name": name}))
        self.pointer.touch()  # A running app then opens its build again.

    def delete(self, name: str) -> None:
        require_writable(self.read_only)
        self.require(name)
        try:
            with self._lock().acquire(timeout=0):
                if name == self.current():
                    raise ProdsimError("That build is in use. Switch to another before deleting it.")
                self._delete(name)
        except Timeout:
            raise ProdsimError("A build is running. Delete old builds once it has finished.") from None

    def prune_updates(self, catalog_id: str, keep: int) -> None:
        """While `writing`: of a catalog's builds that updates made, delete all but the one in use and the newest."""
        ours = (build for build in self.readable_builds() if build.manifest.catalog.id == catalog_id)
        for name in [build.name for build in ours if build.manifest.updated_from][max(keep, 1) :]:
            self._delete(name)

    def _delete(self, name: str) -> None:
        with suppress(DamagedWorkspace):
            build = self.open(name)
            if not (known := self.known_catalog(build)).sample:
                self.catalogs.save(known, build.products)
            if self.index_uri:
                build.remote.drop()
        (self.builds / name / DELETED).touch()
        self._clear_deleted()
        self._verifier(name).memo.unlink(missing_ok=True)
        del self._verifiers[name]

    @contextmanager
    def writing(self, progress: Progress = silent) -> Iterator[None]:
        """One writer at a time."""
        require_writable(self.read_only)
        with _writing_to(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            self._refuse_foreign_pointer()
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

    @contextmanager
    def draft(self, key: str, progress: Progress = silent, base: Path | None = None) -> Iterator[Path]:
        """While `writing`: a folder to fill, which becomes the current build if the block succeeds.

        After a kill, the same `key` gets the same folder back with what had been written. `base` is a
        verified build with which it shares files.
        """
        draft = self.drafts / f"{_DRAFT}{key}"
        for stale in set(self.drafts.glob(f"{_DRAFT}*")) - {draft}:
            discard_folder(stale)
        self._clear_deleted()
        draft.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            name = self._publish(draft, base)
        except (OSError, ProdsimError):
            discard_folder(draft)
            raise
        if self.index_uri:
            self.open(name).remote.upload(progress)
        replaced = self._current_if_readable()
        self._point_to(name)
        with suppress(ProdsimError):
            self._retire_preview(replaced, name)

    @contextmanager
    def preview(self, draft: Path, parts: list[str]) -> Iterator[Path]:
        """Within `draft`: a folder with these finished parts, which is the current build until the draft is whole."""
        preview = self.drafts / f"{_DRAFT}{uuid4().hex}"
        try:
            for part in parts:
                shutil.copytree(draft / part, preview / part, copy_function=share_file)
            yield preview
            self._point_to(self._publish(preview, None))
        finally:
            discard_folder(preview)

    def _retire_preview(self, replaced: str | None, name: str) -> None:
        """Its files stay until the next build, for the pages that are reading them."""
        if replaced:
            before, now = self.open(replaced).manifest, self.open(name).manifest
            if before.origin == PREVIEW and now.origin == "trained" and before.catalog.id == now.catalog.id:
                (self.builds / replaced / DELETED).touch()

    def _clear_deleted(self) -> None:
        """Moved first, so that an interrupted deletion leaves no half of a build in the list."""
        for mark in list(self.builds.glob(f"*/{DELETED}")):
            with suppress(PermissionError):
                self.drafts.mkdir(exist_ok=True)
                discard_folder(mark.parent.rename(self.drafts / f"{_DRAFT}{mark.parent.name}"))

    def _point_to(self, name: str) -> None:
        write_text(self.pointer, json.dumps({"format": FORMAT, "build": name}))

    def _verifier(self, name: str) -> Verifier:
        return self._verifiers.setdefault(name, Verifier(self.builds / name, writes=not self.read_only))

    def _lock(self) -> FileLock:
        return FileLock(self.folder / "build.lock")

    def _current_if_readable(self) -> str | None:
        with suppress(DamagedWorkspace):
            return self.current()
        return None

    def _refuse_foreign_pointer(self) -> None:
        """Building again mends a damaged pointer, but must not overwrite a newer prodsim's or a stranger's."""
        if self._current_if_readable() is None and self.pointer.exists() and not self.names():
            raise ProdsimError(
                f"{self.pointer} is not prodsim's, and would be overwritten. Choose another folder."
            )

    def _publish(self, draft: Path, base: Path | None, stamp: str = "") -> str:
        if leftovers := list(draft.rglob(f"*{UNFINISHED}*")):
            ignored = shutil.ignore_patterns(*(path.name for path in leftovers))
            draft = shutil.copytree(
                draft, Path(f"{draft}-{uuid4().hex}"), ignore=ignored, copy_function=share_file
            )
        for path in draft.rglob("*"):
            if path.is_file():
                flush_to_disk(path)
        verified = write_checksums(draft, base)
        stamp = stamp or datetime.now(UTC).strftime("%Y%m%d-%H%M%S")
        taken = [
            path.name
            for path in self.builds.glob(f"{stamp}*")
            if path.name[16:].isdigit() or path.name == stamp
        ]
        newest = max((int(name[16:] or 1) for name in taken), default=0)
        name = f"{stamp}-{newest + 1}" if newest else stamp
        self.builds.mkdir(exist_ok=True)
        move_folder(draft, self.builds / name)
        self._verifier(name).remember(verified)
        return name

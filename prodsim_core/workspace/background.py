"""Builds and updates in a worker process. Follow and cancel them through `Workspace.build_job`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.progress import Progress
from prodsim_core.workspace.workspace import Workspace


def start_build(
    workspace: Workspace,
    file: Path,
    columns: Mapping[str, str] | None = None,
    methods: Sequence[str] | None = None,
    preset: str | None = None,
) -> None:
    _start(workspace, "_build", file, columns=columns and dict(columns), methods=methods, preset=preset)


def start_update(
    workspace: Workspace, file: Path, columns: Mapping[str, str] | None = None, keep_missing: bool = False
) -> None:
    _start(workspace, "_update", file, columns=columns and dict(columns), keep_missing=keep_missing)


def _start(workspace: Workspace, function: str, file: Path, **options: object) -> None:
    require_writable(workspace.read_only)
    where = {"folder": str(workspace.folder), "file": str(file.resolve()), "index_uri": workspace.index_uri}
    if not workspace.build_job.start(f"{__name__}:{function}", **where, **options):
        raise ProdsimError("A build is running already. Wait for it, or cancel it.")


def _build(folder: str, file: str, index_uri: str | None, progress: Progress, **options: Any) -> str:
    build = Workspace(folder, index_uri=index_uri).build(file, progress=progress, **options)
    return f"Built {len(build):,} products with {len(build.methods)} methods."


def _update(folder: str, file: str, index_uri: str | None, progress: Progress, **options: Any) -> str:
    return f"Updated: {Workspace(folder, index_uri=index_uri).update(file, progress=progress, **options)}."

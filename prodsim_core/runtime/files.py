"""Writing a file so that readers see the old content or the new, never a part."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

T = TypeVar("T")
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2)
_SHARED_FROM = 4 * 2**20


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def when_free(use: Callable[[], T]) -> T:
    """Windows refuses to replace a file that someone is reading, and to read one that is being replaced."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return use()
        time.sleep(pause)
    return use()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.{path.name}")
    try:
        yield draft
        flush_to_disk(draft)
        when_free(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def share_file(source: str, target: str) -> None:
    """A large file that never changes gets a second name, and deleting either leaves the other whole.

    A small one is copied, so that damage to one build spares the other.
    """
    with suppress(OSError):  # FAT and some network drives have no hard links.
        if Path(source).stat().st_size > _SHARED_FROM:
            return os.link(source, target)
    shutil.copy2(source, target)


def move_folder(source: Path, target: Path) -> None:
    """Windows will not rename a folder whose files are mapped. The target then shares them, and the source stays."""
    try:
        source.rename(target)
    except PermissionError:
        with TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
            shutil.copytree(source, Path(scratch, "whole"), copy_function=share_file).rename(target)


def discard_folder(folder: Path) -> None:
    """Whole or not at all: one with mapped files stays as it is on Windows, for a later call."""
    with suppress(PermissionError, FileNotFoundError):
        shutil.rmtree(
            folder.rename(folder.with_name(f"{folder.name}.{uuid.uuid4().hex}")), ignore_errors=True
        )

"""The one cache: results that are computed once, here or in a worker, and kept under a hash of their inputs."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from prodsim_core.runtime.files import replacing
from prodsim_core.runtime.jobs import Job, Worker
from prodsim_core.runtime.progress import Progress

_MOST_KEPT = 200
_KEPT_IN_MEMORY = 32
_KEY_LENGTH = 32
_SUFFIX = ".result"
_CHECKSUM_BYTES = hashlib.sha256().digest_size


@dataclass(frozen=True)
class Result:
    """A table, and whatever else JSON can hold. Readers share it, so it must not be changed."""

    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    summary: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class CacheEntry:
    """The place of one result, which may not be there yet."""

    key: str
    stored: Path
    target: Path
    """Where a new result goes: `stored`, unless the cache is read-only."""

    @classmethod
    def received(cls, fields: dict[str, str]) -> "CacheEntry":
        """In a worker, an entry that was sent as `dataclasses.asdict(entry)`."""
        return cls(fields["key"], Path(fields["stored"]), Path(fields["target"]))

    def load(self) -> Result | None:
        """None if it is absent or damaged, and so has to be computed."""
        for path in (self.target, self.stored):
            with suppress(OSError, ValueError):
                written = path.stat()
                return _read(path, written.st_ino, written.st_mtime_ns)
        return None

    def save(self, result: Result) -> None:
        _write(self.target, result)

    def get(self, compute: Callable[[], Result]) -> Result:
        """Load it, or compute it in this process."""
        if (result := self.load()) is None:
            result = compute()
            with suppress(OSError):  # A full disk only costs the next caller time.
                self.save(result)
        return result

    def job(self, worker: Worker | None = None) -> Job:
        return Job(self.target.with_suffix(".json"), worker)

    def start(self, function: str, worker: Worker | None = None, **arguments: object) -> Job:
        """Have "module:function"(**arguments, progress=...) return the result, unless it is there or on its way."""
        job = self.job(worker)
        if not job.running and self.load() is None:
            job.start(f"{__name__}:_compute", compute=function, arguments=arguments, target=self.target)
        return job


class Cache:
    """Where it may not write, it uses what the folder holds and keeps new results in a temporary one."""

    def __init__(self, folder: Path, version: int, read_only: bool) -> None:
        """Raise `version` whenever the same inputs would give another result."""
        self._folder = folder
        self._version = version
        existing = next(path for path in (folder, *folder.parents) if path.exists())
        self._read_only = read_only or not os.access(existing, os.W_OK)

    def entry(self, *inputs: object) -> CacheEntry:
        """`inputs` are all that the result depends on: bytes, or what JSON can hold."""
        content = json.dumps([self._version, *inputs], default=_checksum_text, sort_keys=True)
        key = _checksum_text(content.encode())[:_KEY_LENGTH]
        writable = Path(self._scratch.name) if self._read_only else self._folder
        return CacheEntry(key, self._folder / f"{key}{_SUFFIX}", writable / f"{key}{_SUFFIX}")

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="prodsim-", ignore_cleanup_errors=True)


def _checksum_text(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _compute(compute: str, arguments: dict[str, Any], target: str, progress: Progress) -> None:
    _write(Path(target), resolve_name(compute)(**arguments, progress=progress))


def _write(path: Path, result: Result) -> None:
    """A checksum and then Parquet, whose own checksums leave out the summary."""
    table, parquet = pa.Table.from_pandas(result.table, preserve_index=False), pa.BufferOutputStream()
    pq.write_table(table.replace_schema_metadata({"summary": json.dumps(result.summary)}), parquet)
    content = parquet.getvalue().to_pybytes()
    with replacing(path) as draft:
        draft.write_bytes(hashlib.sha256(content).digest() + content)
    with suppress(FileNotFoundError):  # Another worker is clearing out too.
        saved = sorted(
            path.parent.glob("[0-9a-f]" * _KEY_LENGTH + _SUFFIX), key=lambda file: file.stat().st_mtime
        )
        for old in saved[:-_MOST_KEPT]:
            for file in path.parent.glob(f"{old.stem}.*"):
                file.unlink()


@lru_cache(_KEPT_IN_MEMORY)
def _read(path: Path, *identity: int) -> Result:
    """`identity` tells a rewritten file from the one remembered."""
    stored = path.read_bytes()
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    if hashlib.sha256(content).digest() != checksum:
        raise ValueError(f"{path} is damaged")
    file = pq.ParquetFile(pa.BufferReader(content))
    return Result(file.read().to_pandas(), json.loads(file.metadata.metadata[b"summary"]))

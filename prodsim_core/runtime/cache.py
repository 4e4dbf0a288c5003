"""A folder of results that workers compute once, each a Parquet file with a JSON summary."""

import json
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from prodsim_core.runtime.files import replacing
from prodsim_core.runtime.jobs import Job, Worker

_MOST_KEPT = 200


class NotComputed(Exception):
    """The result is absent, or damaged and so to be computed again."""


@dataclass(frozen=True)
class Result:
    table: pd.DataFrame
    summary: dict[str, Any]

    def save(self, path: Path) -> None:
        table = pa.Table.from_pandas(self.table, preserve_index=False)
        with replacing(path) as draft:
            pq.write_table(table.replace_schema_metadata({"summary": json.dumps(self.summary)}), draft)
        with suppress(FileNotFoundError):  # Another worker is clearing out too.
            saved = sorted(path.parent.glob("[!.]*.parquet"), key=lambda file: file.stat().st_mtime)
            for old in saved[:-_MOST_KEPT]:
                for file in path.parent.glob(f"{old.stem}.*"):
                    file.unlink()


class Results:
    """Where it may not write, it uses what the folder holds and keeps new results in a temporary one."""

    def __init__(self, folder: Path, read_only: bool) -> None:
        self._folder = folder
        existing = next(path for path in (folder, *folder.parents) if path.exists())
        self._read_only = read_only or not os.access(existing, os.W_OK)

    def find(self, key: str) -> Path:
        stored = self._folder / f"{key}.parquet"
        return stored if stored.exists() and not self.path(key).exists() else self.path(key)

    def load(self, key: str) -> Result:
        """Raises `NotComputed`, which unlike a None is not remembered by a caller's `lru_cache`."""
        with suppress(OSError, ValueError, KeyError, TypeError), pq.ParquetFile(self.find(key)) as file:
            return Result(file.read().to_pandas(), json.loads(file.metadata.metadata[b"summary"]))
        raise NotComputed(key)

    def path(self, key: str) -> Path:
        """Where the worker is to save it."""
        return (Path(self._scratch.name) if self._read_only else self._folder) / f"{key}.parquet"

    def job(self, key: str, worker: Worker | None = None) -> Job:
        return Job(self.path(key).with_suffix(".json"), worker)

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="prodsim-", ignore_cleanup_errors=True)

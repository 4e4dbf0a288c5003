"""A record of the lists that were exported, against which the next export finds what has changed."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
from filelock import FileLock

from prodsim_core.builds.build import Build
from prodsim_core.runtime.files import discard_folder, replacing
from prodsim_core.search.saved import catalog_path

_BUILDS_KEPT = 14
_UNSURE = 1
"""No list has this fingerprint, so a list that is recorded with it is sent again."""


class SentLists:
    """A file of `Lists.fingerprints` for each build and feed. A feed is whatever JSON names one export.

    Any of a feed's exports from one build may have reached the shop, so a list is left out only if it equals them all.
    """

    def __init__(self, workspace_folder: Path, build: Build, read_only: bool) -> None:
        self._folder = catalog_path(workspace_folder, build.manifest.catalog.id, "sent")
        self._build, self._read_only = build, read_only

    def builds(self) -> list[str]:
        """The last to be exported first."""
        folders = sorted(self._folder.glob("*/"), key=lambda folder: folder.stat().st_mtime_ns, reverse=True)
        return [folder.name for folder in folders]

    def fingerprints(self, build_name: str, feed: object) -> pd.Series | None:
        """A feed that the build lacks may be one of the others with its options changed."""
        if build_name not in self.builds():
            return None
        own = self._path(build_name, feed)
        paths = [own] if own.exists() else own.parent.glob("[!.]*.parquet")
        return _agreed([self._read(path) for path in paths])

    def record(self, feed: object, fingerprints: pd.Series) -> None:
        if self._read_only:
            return
        path = self._path(self._build.name, feed)
        # A folder that may only be read can still export. The next export then says that there is no record.
        with suppress(PermissionError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")), replacing(path) as draft:
                agreed = _agreed([fingerprints, self._read(path)]) if path.exists() else fingerprints
                pd.DataFrame({"list": agreed}).to_parquet(draft)
            for name in self.builds()[_BUILDS_KEPT:]:
                discard_folder(self._folder / name)

    def _read(self, path: Path) -> pd.Series:
        try:
            return pd.read_parquet(path)["list"]
        except (OSError, KeyError, pa.ArrowException):
            return pd.Series(_UNSURE, pd.Index(self._build.column("id")), dtype="uint64")

    def _path(self, build_name: str, feed: object) -> Path:
        name = hashlib.sha256(json.dumps(feed, default=str).encode()).hexdigest()[:16]
        return self._folder / build_name / f"{name}.parquet"


def _agreed(exports: list[pd.Series]) -> pd.Series | None:
    if not exports:
        return None
    agreed, *others = exports
    for other in others:
        ids = agreed.index.union(other.index, sort=False)
        agreed, other = (each.reindex(ids, fill_value=0) for each in (agreed, other))
        agreed = agreed.where(agreed == other, _UNSURE)
    return agreed

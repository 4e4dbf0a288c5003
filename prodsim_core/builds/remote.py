"""A build's vectors in Milvus."""

import hashlib
import threading
from typing import TYPE_CHECKING

from prodsim_core.indexes.index import Index
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent

if TYPE_CHECKING:
    from prodsim_core.builds.build import Build

_UPLOADING = threading.Lock()


def is_milvus_lite(uri: str | None) -> bool:
    """Milvus Lite keeps its data at a local path, which only one process can have open."""
    return uri is not None and uri.endswith(".db")


class RemoteIndexes:
    def __init__(self, build: "Build", uri: str) -> None:
        from prodsim_core.indexes.milvus import Milvus

        self.build = build
        self.milvus = Milvus(uri)
        self._is_lite = is_milvus_lite(uri)
        # Builds of different workspaces may share a name, but not the microsecond of their making.
        self.prefix = (
            "prodsim_" + hashlib.sha256(build.manifest.created.isoformat().encode()).hexdigest()[:12]
        )

    def open(self, method: str) -> dict[str, Index]:
        if self._is_lite:  # No other process can send it a build while this one has it open.
            self._upload(method, silent)
        collections = self._collections(method)
        if not all(map(self.milvus.holds, collections.values())):
            raise ProdsimError(
                "Milvus does not hold this build yet. Send it with `prodsim index --index URI`."
            )
        return {part: self.milvus.open(name) for part, name in collections.items()}

    def upload(self, progress: Progress) -> None:
        for method in self.build.methods:
            self._upload(method, progress)

    def drop(self) -> None:
        self.milvus.drop(self.prefix)

    def _upload(self, method: str, progress: Progress) -> None:
        encoding = self.build.encoding(method)
        with _UPLOADING:
            for part, name in self._collections(method).items():
                if not self.milvus.holds(name):
                    self.milvus.upload(
                        name, encoding.parts[part], encoding.known, self.build.facets, progress
                    )

    def _collections(self, method: str) -> dict[str, str]:
        parts = [part for part in ("dense", "sparse") if part in self.build.encoding(method).parts]
        return {part: f"{self.prefix}_{method.replace('-', '_')}_{part}" for part in parts}

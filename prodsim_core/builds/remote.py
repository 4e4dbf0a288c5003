"""A build's vectors in Milvus."""

import hashlib
from typing import TYPE_CHECKING

from prodsim_core.runtime.progress import Progress
from prodsim_core.search.index import Index
from prodsim_core.search.milvus import Milvus, MilvusIndex

if TYPE_CHECKING:
    from prodsim_core.builds.build import Build


class RemoteIndexes:
    def __init__(self, build: "Build", uri: str) -> None:
        self.build = build
        self.milvus = Milvus(uri)
        # Builds of different workspaces may share a name, but not the microsecond of their making.
        self.prefix = (
            "prodsim_" + hashlib.sha256(build.manifest.created.isoformat().encode()).hexdigest()[:12]
        )

    def open(self, method: str) -> dict[str, Index]:
        return {part: MilvusIndex(self.milvus, name) for part, name in self._collections(method).items()}

    def upload(self, progress: Progress) -> None:
        for method in self.build.methods:
            encoding = self.build.encoding(method)
            for part, name in self._collections(method).items():
                if not self.milvus.holds(name):
                    self.milvus.upload(
                        name, encoding.parts[part], encoding.known, self.build.facets, progress
                    )

    def drop(self) -> None:
        self.milvus.drop(self.prefix)

    def _collections(self, method: str) -> dict[str, str]:
        parts = [part for part in ("dense", "sparse") if part in self.build.encoding(method).parts]
        return {part: f"{self.prefix}_{method.replace('-', '_')}_{part}" for part in parts}

"""A workspace's builds and what people made of them, on which the rest of its API rests."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.builds.manifest import DamagedWorkspace
from prodsim_core.builds.store import BuildStore
from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.progress import Progress, silent

if TYPE_CHECKING:
    from prodsim_core.labels.store import LabelStore
    from prodsim_core.tour.views import SavedViews


T = TypeVar("T")


class WorkspaceFolder:
    def __init__(
        self,
        folder: str | Path,
        labels_url: str | None = None,
        index_uri: str | None = None,
        read_only: bool = False,
        progress: Progress = silent,
    ) -> None:
        """`progress` follows the upgrade of a build that an earlier release wrote."""
        self._progress = progress
        self.read_only = read_only
        self.folder = Path(folder).expanduser().resolve()
        self.labels_url = labels_url
        self.index_uri = index_uri
        self._store = BuildStore(self.folder, read_only, index_uri)
        self._current: tuple[tuple[str, int], Build] | None = None
        self._features: dict[object, tuple[Build, Any]] = {}
        self._label_stores: dict[str, LabelStore] = {}

    @property
    def is_built(self) -> bool:
        """Whether there is a build to open."""
        return self._store.pointer.exists()

    @property
    def current(self) -> Build:
        """The build in use, also when another process has just switched it."""
        name = self._store.current()
        if name is None:
            raise ProdsimError(
                f"There is no build in {self.folder}. Make one with `prodsim build FILE -w DIR`."
            )
        key = name, self._store.pointer.stat().st_mtime_ns
        if self._current is None or self._current[0] != key:
            self._current, self._features = (key, self._store.up_to_date(name, self._migrate)), {}
        return self._current[1]

    def builds(self, verify: bool = False) -> pd.DataFrame:
        """Newest first: `build, current, catalog, products, methods, origin, whole`.

        A file is checked against its checksum when it has changed; with `verify`, all are read again.
        """
        return self._store.listing(verify)

    def earlier_builds(self) -> list[str]:
        """The other builds of the catalog in use, newest first."""
        current = self.current
        ours = (
            build
            for build in self._store.readable_builds()
            if build.manifest.catalog.id == current.manifest.catalog.id
        )
        return [build.name for build in ours if build.name != current.name]

    def open_build(self, name: str) -> Build:
        """Any of `builds()`, without switching to it."""
        return self._store.up_to_date(self._store.require(name), self._migrate)

    def use(self, name: str) -> None:
        """Switch everyone to this build, and so to its catalog's labels, decisions and views."""
        require_writable(self.read_only)
        self._store.use(self.open_build(name).name)

    def delete(self, name: str) -> None:
        """Delete a build that is not in use. What people made is kept."""
        self._store.delete(name)

    def rename(self, name: str) -> None:
        """Give the catalog in use another name."""
        self._store.rename(self.current, name)

    def check_output(self, path: str | Path) -> None:
        """Raises if writing there would overwrite a catalog's file or a part of the workspace."""
        from prodsim_core.workspace.outputs import check_output

        check_output(self._store, Path(path))

    @property
    def labels(self) -> "LabelStore":
        """The labels and decisions of the catalog in use."""
        from prodsim_core.labels.store import LabelStore

        partition = self._partition()
        if partition not in self._label_stores:
            location = self.labels_url or self.folder / "labels.sqlite"
            findings = self.folder / "findings.sqlite"
            self._label_stores[partition] = LabelStore(
                location, self.read_only, partition, findings, lambda: self.current if self.is_built else None
            )
        return self._label_stores[partition]

    @property
    def views(self) -> "SavedViews":
        """The views that were saved for the tour of the catalog in use."""
        from prodsim_core.tour.views import SavedViews

        return SavedViews(self.folder / "views", self.current.manifest.catalog.id, self.read_only)

    def _migrate(self, old: Build, draft: Path) -> None:
        from prodsim_core.workspace.migration import write_migrated

        write_migrated(old, draft, self._progress)

    def _searches(self, count: int) -> int:
        """How many of them other processes could make. Milvus Lite's file is open in this one."""
        return 0 if self.index_uri else count

    def _partition(self) -> str:
        try:
            return self.current.manifest.catalog.partition if self.is_built else ""
        except DamagedWorkspace:
            # Labels outlive a damaged build, as long as there is no doubt whose they are.
            if any(known.partition for known in self._store.known_catalogs()):
                raise
            return ""

    def _feature(self, kind: Callable[..., T], arguments: Callable[[Build], tuple[object, ...]]) -> T:
        """One object for the current build, so that visitors share what it has loaded."""
        build = self.current
        made = self._features.get(kind)
        if made is None or made[0] is not build:
            made = self._features[kind] = build, kind(*arguments(build))
        feature: T = made[1]
        return feature


def method_names(methods: str | Sequence[str] | None) -> list[str]:
    """One name, several, or several with commas between them."""
    given = [methods] if isinstance(methods, str) else methods or ()
    return [name.strip().lower() for names in given for name in names.split(",") if name.strip()]

"""The API that pages, the command and Python users share."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from prodsim_core.builds.build import Build
from prodsim_core.builds.manifest import DamagedWorkspace
from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.tables import TableSource
from prodsim_core.methods.registry import default_methods, method_entry
from prodsim_core.methods.settings import Settings
from prodsim_core.querying.comparison import Comparison, compare
from prodsim_core.querying.outside import Products, every_row, read_outside, read_wanted
from prodsim_core.querying.query import Query, listed_query, typed_query
from prodsim_core.querying.ranking import SearchOptions
from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.search.filters import Filter
from prodsim_core.vectors.encoding import Matrix

if TYPE_CHECKING:
    from prodsim_core.builds.recognising import Recognition
    from prodsim_core.builds.updating import UpdatePlan
    from prodsim_core.catalog.revision import Changes
    from prodsim_core.evaluation.evaluator import Evaluator
    from prodsim_core.evaluation.results import EvaluationResults
    from prodsim_core.evaluation.tuning import Tuning
    from prodsim_core.insights.insights import Insights
    from prodsim_core.labels.store import LabelStore
    from prodsim_core.maps.maps import Maps
    from prodsim_core.prices.estimator import Prices
    from prodsim_core.tour.views import SavedViews
    from prodsim_core.workspace.matches import Matches
    from prodsim_core.workspace.tour import Tour


T = TypeVar("T")


class Workspace:
    """A folder of catalogs, with their builds and what people made of them. The first build creates it.

    Whatever takes a file also takes a DataFrame. Long work takes `progress`, a function of the stage and the share
    done. A user's mistake raises `ProdsimError`.
    """

    def __init__(
        self,
        folder: str | Path,
        labels_url: str | None = None,
        index_uri: str | None = None,
        read_only: bool = False,
    ) -> None:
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
            self._current, self._features = (key, self._store.open(name)), {}
        return self._current[1]

    def builds(self, verify: bool = False) -> pd.DataFrame:
        """Newest first: `build, current, catalog, products, methods, origin, whole`.

        A file is checked against its checksum when it has changed; with `verify`, all are read again.
        """
        return self._store.listing(verify)

    def open_build(self, name: str) -> Build:
        """Any of `builds()`, without switching to it."""
        return self._store.open(self._store.require(name))

    def use(self, name: str) -> None:
        """Switch everyone to this build, and so to its catalog's labels, decisions and views."""
        self._store.use(name)

    def delete(self, name: str) -> None:
        """Delete a build that is not in use. What people made is kept."""
        self._store.delete(name)

    def rename(self, name: str) -> None:
        """Give the catalog in use another name."""
        self._store.rename(self.current, name)

    def build(
        self,
        catalog: TableSource | Catalog,
        *,
        methods: str | Sequence[str] | None = None,
        columns: Mapping[str, str] | None = None,
        name: str | None = None,
        separate: bool = False,
        target: str | None = None,
        preset: Literal["fast", "article"] | None = None,
        seed: int | None = None,
        model: str | None = None,
        settings: Settings | None = None,
        ray_address: str | None = None,
        progress: Progress = silent,
    ) -> Build:
        """Train on a catalog and make the result current.

        A file with the products of a catalog that is here already continues it, unless `separate`. `name` names the
        catalog, or chooses the one to continue. `target`, `preset`, `seed` and `model` override `settings`, and a
        `model` adds the method "pretrained".
        """
        from prodsim_core.builds.recognising import continued, recognise
        from prodsim_core.catalog.reader import read_catalog
        from prodsim_core.workspace.training import train_build

        given = {"target": target, "preset": preset, "seed": seed, "pretrained_model": model}
        settings = Settings.model_validate(
            (settings or Settings()).model_dump(exclude_unset=True)
            | {key: value for key, value in given.items() if value is not None}
        )
        asked = _method_names(methods)
        for entry in map(method_entry, asked):  # A wrong name should fail before a large file is read.
            if entry.built == "from labels":
                raise ProdsimError(
                    f"'{entry.name}' learns from labels: build with '{entry.adapts}', then run `prodsim tune`."
                )
        read = catalog if isinstance(catalog, Catalog) else read_catalog(catalog, columns, progress)
        names = [*(asked or default_methods(len(read.products))), *(["pretrained"] if model else [])]
        with self._store.writing(progress):
            recognition = recognise(self._store, read, name, separate)
            read = continued(self._store, read, recognition)
            train_build(
                self._store,
                read,
                recognition.known,
                list(dict.fromkeys(names)),
                settings,
                ray_address,
                progress,
            )
        return self.current

    def recognise(self, catalog: Catalog, name: str | None = None, separate: bool = False) -> "Recognition":
        """Which catalog `build` would take this one for."""
        from prodsim_core.builds.recognising import recognise

        return recognise(self._store, catalog, name, separate)

    def plan_update(
        self,
        catalog: TableSource | Catalog,
        *,
        columns: Mapping[str, str] | None = None,
        keep_missing: bool = True,
        progress: Progress = silent,
    ) -> "UpdatePlan":
        """What `update` would add, change and remove. It changes nothing."""
        from prodsim_core.builds.updating import plan_update

        base = self.current
        file = read_outside(base, catalog, columns, progress, is_update=True)
        return plan_update(self._store, base, file, keep_missing)

    def update(
        self,
        catalog: "TableSource | Catalog | UpdatePlan",
        *,
        columns: Mapping[str, str] | None = None,
        keep_missing: bool = True,
        ray_address: str | None = None,
        progress: Progress = silent,
    ) -> "Changes":
        """Add and change products in a new build, without training again.

        Columns that the file lacks stay as they were. So do products that it lacks, unless `keep_missing` is False.
        """
        from prodsim_core.builds.updating import UpdatePlan, apply_update

        require_writable(self.read_only)
        if not isinstance(catalog, UpdatePlan):
            catalog = self.plan_update(catalog, columns=columns, keep_missing=keep_missing, progress=progress)
        apply_update(self._store, catalog, ray_address, progress)
        return catalog.changes

    def check_output(self, path: str | Path) -> None:
        """Raises if writing there would overwrite a catalog's file or a part of the workspace."""
        from prodsim_core.workspace.outputs import check_output

        check_output(self._store, Path(path))

    def query(
        self, text: str | None = None, *, id: str | None = None, fields: Mapping[str, object] | None = None
    ) -> Query:
        """A listed product by its `id`, or a title with any other `fields`."""
        if id is not None and text is None and not fields:
            return listed_query(self.current, id)
        if id is None and text is not None:
            return typed_query(self.current, text, fields)
        raise ProdsimError("Give either a title, with any other fields, or the id of a listed product.")

    def similar(
        self,
        text: str | None = None,
        *,
        id: str | None = None,
        fields: Mapping[str, object] | None = None,
        methods: str | Sequence[str] = (),
        k: int = 10,
        filter: Filter | None = None,
        weights: Mapping[str, float] | None = None,
        collapse: bool = False,
        explain: bool = False,
    ) -> Comparison:
        """The neighbours of a title or a listed product, by each method; `.table` has them as rows."""
        build = self.current
        options = SearchOptions(k, filter or Filter(), weights or {}, collapse, explain)
        return compare(
            build,
            self.query(text, id=id, fields=fields),
            _method_names(methods) or [build.default_method],
            options,
        )

    def neighbours(self, method: str | None = None, k: int = 10, progress: Progress = silent) -> pd.DataFrame:
        """For every product that the method can represent: `query_id, rank, id, score`."""
        build = self.current
        found = build.neighbours(method or build.default_method, k, progress=progress)
        ids = build.column("id").array
        return pd.DataFrame(
            {
                "query_id": ids.take(found.query_rows),
                "rank": found.ranks,
                "id": ids.take(found.rows),
                "score": found.scores.astype("float64").round(6),
            }
        )

    def encode(self, products: Products, method: str | None = None) -> Matrix:
        """A matrix with a row for each title or product: a NumPy array, or a sparse one for a method of words.

        A product that the method cannot represent gets a row of NaN, or an empty one if sparse.
        """
        build = self.current
        encoding = build.method(method or build.default_method).encode(every_row(build, products))
        if issparse(encoding.vectors):
            return encoding.vectors
        return np.where(encoding.known[:, None], encoding.vectors, np.float32("nan"))

    def match(
        self,
        products: Products | Catalog,
        method: str | None = None,
        k: int = 3,
        *,
        columns: Mapping[str, str] | None = None,
        progress: Progress = silent,
    ) -> "Matches":
        """The best matches for each product of a file or a DataFrame, or for a list of titles and ids."""
        from prodsim_core.workspace.matches import match

        return match(self.prices, read_wanted(self.current, products, columns, progress), method, k, progress)

    def evaluate(
        self,
        triplets: TableSource | None = None,
        *,
        groups: TableSource | None = None,
        methods: str | Sequence[str] = (),
        campaign: str | None = None,
        test_set: str | None = None,
        stream: str | None = None,
        derived: bool = False,
        k: int = 10,
        progress: Progress = silent,
    ) -> "EvaluationResults":
        """The leaderboard, on a file of triplets or groups, the team's labels, or else derived triplets."""
        return self.evaluator.evaluate(
            triplets,
            groups=groups,
            methods=_method_names(methods),
            campaign=campaign,
            test_set=test_set,
            stream=stream,
            derived=derived,
            k=k,
            progress=progress,
        )

    def tune(
        self, triplets: TableSource | None = None, *, campaign: str | None = None, progress: Progress = silent
    ) -> "Tuning":
        """Adapt "hybrid" to the team's labels or a file of triplets, as the method "tuned" of a new build."""
        from prodsim_core.evaluation.tuning import tune

        return tune(self.current, self.labels, self._store, triplets, campaign, progress)

    def report(self, out: str | Path, progress: Progress = silent) -> Path:
        """Write one HTML file that opens offline."""
        return self.tour.write_report(Path(out), progress)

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

    @property
    def maps(self) -> "Maps":
        """Pictures of the catalog in which similar products lie close together."""
        from prodsim_core.maps.maps import Maps

        return self._feature(Maps, lambda build: (build, self.folder / "cache", self.read_only))

    @property
    def insights(self) -> "Insights":
        """Duplicates, wrong categories, odd prices, and where methods disagree."""
        from prodsim_core.insights.insights import Insights

        return self._feature(Insights, lambda build: (build, self.labels, self.folder, self.read_only))

    @property
    def prices(self) -> "Prices":
        """Price estimates from comparable listings."""
        from prodsim_core.prices.estimator import Prices

        return self._feature(Prices, lambda build: (build,))

    @property
    def evaluator(self) -> "Evaluator":
        """What `evaluate` is made of."""
        from prodsim_core.evaluation.evaluator import Evaluator

        return self._feature(
            Evaluator, lambda build: (build, self.labels, self.folder / "cache", self.read_only)
        )

    @property
    def tour(self) -> "Tour":
        """The story that the Tour page and the report tell."""
        from prodsim_core.workspace.tour import Tour

        return self._feature(
            Tour, lambda _: (self.evaluator, self.maps, self.labels, self.views, self.folder, self.read_only)
        )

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


def _method_names(methods: str | Sequence[str] | None) -> list[str]:
    """One name, several, or several with commas between them."""
    given = [methods] if isinstance(methods, str) else methods or ()
    return [name.strip().lower() for names in given for name in names.split(",") if name.strip()]

"""The API that pages, the command and Python users share."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.methods.contract import Method, TrainingReport
from prodsim_core.methods.registry import default_methods, method_entry
from prodsim_core.methods.settings import Settings
from prodsim_core.querying.comparison import Comparison, compare
from prodsim_core.querying.query import Query, listed_query, typed_query
from prodsim_core.querying.ranking import SearchOptions
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.search.filters import Filter

if TYPE_CHECKING:
    from prodsim_core.builds.deriving import Changes
    from prodsim_core.evaluation.evaluator import Evaluator
    from prodsim_core.evaluation.results import Results
    from prodsim_core.insights.insights import Insights
    from prodsim_core.labels.store import LabelStore
    from prodsim_core.maps.maps import Maps
    from prodsim_core.prices.estimator import Prices
    from prodsim_core.runtime.jobs import Job
    from prodsim_core.workspace.tuning import Tuning


T = TypeVar("T")


class Workspace:
    """A folder of builds and labels. It is created by the first build."""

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
        self._current: Build | None = None
        self._features: dict[object, Any] = {}

    @property
    def is_built(self) -> bool:
        return self._store.pointer.exists()

    @property
    def current(self) -> Build:
        """The build in use, also when another process has just switched it."""
        name = self._store.current()
        if name is None:
            raise ProdsimError(
                f"There is no build in {self.folder}. Make one with `prodsim build FILE -w DIR`."
            )
        if self._current is None or self._current.name != name:
            self._current = Build(self._store.builds / name, self.index_uri)
            self._features = {}
        return self._current

    def builds(self) -> pd.DataFrame:
        """Newest first: `build, current, catalog, products, methods, origin`."""
        return self._store.listing()

    def open_build(self, name: str) -> Build:
        return Build(self._store.path_of(name), self.index_uri)

    def use(self, name: str) -> None:
        self._store.use(self.open_build(name).name)

    def delete(self, name: str) -> None:
        self._store.delete(name)

    def build(
        self,
        catalog: str | Path | Catalog,
        *,
        methods: Sequence[str] | None = None,
        columns: Mapping[str, str] | None = None,
        target: str | None = None,
        preset: Literal["fast", "article"] | None = None,
        seed: int | None = None,
        model: str | None = None,
        settings: Settings | None = None,
        ray_address: str | None = None,
        progress: Progress = silent,
    ) -> Build:
        """Train on a catalog file and make the result current.

        `target`, `preset`, `seed` and `model` override `settings`. A `model` adds the method "pretrained".
        """
        from prodsim_core.catalog.reader import read_catalog
        from prodsim_core.workspace.training import train_build

        given = {"target": target, "preset": preset, "seed": seed, "pretrained_model": model}
        settings = Settings.model_validate(
            (settings or Settings()).model_dump(exclude_unset=True)
            | {name: value for name, value in given.items() if value is not None}
        )
        for name in methods or ():
            method_entry(name)  # A misspelt name should fail before a large file is read.
        read = catalog if isinstance(catalog, Catalog) else read_catalog(Path(catalog), columns, progress)
        names = [*(methods or default_methods(len(read.products))), *(["pretrained"] if model else [])]
        train_build(self._store, read, list(dict.fromkeys(names)), settings, ray_address, progress)
        return self.current

    def update(
        self,
        catalog: str | Path | Catalog,
        *,
        columns: Mapping[str, str] | None = None,
        keep_missing: bool = False,
        ray_address: str | None = None,
        progress: Progress = silent,
    ) -> "Changes":
        """Make a new build of this file's products with the current models.

        Products that the file lacks are removed, unless `keep_missing`.
        """
        from prodsim_core.builds.deriving import update_products
        from prodsim_core.querying.outside import read_outside

        base = self.current
        fresh = (
            catalog if isinstance(catalog, Catalog) else read_outside(base, Path(catalog), columns, progress)
        )
        return update_products(self._store, base, fresh, keep_missing, ray_address, progress)

    def add_method(
        self, base: Build, name: str, method: Method, report: TrainingReport, progress: Progress = silent
    ) -> Build:
        """Make a new build: `base`, which must be current, and a method trained since."""
        from prodsim_core.builds.deriving import add_method

        add_method(self._store, base, name, method, report, progress)
        return self.current

    @property
    def build_job(self) -> "Job":
        """The background build or update; `prodsim_core.workspace.background` starts it."""
        from prodsim_core.runtime.jobs import Job

        return Job(self.folder / "jobs" / "build.json")

    def query(
        self, text: str | None = None, *, id: str | None = None, fields: Mapping[str, object] | None = None
    ) -> Query:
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
        methods: Sequence[str] = (),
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
            build, self.query(text, id=id, fields=fields), methods or [build.default_method], options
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

    def evaluate(
        self,
        triplets: str | Path | None = None,
        *,
        groups: str | Path | None = None,
        methods: Sequence[str] = (),
        campaign: str | None = None,
        test_set: str | None = None,
        stream: str | None = None,
        derived: bool = False,
        k: int = 10,
        progress: Progress = silent,
    ) -> "Results":
        """The leaderboard, on a file of triplets or groups, the team's labels, or else derived triplets."""
        return self.evaluator.evaluate(
            triplets,
            groups=groups,
            methods=methods,
            campaign=campaign,
            test_set=test_set,
            stream=stream,
            derived=derived,
            k=k,
            progress=progress,
        )

    def tune(
        self, triplets: str | Path | None = None, *, campaign: str | None = None, progress: Progress = silent
    ) -> "Tuning":
        """Adapt "hybrid" to the team's labels or a file of triplets, as the method "tuned" of a new build."""
        from prodsim_core.workspace.tuning import tune

        return tune(self, triplets, campaign=campaign, progress=progress)

    def report(self, out: str | Path, progress: Progress = silent) -> Path:
        """Write one HTML file that opens offline."""
        from prodsim_core.workspace.presenting import write_report

        return write_report(self, Path(out), progress)

    @cached_property
    def labels(self) -> "LabelStore":
        from prodsim_core.labels.store import LabelStore

        return LabelStore(self.labels_url or self.folder / "labels.sqlite", read_only=self.read_only)

    @property
    def maps(self) -> "Maps":
        from prodsim_core.maps.maps import Maps

        return self._feature(Maps, self.folder / "cache", self.read_only)

    @property
    def insights(self) -> "Insights":
        from prodsim_core.insights.insights import Insights

        return self._feature(Insights, self.labels, self.folder, self.read_only)

    @property
    def prices(self) -> "Prices":
        from prodsim_core.prices.estimator import Prices

        return self._feature(Prices)

    @property
    def evaluator(self) -> "Evaluator":
        from prodsim_core.evaluation.evaluator import Evaluator

        return self._feature(Evaluator, self.labels, self.folder / "cache", self.read_only)

    def _feature(self, kind: Callable[..., T], *arguments: object) -> T:
        """One object for the current build, so that visitors share what it has loaded."""
        build = self.current
        if kind not in self._features:
            self._features[kind] = kind(build, *arguments)
        feature: T = self._features[kind]
        return feature

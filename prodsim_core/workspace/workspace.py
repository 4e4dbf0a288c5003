"""The API that pages, the command and Python users share. Heavy features are imported when first used."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.builds.manifest import DamagedWorkspace
from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.columns.choice import ConfirmationNeeded
from prodsim_core.catalog.formats.any_file import TableSource
from prodsim_core.indexes.filters import Filter
from prodsim_core.methods.registry import method_names
from prodsim_core.methods.settings import Settings
from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.runtime.workers import Workers, workers_at
from prodsim_core.search.bulk import Export, Lists
from prodsim_core.search.comparison import Comparison, compare
from prodsim_core.search.feeds import export_feed
from prodsim_core.search.outside import Products, read_outside, read_with_pictures
from prodsim_core.search.query import Query
from prodsim_core.search.requests import chosen_methods, matrix_of, query_of
from prodsim_core.search.rules import Rules
from prodsim_core.search.saved import SavedRules
from prodsim_core.search.sent import SentLists
from prodsim_core.search.synonyms import SavedSynonyms
from prodsim_core.vectors.encoding import Matrix

if TYPE_CHECKING:
    from prodsim_core.builds.own_methods import Added, Ids
    from prodsim_core.builds.own_vectors import VectorSource
    from prodsim_core.builds.recognition import Recognition
    from prodsim_core.builds.update_plan import UpdatePlan
    from prodsim_core.catalog.revision import Changes
    from prodsim_core.evaluation.evaluator import Evaluator
    from prodsim_core.evaluation.results import EvaluationResults
    from prodsim_core.evaluation.tuning import Tuning
    from prodsim_core.insights.insights import Insights
    from prodsim_core.judges.questions import Judge
    from prodsim_core.labels.store import LabelStore
    from prodsim_core.maps.maps import Maps
    from prodsim_core.matching.matcher import Matcher
    from prodsim_core.methods.supplied import Metric
    from prodsim_core.prices.estimator import Prices
    from prodsim_core.review.matches import Matches
    from prodsim_core.tour.tour import Tour
    from prodsim_core.tour.views import SavedViews

T = TypeVar("T")
GivenRules: TypeAlias = Rules | str | Sequence[Rules | str] | None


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
        progress: Progress = silent,
    ) -> None:
        """`progress` follows the upgrade of a build that an earlier release wrote."""
        self._progress = progress
        self.read_only = read_only
        self.folder = Path(folder).expanduser().resolve()
        self.labels_url = labels_url
        self.index_uri = index_uri
        self._store = BuildStore(self.folder, read_only, index_uri, self._migrate)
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
            self._current, self._features = (key, self._store.up_to_date(name)), {}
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
        return self._store.up_to_date(self._store.require(name))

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
        from prodsim_core.builds.outputs import check_output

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

    def build(
        self,
        catalog: TableSource | Catalog,
        *,
        methods: str | Sequence[str] | None = None,
        columns: Mapping[str, str] | None = None,
        settings: Settings | None = None,
        name: str | None = None,
        separate: bool = False,
        vectors: "VectorSource | tuple[VectorSource, Ids | None] | None" = None,
        confirm: bool = False,
        ray_address: str | None = None,
        progress: Progress = silent,
        **changes: object,
    ) -> Build:
        """Train on a catalog and make the result current.

        A file with the products of a catalog that is here already continues it, unless `separate`. `name` names the
        catalog, or chooses the one to continue. Other keywords, such as `target`, `preset` or `seed`, change the
        `settings`; a `model` also adds the method "pretrained", as a `picture_model` adds "picture". Your own
        `vectors`, or `(vectors, ids)`, become the method "vectors", as in `add`; nothing is trained then, unless you
        name `methods`. Otherwise a rebuild keeps the methods that the catalog has. One that would lose a large share of
        its products needs `confirm`.
        """
        from prodsim_core.workspace.stages import BuildOrder

        names, settings = method_names(methods), settings or Settings()
        order = BuildOrder(catalog, names, columns or {}, settings, changes, name, separate, vectors, confirm)
        order.fulfil(self._store, ray_address, progress)
        return self.current

    def recognise(self, catalog: Catalog, name: str | None = None, separate: bool = False) -> "Recognition":
        """Which catalog `build` would take this one for."""
        from prodsim_core.builds.recognition import recognise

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
        from prodsim_core.builds.update_plan import plan_update

        base = self.current
        file = read_outside(base, catalog, columns, progress, is_update=True)
        return plan_update(self._store, base, file, keep_missing, progress)

    def update(
        self,
        catalog: "TableSource | Catalog | UpdatePlan",
        *,
        columns: Mapping[str, str] | None = None,
        keep_missing: bool = True,
        keep_builds: int = 14,
        confirm: bool = False,
        ray_address: str | None = None,
        progress: Progress = silent,
    ) -> "Changes":
        """Add and change products in a new build, without training again.

        Columns that the file lacks stay as they were. So do products that it lacks, unless `keep_missing` is False.
        Of the earlier builds that updates made, the newest `keep_builds` stay. No other build is ever deleted.
        An update that would remove a large share of the products, or seems to be of another catalog, needs `confirm`.
        """
        from prodsim_core.builds.update import apply_update
        from prodsim_core.builds.update_plan import UpdatePlan

        require_writable(self.read_only)
        if not isinstance(catalog, UpdatePlan):
            catalog = self.plan_update(catalog, columns=columns, keep_missing=keep_missing, progress=progress)
        if catalog.doubt and not confirm:
            raise ConfirmationNeeded(catalog.doubt)
        apply_update(self._store, catalog, keep_builds, workers_at(ray_address, self.folder), progress)
        return catalog.changes

    def add(
        self,
        name: str,
        *,
        vectors: "VectorSource | None" = None,
        rankings: TableSource | None = None,
        ids: "Ids | None" = None,
        queries: "VectorSource | None" = None,
        metric: "Metric" = "cosine",
        progress: Progress = silent,
    ) -> "Added":
        """Make your own `vectors` or `rankings` a method of a new build. It replaces one of that name.

        Vectors without `ids` are in the order of the catalog's file. `queries` has the vectors of typed queries, or,
        beside rankings, the text of each `query_id`.
        """
        from prodsim_core.builds.own_methods import add_own

        return add_own(self._store, self.current, name, vectors, rankings, ids, queries, metric, progress)

    def remove(self, name: str, progress: Progress = silent) -> None:
        """Make a new build without these vectors or rankings."""
        from prodsim_core.builds.derived_builds import remove_method

        remove_method(self._store, self.current, name, progress)

    def query(
        self,
        text: str | None = None,
        *,
        id: str | int | None = None,
        fields: Mapping[str, object] | None = None,
        photo: str | Path | bytes | None = None,
    ) -> Query:
        """A listed product by its `id`, a title with any other `fields`, or a `photo`: a file or its bytes."""
        return query_of(self.current, text, id, fields, photo)

    def similar(
        self,
        text: str | Query | None = None,
        *,
        id: str | int | None = None,
        fields: Mapping[str, object] | None = None,
        photo: str | Path | bytes | None = None,
        methods: str | Sequence[str] = (),
        k: int | None = None,
        filter: Filter | None = None,
        rules: GivenRules = None,
        weights: Mapping[str, float] | None = None,
        collapse: bool = False,
        explain: bool = False,
    ) -> Comparison:
        """The neighbours of a shopper's words, a title, a listed product or a photo, by each method.

        `.table` has the rows. `rules` may name saved ones; the other arguments add to them, or take their place.
        """
        query = text if isinstance(text, Query) else self.query(text, id=id, fields=fields, photo=photo)
        build, own = query.build, Rules(weights=weights or {}, collapse=collapse, k=k)
        kept_to = self.rules.combined(*_each(rules), filter, own)
        names = chosen_methods(build, kept_to, method_names(methods), query.is_photo)
        return compare(build, query, names, kept_to, () if query.listed else self.synonyms.all(), explain)

    def lists(
        self,
        method: str | None = None,
        k: int | None = None,
        progress: Progress = silent,
        *,
        filter: Filter | None = None,
        rules: GivenRules = None,
        since: str | None = None,
        ray_address: str | None = None,
    ) -> Lists:
        """Every product's neighbours, with their coverage.

        `since` names a build, to give only what differs from the lists that were exported from it.
        """
        build, kept_to = self.current, self.rules.combined(*_each(rules), filter, Rules(k=k))
        export = Export(build, chosen_methods(build, kept_to, method_names(method))[0], kept_to)
        feed = sorted(one for one in _each(rules) if isinstance(one, str)), method, k
        return export_feed(
            self._store, export, feed, since, self._workers(ray_address, len(build) // 4), progress
        )

    def neighbours(
        self,
        method: str | None = None,
        k: int | None = None,
        progress: Progress = silent,
        *,
        filter: Filter | None = None,
        rules: GivenRules = None,
        since: str | None = None,
    ) -> pd.DataFrame:
        """The table of `lists`: `query_id, rank, id, score`."""
        return self.lists(method, k, progress, filter=filter, rules=rules, since=since).table

    def exported_builds(self) -> list[str]:
        """Those whose lists are on record, newest first. `since` can name one even after it is deleted."""
        return SentLists(self.folder, self.current, self.read_only).builds()

    def encode(self, products: Products, method: str | None = None) -> Matrix:
        """A matrix with a row for each title or product: a NumPy array, or a sparse one for a method of words.

        A product that the method cannot represent gets a row of NaN, or an empty one if sparse.
        """
        return matrix_of(self.current, products, method)

    def match(
        self,
        products: Products | Catalog,
        method: str | None = None,
        k: int = 3,
        *,
        columns: Mapping[str, str] | None = None,
        precision: float | None = None,
        estimates: bool = False,
        judge: "Judge | None" = None,
        ask: int | None = None,
        ray_address: str | None = None,
        progress: Progress = silent,
    ) -> "Matches":
        """Is each product in the catalog? Give a file, a DataFrame, a list of titles and ids, or a folder of photos.

        `precision` is how often `same` should be right. `estimates` fills in what each product would cost here.
        At most `ask` pairs go to the `judge`.
        """
        from prodsim_core.review.match_table import MatchRun, read_to_match
        from prodsim_core.review.matches import Matches
        from prodsim_core.review.review import check_precision

        if k < 1:
            raise ProdsimError("Ask for at least one match.")
        check_precision(precision)
        examiner, writes = self.labels.examiner(judge, ask, progress), not self.read_only
        wanted, method = read_to_match(self.current, products, method, columns, writes, progress)
        workers = self._workers(ray_address, len(wanted.products if isinstance(wanted, Catalog) else wanted))
        matcher = replace(self.matcher, remembers=writes, workers=workers)
        run = MatchRun(matcher, self.prices, wanted, method or matcher.listed.method, k)
        matches = Matches.of(run, self.labels, precision, progress).with_judge(examiner)
        return matches.with_estimates(progress) if estimates else matches

    def read(
        self, file: TableSource, columns: Mapping[str, str] | None = None, progress: Progress = silent
    ) -> Catalog:
        """Read a second file as the catalog's own was read, where it has the same columns."""
        return read_with_pictures(self.current, file, columns, progress, keep=not self.read_only)

    def evaluate(
        self,
        triplets: TableSource | None = None,
        *,
        groups: TableSource | None = None,
        pairs: TableSource | bool = False,
        judgments: TableSource | bool = False,
        theirs: TableSource | None = None,
        methods: str | Sequence[str] = (),
        campaign: str | None = None,
        test_set: str | None = None,
        stream: str | None = None,
        derived: bool = False,
        k: int = 10,
        judge: "Judge | str | None" = None,
        ask: int | None = None,
        progress: Progress = silent,
    ) -> "EvaluationResults":
        """The leaderboard: on a file of triplets, groups, pairs or judgments, on the team's labels, or else on derived
        triplets. `pairs=True` and `judgments=True` take the team's own answers and ratings. `theirs` is another shop's
        catalog, whose ids the pairs name.

        A `judge` answers up to `ask` of a campaign's tasks (by default the newest campaign's), or of the given labels.
        A model's name takes the answers that it has given to that campaign, and asks nothing.
        """
        from prodsim_core.evaluation.requests import LabelChoice, evaluate_on

        choice = LabelChoice(triplets, pairs, judgments, theirs, campaign, test_set, groups, stream, derived)
        names, synonyms = method_names(methods), self.synonyms.all()
        return evaluate_on(self.evaluator, choice, names, synonyms, k, judge, ask, progress)

    def tune(
        self,
        triplets: TableSource | None = None,
        *,
        pairs: TableSource | bool = False,
        judgments: TableSource | bool = False,
        theirs: TableSource | None = None,
        campaign: str | None = None,
        progress: Progress = silent,
    ) -> "Tuning":
        """Learn from labels, in a new build. Triplets make the method "tuned", `pairs` refit the same-product decision
        and `judgments` the search. By default it takes the team's triplets; True takes its answers or ratings.
        """
        from prodsim_core.evaluation.requests import LabelChoice, tune_on

        choice = LabelChoice(triplets, pairs, judgments, theirs, campaign)
        return tune_on(self.evaluator, self._store, choice, self.synonyms.all(), progress)

    def report(self, out: str | Path, progress: Progress = silent) -> Path:
        """Write one HTML file that opens offline."""
        return self.tour.write_report(Path(out), progress)

    @property
    def rules(self) -> SavedRules:
        """The rules for lists that were saved for the catalog in use."""
        return self._feature(SavedRules, lambda build: (self.folder, build, self.read_only))

    @property
    def synonyms(self) -> SavedSynonyms:
        """The team's synonyms for the catalog in use."""
        return self._feature(SavedSynonyms, lambda build: (self.folder, build, self.read_only))

    @property
    def matcher(self) -> "Matcher":
        """Decides whether two listings are the same product."""
        from prodsim_core.matching.matcher import Matcher

        return self.current.kept(Matcher.of)

    @property
    def prices(self) -> "Prices":
        """Price estimates from comparable listings."""
        from prodsim_core.prices.estimator import Prices

        return self._feature(Prices, lambda build: (build, self.read_only))

    @property
    def evaluator(self) -> "Evaluator":
        """What `evaluate` is made of."""
        from prodsim_core.evaluation.evaluator import Evaluator

        return self._feature(
            Evaluator, lambda build: (build, self.labels, self.folder / "cache", self.read_only)
        )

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
    def tour(self) -> "Tour":
        """The story that the Tour page and the report tell."""
        from prodsim_core.tour.tour import Tour

        return self._feature(
            Tour, lambda _: (self.evaluator, self.maps, self.labels, self.views, self.folder, self.read_only)
        )

    def _migrate(self, old: Build, draft: Path) -> None:
        from prodsim_core.workspace.stages import write_migrated

        write_migrated(old, draft, self._progress)

    def _workers(self, ray_address: str | None, searches: int) -> Workers:
        """Other processes cannot search where Milvus Lite's file is open in this one."""
        return workers_at(ray_address, self.folder, 0 if self.index_uri else searches)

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


def _each(rules: GivenRules) -> Sequence[Rules | str]:
    return [rules] if isinstance(rules, str | Filter) else rules or ()

"""The part of `Workspace` that makes builds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.columns.choice import ConfirmationNeeded
from prodsim_core.catalog.formats.any_file import TableSource
from prodsim_core.methods.contract import TrainingReport
from prodsim_core.methods.registry import METHODS, default_methods, method_entry, reads_pictures
from prodsim_core.methods.settings import Settings
from prodsim_core.methods.supplied import Supplied
from prodsim_core.runtime.errors import ProdsimError, require_writable, unknown_choice
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.runtime.workers import workers_at
from prodsim_core.search.outside import read_outside
from prodsim_core.workspace.folder import WorkspaceFolder, method_names

if TYPE_CHECKING:
    from prodsim_core.builds.own_methods import Added, Ids
    from prodsim_core.builds.own_vectors import VectorSource
    from prodsim_core.builds.recognition import Recognition
    from prodsim_core.builds.update_plan import UpdatePlan
    from prodsim_core.catalog.revision import Changes
    from prodsim_core.methods.supplied import Metric


class Building(WorkspaceFolder):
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
        picture_model: str | None = None,
        vectors: "VectorSource | None" = None,
        ids: "Ids | None" = None,
        language: str | None = None,
        confirm: bool = False,
        settings: Settings | None = None,
        ray_address: str | None = None,
        progress: Progress = silent,
    ) -> Build:
        """Train on a catalog and make the result current.

        A file with the products of a catalog that is here already continues it, unless `separate`. `name` names the
        catalog, or chooses the one to continue. `target`, `preset`, `seed` and `model` override `settings`, and a
        `model` adds the method "pretrained", as a `picture_model` adds "picture". Your own `vectors` become the method
        "vectors", as in `add`; nothing is trained then, unless you name `methods`. Otherwise a rebuild keeps the
        methods that the catalog has. One that would lose a large share of its products needs `confirm`.
        """
        from prodsim_core.builds.own_methods import own_vectors
        from prodsim_core.builds.parquet_folder import spooled
        from prodsim_core.builds.recognition import continued, recognise
        from prodsim_core.features.language import language_code
        from prodsim_core.workspace.training import train_build

        given = {
            "target": target,
            "preset": preset,
            "seed": seed,
            "pretrained_model": model,
            "picture_model": picture_model,
        }
        settings = Settings.model_validate(
            (settings or Settings()).model_dump(exclude_unset=True)
            | {key: value for key, value in given.items() if value is not None}
        )
        asked = [name for name in method_names(methods) if not (name in METHODS and METHODS[name].supplied)]
        for entry in map(method_entry, asked):  # A wrong name should fail before a large file is read.
            if entry.built == "from labels":
                raise ProdsimError(
                    f"'{entry.name}' learns from labels: build with '{entry.adapts}', then run `prodsim tune`."
                )
        require_writable(self.read_only)
        workers, language = workers_at(ray_address, self.folder), language and language_code(language)
        extra = [*(["pretrained"] if model else []), *(["picture"] if picture_model else [])]
        fetch, in_parts = reads_pictures([*asked, *extra]), catalog if vectors is None else None
        with spooled(in_parts, columns or {}, self.folder, fetch, workers, progress) as parts:
            read, spool = parts or (self._whole(catalog, columns, progress), None)
            with self._store.writing(progress):
                recognition = recognise(self._store, read, name, separate)
                if not confirm and (doubt := recognition.doubt(len(spool or read.products))):
                    raise ConfirmationNeeded(doubt)
                if not asked and vectors is None:
                    asked = [*default_methods(len(read.products)), *recognition.methods]
                settings = _with_earlier_models(settings, recognition.earlier)
                earlier_id = None if "id" in (columns or {}) else recognition.earlier_id(read)
                # Where products have shared ids before, only the whole file can say which is which.
                is_shared = spool and len(self._store.catalogs.borrowers(recognition.known.id))
                fetched, fetch = fetch, reads_pictures([*asked, *extra])
                if earlier_id is not None or is_shared or (spool and fetch != fetched):
                    columns = {**(columns or {}), **({} if earlier_id is None else {"id": earlier_id})}
                    read, spool = self._whole(catalog, columns, progress), None
                read = continued(self._store, read, recognition, fetch, progress, is_sample=bool(spool))
                if language := language or read.language or recognition.language:
                    read = replace(read, columns=read.columns | {"language": language_code(language)})
                disorder = _disorder(read.rows_read, len(read.products))
                supplied = (
                    {} if vectors is None else {"vectors": own_vectors(read.products, disorder, vectors, ids)}
                )
                names, known = list(dict.fromkeys([*asked, *extra])), recognition.known
                train_build(
                    self._store, read, spool, known, names, dict(supplied), settings, workers, progress
                )
        return self.current

    def _whole(
        self, catalog: TableSource | Catalog, columns: Mapping[str, str] | None, progress: Progress
    ) -> Catalog:
        from prodsim_core.catalog.reader import read_catalog

        return catalog if isinstance(catalog, Catalog) else read_catalog(catalog, columns, progress)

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
        from prodsim_core.builds.derived_builds import add_method
        from prodsim_core.builds.own_methods import Added, checked_method_name, own_rankings, own_vectors

        require_writable(self.read_only)
        name, base = checked_method_name(name), self.current
        products, record = (
            pd.DataFrame({each: base.column(each) for each in ("id", "title")}),
            base.manifest.catalog,
        )
        progress("Reading the file", 0.0)
        if vectors is not None and rankings is None:
            updated = record.updated or base.manifest.origin.startswith("updated")
            disorder = (
                "it has been updated since it was read" if updated else _disorder(record.rows_read, len(base))
            )
            method: Supplied = own_vectors(products, disorder, vectors, ids, queries, metric)
        elif rankings is not None and vectors is None and ids is None and not isinstance(queries, np.ndarray):
            method = own_rankings(products, rankings, queries)
        else:
            raise ProdsimError("Give either vectors, with their ids if need be, or rankings.")
        add_method(self._store, base, name, method, TrainingReport(), progress, products)
        return Added.of(self.current, name, method)

    def remove(self, name: str, progress: Progress = silent) -> None:
        """Make a new build without these vectors or rankings."""
        from prodsim_core.builds.derived_builds import remove_method

        if name not in self.current.supplied:
            raise unknown_choice("method of your own", name, self.current.supplied or ["none has been added"])
        remove_method(self._store, self.current, name, progress)


def _with_earlier_models(settings: Settings, earlier: Build | None) -> Settings:
    before = earlier.manifest.settings if earlier else {}
    names = {"pretrained_model", "picture_model"}.intersection(before) - settings.model_fields_set
    return settings.model_copy(update={name: before[name] for name in names})


def _disorder(rows: int, products: int) -> str:
    return "" if rows == products else f"its file had {rows:,} rows, of which some were folded or left out"

"""An order for a build: which catalog its file is, and which methods and settings it gets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from prodsim_core.builds.build import Build
from prodsim_core.builds.own_methods import Ids, disorder_of, own_vectors
from prodsim_core.builds.own_vectors import VectorSource
from prodsim_core.builds.parquet_folder import spooled
from prodsim_core.builds.recipe import Recipe, train_build
from prodsim_core.builds.recognition import continued, recognise
from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.columns.choice import ConfirmationNeeded
from prodsim_core.catalog.formats.any_file import TableSource
from prodsim_core.catalog.reader import read_catalog
from prodsim_core.features.language import language_code
from prodsim_core.methods.registry import default_methods, reads_pictures, registered
from prodsim_core.methods.settings import Settings
from prodsim_core.methods.supplied import Supplied
from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.progress import Progress
from prodsim_core.runtime.workers import workers_at

_MODELS = {"pretrained_model": "pretrained", "picture_model": "picture"}
"""A setting that names a model -> the method that runs it."""


@dataclass(frozen=True)
class BuildOrder:
    """As `Workspace.build` takes them."""

    catalog: TableSource | Catalog
    methods: list[str]
    columns: Mapping[str, str]
    settings: Settings
    changes: Mapping[str, Any]
    name: str | None
    separate: bool
    vectors: VectorSource | tuple[VectorSource, Ids | None] | None
    confirm: bool

    def fulfil(self, store: BuildStore, ray_address: str | None, progress: Progress) -> None:
        changes = {
            "pretrained_model" if key == "model" else key: value
            for key, value in self.changes.items()
            if value is not None
        }
        settings, asked, columns = self.settings.changed(changes), self._asked(store), self.columns
        extra = [method for setting, method in _MODELS.items() if changes.get(setting)]
        require_writable(store.read_only)
        workers = workers_at(ray_address, store.folder)
        language = columns.get("language") and language_code(columns["language"])
        fetch, in_parts = reads_pictures([*asked, *extra]), self.catalog if self.vectors is None else None
        with spooled(in_parts, columns, store.folder, fetch, workers, progress) as parts:
            read, spool = parts or (self._whole(columns, progress), None)
            with store.writing(progress):
                recognition = recognise(store, read, self.name, self.separate)
                if not self.confirm and (doubt := recognition.doubt(len(spool or read.products))):
                    raise ConfirmationNeeded(doubt)
                if not asked and self.vectors is None:
                    asked = [*default_methods(len(read.products)), *recognition.methods]
                earlier_id = None if "id" in columns else recognition.earlier_id(read)
                # Where products have shared ids before, only the whole file can say which is which.
                is_shared = spool and len(store.catalogs.borrowers(recognition.known.id))
                fetched, fetch = fetch, reads_pictures([*asked, *extra])
                if earlier_id is not None or is_shared or (spool and fetch != fetched):
                    columns = {**columns, **({} if earlier_id is None else {"id": earlier_id})}
                    read, spool = self._whole(columns, progress), None
                read = continued(store, read, recognition, fetch, progress, is_sample=bool(spool))
                if language := language or read.language or recognition.language:
                    read = replace(read, columns=read.columns | {"language": language_code(language)})
                names = list(dict.fromkeys([*asked, *extra]))
                settings = _with_earlier_models(settings, recognition.earlier)
                recipe = Recipe(read, spool, recognition, names, self._supplied(read), settings)
                train_build(store, recipe, workers, progress)

    def _asked(self, store: BuildStore) -> list[str]:
        """A wrong name should fail before a large file is read. The user's own methods are kept in any case."""
        own = {name for build in store.readable_builds() for name in build.supplied} if self.methods else ()
        asked = [name for name in self.methods if name not in own]
        for entry in map(registered, asked):
            if entry.built == "from labels":
                raise ProdsimError(
                    f"'{entry.name}' learns from labels: build with '{entry.adapts}', then run `prodsim tune`."
                )
        return asked

    def _whole(self, columns: Mapping[str, str], progress: Progress) -> Catalog:
        source = self.catalog
        return source if isinstance(source, Catalog) else read_catalog(source, columns, progress)

    def _supplied(self, read: Catalog) -> dict[str, Supplied]:
        if self.vectors is None:
            return {}
        vectors, ids = self.vectors if isinstance(self.vectors, tuple) else (self.vectors, None)
        disorder = disorder_of(read.rows_read, len(read.products))
        return {"vectors": own_vectors(read.products, disorder, vectors, ids)}


def _with_earlier_models(settings: Settings, earlier: Build | None) -> Settings:
    before = earlier.manifest.settings if earlier else {}
    names = (_MODELS.keys() & before.keys()) - settings.model_fields_set
    return settings.model_copy(update={name: before[name] for name in names})

"""Which of a workspace's catalogs a file is: the one whose products it has, whatever it is called."""

from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.builds.catalogs import KnownCatalog, kinship, new_catalog
from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.revision import if_many_go, with_former, with_lasting_ids
from prodsim_core.catalog.schema import other_columns
from prodsim_core.pictures.collection import with_pictures
from prodsim_core.pictures.thumbnails import Thumbnails
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.names import checked_name
from prodsim_core.runtime.progress import Progress


@dataclass(frozen=True)
class Recognition:
    known: KnownCatalog
    is_new: bool
    note: str
    earlier: Build | None = None
    """The catalog's build in use, or else its newest."""

    @property
    def methods(self) -> list[str]:
        """Those that were trained on the catalog last time, which a rebuild keeps."""
        entries = map(self.earlier.entry, self.earlier.methods) if self.earlier else ()
        return [entry.name for entry in entries if not entry.supplied and entry.built != "from labels"]

    @property
    def language(self) -> str:
        """The language that was chosen for the catalog, if one was."""
        return self.earlier.manifest.catalog.columns.get("language", "") if self.earlier else ""

    def doubt(self, products: int) -> str:
        """Why a rebuild with so many products needs a second yes, or ""."""
        return if_many_go(len(self.earlier) - products, len(self.earlier)) if self.earlier else ""

    def earlier_id(self, catalog: Catalog) -> str | None:
        """The catalog's own choice of id, if the file's is a column that it had and did not take for that."""
        if not self.earlier or catalog.columns.get("id") not in other_columns(self.earlier.table.columns):
            return None
        choice = self.earlier.manifest.catalog.columns.get("id", "")
        return choice if not choice or choice in catalog.products else None


def recognise(store: BuildStore, catalog: Catalog, name: str | None, separate: bool) -> Recognition:
    """A `name` that a catalog has already chooses it; any other becomes the name of the one recognised."""
    others = store.known_catalogs()
    name = None if name is None else checked_name(name, "catalog")
    found = next((other for other in others if name and other.name.casefold() == name.casefold()), None)
    if found and separate:
        raise ProdsimError(f"There is a catalog called '{found.name}' already. Choose another name.")
    if others and not found and not separate:
        scores = [_kinship(store, other, catalog) for other in others]
        found = others[scores.index(max(scores))] if max(scores) >= 1 else None
    if found:
        note = f"This is the catalog '{found.name}' again, so it keeps its labels, decisions and views."
        renamed = found.model_copy(update={"name": name or found.name})
        return Recognition(renamed, False, note, _latest(store, found))
    known = new_catalog(name or catalog.name, others)
    note = f"This is a new catalog, '{known.name}', with labels, decisions and views of its own."
    return Recognition(known, True, note if others else "")


def continued(
    store: BuildStore,
    catalog: Catalog,
    recognition: Recognition,
    fetch: bool,
    progress: Progress,
    is_sample: bool,
) -> Catalog:
    """The file as the next state of its catalog: under that name, with its pictures and the ids that it had."""
    known = recognition.known
    catalog = replace(catalog, name=known.name, notes=[*filter(None, [recognition.note]), *catalog.notes])
    if is_sample:
        return catalog
    build = recognition.earlier
    earlier = build.column("image") if build else None
    catalog = with_pictures(catalog, Thumbnails(store.folder), progress, fetch=fetch, earlier=earlier)
    if recognition.is_new:
        return catalog
    former = store.catalogs.borrowers(known.id)
    if build:
        store.catalogs.save(store.known_catalog(build), build.products)
        former = with_former(build.products, former)
    return with_lasting_ids(catalog, former)


def _kinship(store: BuildStore, known: KnownCatalog, catalog: Catalog) -> float:
    if build := _latest(store, known):
        listed = pd.DataFrame({name: build.column(name) for name in ("id", "title")})
    elif known.sample:
        listed = pd.DataFrame({"id": list(known.sample), "title": list(known.sample.values())})
    else:
        return float(known.name == catalog.name)
    # Format 1 may hold one catalog under two names; the file's own name then decides.
    score = kinship(listed, catalog.products[["id", "title"]])
    return score * (2 if score >= 1 and known.name == catalog.name else 1)


def _latest(store: BuildStore, known: KnownCatalog) -> Build | None:
    """The build in use, or else the newest, whose products can be read."""
    for build in store.readable_builds():
        if build.manifest.catalog.id == known.id:
            with suppress(ProdsimError):
                build.verify("catalog/products")
                return build
    return None

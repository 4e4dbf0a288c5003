"""Places where no result may be written."""

from pathlib import Path

from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.reader import catalog_name
from prodsim_core.runtime.errors import ProdsimError

_OWN = (
    "builds",
    "catalogs",
    "views",
    "uploads",
    "jobs",
    "current.json",
    "access.json",
    "tour.json",
)


def check_output(store: BuildStore, path: Path) -> None:
    path = path.expanduser()
    resolved = path.resolve()
    if any(resolved.is_relative_to(store.folder / own) for own in _OWN):
        raise ProdsimError(f"{path} would be a part of the workspace itself. Choose another place.")
    # By name and not by path, which changes when the folder is moved or opened on another machine.
    names = {path.name.casefold(), resolved.name.casefold()} if path.exists() else set()
    if resolved.suffix.lower() == ".parquet":
        names.add(resolved.parent.name.casefold())
    for build in store.readable_builds() if names else ():
        record = build.manifest.catalog
        # Format 1 kept only the file's name without its ending, as the catalog's id.
        if names & set(map(str.casefold, record.file_names)) or (
            path.exists() and catalog_name(path.name) == record.id
        ):
            raise ProdsimError(
                f"That would overwrite {path}, which the catalog '{record.name}' was read from. Choose another name."
            )

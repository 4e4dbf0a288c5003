"""New builds made from the current one without training it again."""

import shutil
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from prodsim_core.builds import stages
from prodsim_core.builds.build import Build
from prodsim_core.builds.integrity import CHECKSUMS
from prodsim_core.builds.manifest import MANIFEST
from prodsim_core.builds.store import BuildStore
from prodsim_core.methods.contract import Method, TrainingReport
from prodsim_core.runtime.errors import ProdsimError, unknown_choice
from prodsim_core.runtime.files import share_file
from prodsim_core.runtime.progress import Progress


@contextmanager
def derived_draft(
    store: BuildStore, base: Build, without: Collection[str], progress: Progress
) -> Iterator[Path]:
    """A draft that starts as `base`, which must be current and whole, less the parts named in `without`."""
    with store.writing(progress):
        if store.current() != base.name:
            raise ProdsimError("Another build became current meanwhile, so nothing was changed. Try again.")
        with store.draft(uuid.uuid4().hex, progress, base.folder) as draft:
            copy_build(base, draft, without)
            yield draft


def copy_build(base: Build, draft: Path, without: Collection[str]) -> None:
    def ignored(folder: str, names: list[str]) -> list[str]:
        inside = Path(folder).relative_to(base.folder)
        return [name for name in names if (inside / name).as_posix() in (*without, MANIFEST, CHECKSUMS)]

    base.verify()
    shutil.copytree(base.folder, draft, ignore=ignored, copy_function=share_file, dirs_exist_ok=True)
    base.verifier.restamp()


def add_method(
    store: BuildStore,
    base: Build,
    name: str,
    method: Method,
    report: TrainingReport,
    progress: Progress,
    products: pd.DataFrame | None = None,
) -> None:
    """`products` may be just the columns that the method reads."""
    started = time.perf_counter()
    with derived_draft(store, base, [f"methods/{name}"], progress) as draft:
        chunks = method.encode_catalog(base.products if products is None else products)
        stages.write_method(draft, name, method, report, chunks, len(base), progress, started)
        stages.write_manifest_like(draft, f"{name} added", base.manifest, started)


def remove_method(store: BuildStore, base: Build, name: str, progress: Progress) -> None:
    if name not in base.supplied:
        raise unknown_choice("method of your own", name, base.supplied or ["none has been added"])
    if len(base.manifest.methods) == 1:
        raise ProdsimError(f"'{name}' is this build's only method. Add or build another first.")
    started = time.perf_counter()
    with derived_draft(store, base, [f"methods/{name}"], progress) as draft:
        stages.write_manifest_like(draft, f"{name} removed", base.manifest, started)

"""The demo workspaces. Nothing heavy is imported here, so that their build starts before the app does."""

from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_data_path

import prodsim_core
from prodsim_core.runtime.jobs import Job
from prodsim_core.runtime.progress import Progress

_WARMING_PRODUCTS = 300


def demo_folder(dataset: str = "generated") -> Path:
    """With the user's data, not their cache: it will hold labels, and perhaps catalogs of their own."""
    return user_data_path("prodsim") / f"demo-{dataset}"


def needs_building(folder: Path, dataset: str) -> bool:
    """Also where its first build was stopped before the end."""
    if not (folder / "current.json").exists():
        return True
    workspace = prodsim_core.Workspace(folder)
    manifest = workspace.current.manifest
    is_demo = manifest.catalog.generated if dataset == "generated" else manifest.catalog.name == "Best Buy"
    return is_demo and bool(manifest.untrained)


def build_demo(folder: Path, file: Path | None, progress: Progress) -> "prodsim_core.Workspace":
    """Without a `file`, of the generated marketplace."""
    from prodsim_core.demo.generate import generate_catalog

    progress("Reading the catalog" if file else "Generating the marketplace", 0.0)
    workspace = prodsim_core.Workspace(folder)
    workspace.build(file or generate_catalog(), progress=progress)
    return workspace


def start_demo(folder: Path, file: Path | None) -> None:
    """As the workspace's background build, which the pages follow. The tour and the maps come after it."""
    Job(folder / "jobs" / "build.json").start(f"{__name__}:_in_background", folder=folder, file=file)


def _in_background(folder: str, file: str | None, progress: Progress) -> str:
    from prodsim_core.workspace import background

    workspace = build_demo(Path(folder), Path(file) if file else None, progress)
    for work in ("tour", "maps", "umaps"):
        background.start(workspace, work)
    return "The demo is built."


def warm_up(progress: Progress) -> None:
    """Use each compiled loop once, so that numba has it ready for the first real build."""
    from prodsim_core.demo.generate import generate_catalog

    catalog = generate_catalog(_WARMING_PRODUCTS)
    with TemporaryDirectory(prefix="prodsim-", ignore_cleanup_errors=True) as folder:
        workspace, titles = prodsim_core.Workspace(folder), catalog.products["title"][:20].tolist()
        workspace.build(catalog, methods="hybrid,tfidf", progress=progress)
        for text in (titles[0], "bluetooth speaker"):
            workspace.similar(text, methods=workspace.current.methods, explain=True)
        workspace.similar(id=catalog.products["id"][0], explain=True)
        workspace.match(titles, progress=progress)

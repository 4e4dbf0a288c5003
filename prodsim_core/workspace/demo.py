"""The demo workspaces."""

from pathlib import Path

from platformdirs import user_data_path

from prodsim_core.runtime.progress import Progress
from prodsim_core.workspace.workspace import Workspace


def demo_folder(dataset: str = "generated") -> Path:
    """With the user's data, not their cache: it will hold labels, and perhaps catalogs of their own."""
    return user_data_path("prodsim") / f"demo-{dataset}"


def build_demo(workspace: Workspace, dataset: str, progress: Progress) -> None:

    if dataset == "bestbuy":
        from prodsim_core.demo.bestbuy import fetch_bestbuy

        workspace.build(fetch_bestbuy(progress), progress=progress)
    else:
        from prodsim_core.demo.generate import generate_catalog

        progress("Generating the marketplace", 0.0)
        workspace.build(generate_catalog(), progress=progress)
    workspace.maps.prepare_defaults(progress)
    workspace.tour.prepare(progress)

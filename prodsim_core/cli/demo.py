from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from prodsim_core.cli import serve
from prodsim_core.cli.output import note, progress_bars


class Dataset(StrEnum):
    generated = "generated"
    bestbuy = "bestbuy"


def command(
    dataset: Annotated[
        Dataset, typer.Option(help="bestbuy downloads Best Buy's open catalog.")
    ] = Dataset.generated,
    workspace: Annotated[
        Path | None, typer.Option("-w", "--workspace", metavar="DIR", help="By default in your data folder.")
    ] = None,
    port: serve.PortOption = None,
    host: serve.HostOption = serve.LOOPBACK,
    browser: serve.BrowserOption = True,
    build_only: Annotated[bool, typer.Option("--build-only", help="Do not open the app.")] = False,
) -> None:
    """Build the demo once, and open the app on it."""
    from prodsim_core import Workspace
    from prodsim_core.workspace import background
    from prodsim_core.workspace.demo import build_demo, demo_folder

    opened = Workspace(workspace or demo_folder(dataset))
    if not opened.is_built:
        note(f"Building the demo in {opened.folder}. This happens once.")
        with progress_bars() as progress:
            build_demo(opened, dataset, progress)
    if not build_only:
        background.start(opened, "umaps")
        serve.command(opened.folder, port, host, browser=browser)

from pathlib import Path
from typing import Annotated, Literal

import typer

from prodsim_core.cli import options, serve
from prodsim_core.cli.output import note, progress_bars


def command(
    dataset: Annotated[
        Literal["generated", "bestbuy"], typer.Option(help="bestbuy downloads Best Buy's open catalog.")
    ] = "generated",
    workspace: Annotated[
        Path | None, typer.Option("-w", "--workspace", metavar="DIR", help="By default in your data folder.")
    ] = None,
    port: serve.PortOption = None,
    host: serve.HostOption = serve.LOOPBACK,
    browser: serve.BrowserOption = True,
    build_only: Annotated[bool, typer.Option("--build-only", help="Do not open the app.")] = False,
) -> None:
    """Build the demo once, and open the app on it."""
    from prodsim_core.workspace import demo

    folder, file = (workspace or demo.demo_folder(dataset)).expanduser().resolve(), None
    if demo.needs_building(folder, dataset):
        note(f"Building the demo in {folder}. This happens once.")
        if dataset == "bestbuy":
            from prodsim_core.demo.bestbuy import fetch_bestbuy

            with progress_bars() as progress:
                file = fetch_bestbuy(progress)
        if build_only:
            with progress_bars() as progress:
                built = demo.build_demo(folder, file, progress)
                built.maps.prepare_defaults(progress)
                built.tour.prepare(progress)
        else:
            demo.start_demo(folder, file)
    elif not build_only:
        from prodsim_core.workspace import background

        background.start(options.open_workspace(folder), "umaps")
    if not build_only:
        serve.command(folder, port, host, browser=browser)

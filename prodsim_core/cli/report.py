from pathlib import Path
from typing import Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import note, progress_bars


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    out: Annotated[Path, options.file("The HTML file to write.")] = Path("report.html"),
    category: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH", help='From now on, take examples and maps from these categories; "" for any.'
        ),
    ] = None,
    labels: options.LabelsOption = None,
) -> None:
    """One HTML file to leave behind: verdict, leaderboard, examples and maps. It opens offline."""
    with progress_bars() as progress:
        opened = options.open_workspace(workspace, labels)
        if category:
            opened.tour.prepare(progress, categories=category)
        opened.report(out, progress)
    note(f"Wrote {out}.")

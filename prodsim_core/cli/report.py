from pathlib import Path
from typing import Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import note, progress_bars


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")] = Path("report.html"),
    labels: options.LabelsOption = None,
) -> None:
    """One HTML file to leave behind: verdict, leaderboard, examples and maps. It opens offline."""
    with progress_bars() as progress:
        options.open_workspace(workspace, labels).report(out, progress)
    note(f"Wrote {out}.")

from pathlib import Path
from typing import Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import note, progress_bars, show_rows


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    triplets: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Learn from this file instead of the team's labels.")
    ] = None,
    campaign: Annotated[str | None, typer.Option(metavar="NAME", help="Only this campaign's labels.")] = None,
    labels: options.LabelsOption = None,
    format: options.FormatOption = options.Format.table,
) -> None:
    """Adapt hybrid to the team's labels, as the method tuned, and show before and after."""
    with progress_bars() as progress:
        result = options.open_workspace(workspace, labels).tune(
            triplets, campaign=campaign, progress=progress
        )
    show_rows(result.table, format)
    for line in (str(result), *result.notes):
        note(line)
    if result.set_aside:
        note(
            f"{result.set_aside:,} triplets did neither job: they are frozen, or share products with both parts."
        )

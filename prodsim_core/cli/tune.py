from pathlib import Path
from typing import Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.evaluate import TheirsOption
from prodsim_core.cli.output import note, progress_bars, show_rows


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    triplets: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Learn from this file instead of the team's labels.")
    ] = None,
    pairs: options.PairsOption = None,
    theirs: TheirsOption = None,
    judgments: options.JudgmentsOption = None,
    answers: options.AnswersOption = False,
    ratings: options.RatingsOption = False,
    campaign: Annotated[str | None, typer.Option(metavar="NAME", help="Only this campaign's labels.")] = None,
    labels: options.LabelsOption = None,
    format: options.FormatOption = options.Format.table,
) -> None:
    """Learn from labels, and show before and after.

    Triplets make the method tuned, pairs refit the same-product decision, and judgments the search.
    """
    with progress_bars() as progress:
        result = options.open_workspace(workspace, labels).tune(
            triplets,
            pairs=pairs or answers,
            judgments=judgments or ratings,
            theirs=theirs,
            campaign=campaign,
            progress=progress,
        )
    show_rows(result.table, format)
    for line in (str(result), *result.notes):
        note(line)

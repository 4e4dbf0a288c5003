from pathlib import Path
from typing import Annotated

from prodsim_core.cli import options
from prodsim_core.cli.output import note, progress_bars, show_rows


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    triplets: Annotated[
        Path | None, options.file("Learn from this file instead of the team's labels.")
    ] = None,
    pairs: options.PairsOption = None,
    theirs: options.TheirsOption = None,
    judgments: options.JudgmentsOption = None,
    answers: options.AnswersOption = False,
    ratings: options.RatingsOption = False,
    campaign: options.CampaignOption = None,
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
    note(str(result), *result.notes)

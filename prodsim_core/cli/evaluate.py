from pathlib import Path
from typing import Annotated, Literal

import typer

from prodsim_core.cli import options
from prodsim_core.cli.judge_options import AskOption, JudgeOption, JudgeUrlOption, chat_judge
from prodsim_core.cli.output import check_outputs, note, progress_bars, show_rows
from prodsim_core.runtime.errors import ProdsimError

_WORST_SHOWN = 5


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    triplets: Annotated[
        Path | None, options.file("Titles in the columns anchor, positive, negative.")
    ] = None,
    groups: Annotated[Path | None, options.file("Which products are the same: columns id, group.")] = None,
    pairs: options.PairsOption = None,
    theirs: options.TheirsOption = None,
    judgments: options.JudgmentsOption = None,
    answers: options.AnswersOption = False,
    ratings: options.RatingsOption = False,
    scores: Annotated[Path | None, options.file("Write the scores of each triplet, pair or query.")] = None,
    method: Annotated[list[str] | None, options.named("Repeat it; by default all.", "-m", "--method")] = None,
    campaign: options.CampaignOption = None,
    test_set: options.TestSetOption = None,
    stream: Annotated[str | None, options.named("Another stream than the representative one.")] = None,
    derived: Annotated[
        bool, typer.Option("--derived", help="Triplets derived from categories, even if there are labels.")
    ] = False,
    by: Annotated[Literal["kind", "category"] | None, typer.Option(help="Print a breakdown instead.")] = None,
    experiment: Annotated[
        bool, typer.Option("--experiment", help="Print CBOW and skip-gram × Avg and WC × dimension instead.")
    ] = False,
    dimension: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="For --experiment; repeat it. By default 50, 100, 300."),
    ] = None,
    k: Annotated[int, typer.Option("-k", min=1, max=1000, help="For recall@k with --groups.")] = 10,
    judge: JudgeOption = None,
    judge_url: JudgeUrlOption = None,
    ask: AskOption = None,
    labels: options.LabelsOption = None,
    format: options.FormatOption = options.Format.table,
    out: options.OutOption = None,
) -> None:
    """The leaderboard: which method is right most often, and how sure that is."""
    from prodsim_core.catalog.exports import write_table
    from prodsim_core.evaluation.experiment import EXPERIMENT_DIMENSIONS, published_claims

    check_outputs([out, scores], [triplets, groups, pairs, theirs, judgments], workspace)
    experiment = experiment or bool(dimension)
    if by and experiment:
        raise ProdsimError("Choose --by or --experiment, not both.")
    of_triplets = triplets or campaign or test_set or stream or derived
    if (by or experiment) and (pairs or judgments or answers or ratings or (groups and not of_triplets)):
        raise ProdsimError("--by and --experiment are about triplets. Add --triplets, or leave them out.")
    if scores and groups and not of_triplets:
        raise ProdsimError("--scores is not for groups. Add --triplets, or drop --groups.")
    opened = options.open_workspace(workspace, labels)
    evaluator = opened.evaluator
    # With no questions, the model's name stands for the answers that it has given.
    asked = (
        judge
        if judge and ask == 0 and (campaign or not (pairs or answers))
        else chat_judge(judge, judge_url, ask)
    )
    with progress_bars() as progress:
        results = opened.evaluate(
            triplets,
            groups=groups,
            pairs=pairs or answers,
            judgments=judgments or ratings,
            theirs=theirs,
            methods=method or (),
            campaign=campaign,
            test_set=test_set,
            derived=derived,
            stream=stream,
            k=k,
            judge=asked,
            ask=ask,
            progress=progress,
        )
        rows, evaluation = results.table, results.triplets
        if (by or experiment) and not evaluation:
            raise ProdsimError(
                "--by and --experiment are about triplets, and these labels are of another kind."
            )
        if evaluation and experiment:
            evaluator.experiment.train(dimension or EXPERIMENT_DIMENSIONS, progress)
            rows = evaluator.experiment.table(evaluation, dimension or EXPERIMENT_DIMENSIONS)
    if evaluation and by:
        rows = evaluation.by_kind if by == "kind" else evaluation.by_category
    if scores:
        write_table(results.score_table, scores)
    show_rows(rows, format, out)
    note(
        *([*published_claims(rows), results.notes[0]] if experiment else [results.conclusion, *results.notes])
    )
    if results.judgments:
        worst = results.judgments.worst().head(_WORST_SHOWN)
        note(f"Its worst queries: {'; '.join(worst['query'])}. --scores FILE writes every query's figures.")

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.judge_options import AskOption, JudgeOption, JudgeUrlOption, chat_judge
from prodsim_core.cli.output import check_outputs, note, progress_bars, show_rows
from prodsim_core.runtime.errors import ProdsimError

if TYPE_CHECKING:
    from prodsim_core.labels.store import LabelStore

command = typer.Typer(
    help="Import, export and freeze the team's labels, or have a model label.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@command.command("import")
def import_labels(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Triplets, pairs, ratings or an export.")],
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    labels: options.LabelsOption = None,
) -> None:
    """Add a file's labels. Those already there add nothing; a bad row stops the whole import."""
    note(str(_open_store(workspace, labels).import_file(file)))


@command.command("export")
def export_labels(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    out: options.OutOption = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="Everything: each person's answers, plans, test sets and decisions.")
    ] = False,
    pairs: Annotated[bool, typer.Option("--pairs", help="The settled same-product pairs.")] = False,
    ratings: Annotated[bool, typer.Option("--ratings", help="The ratings of search results.")] = False,
    models: Annotated[bool, typer.Option("--models", help="What language models have answered.")] = False,
    titles_only: Annotated[
        bool, typer.Option("--titles-only", help="Only anchor, positive and negative, ready to train on.")
    ] = False,
    campaign: options.CampaignOption = None,
    test_set: options.TestSetOption = None,
    format: options.FormatOption = options.Format.csv,
    labels: options.LabelsOption = None,
) -> None:
    """Write the consensus: one row for each triplet that has a closer side."""
    from prodsim_core.labels.tasks.content import ROLES

    check_outputs([out], workspace=workspace)
    if raw + pairs + ratings + titles_only + models > 1:
        raise ProdsimError("Choose one of --raw, --pairs, --ratings, --models and --titles-only.")
    if (raw and test_set) or (models and (test_set or campaign)):
        raise ProdsimError("--test-set cannot go with --raw or --models, nor --campaign with --models.")
    store = _open_store(workspace, labels)
    if raw or models:
        rows = store.export_answers(campaign) if raw else store.model_answers.table()
    else:
        rows = store.export("pair" if pairs else "rating" if ratings else "triplet", campaign, test_set)
    if rows.empty:
        others = [f"--{kind}s" for kind in ("pair", "rating") if len(store.export(kind, campaign, test_set))]
        note(
            f"There are none of that kind. Export the others with {' or '.join(others)}."
            if others
            else "There are no labels yet. Make some on the app's Label page, or import a file."
        )
    show_rows(rows[list(ROLES)] if titles_only else rows, format, out)


@command.command()
def freeze(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What to call the test set.")],
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    campaign: options.CampaignOption = None,
    labels: options.LabelsOption = None,
) -> None:
    """Keep today's consensus as a test set that never changes."""
    note(f"Froze {_open_store(workspace, labels).freeze(name, campaign):,} labels as '{name}'.")


@command.command("ask")
def ask_a_model(
    campaign: Annotated[str, typer.Argument(metavar="CAMPAIGN", help="Whose tasks and guidelines to use.")],
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    judge: JudgeOption = None,
    judge_url: JudgeUrlOption = None,
    ask: AskOption = None,
    labels: options.LabelsOption = None,
) -> None:
    """Have a language model answer a campaign's tasks. Its answers are kept apart from people's."""
    if (model := chat_judge(judge, judge_url, ask)) is None:
        raise ProdsimError("Name the model with --judge MODEL and --judge-url URL.")
    with progress_bars() as progress:
        answered = _open_store(workspace, labels).ask(campaign, model, ask, progress)
    note(str(answered))


def _open_store(folder: Path, labels: str | None) -> "LabelStore":
    workspace = options.open_workspace(folder, labels)
    # A mistyped folder must not swallow an import, or pass for a workspace without labels.
    if not labels and not workspace.folder.is_dir():
        raise ProdsimError(
            f"There is no workspace {workspace.folder}. Make one with `prodsim build FILE -w DIR`."
        )
    return workspace.labels

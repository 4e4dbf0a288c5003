from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import check_outputs, note, show_rows
from prodsim_core.runtime.errors import ProdsimError

if TYPE_CHECKING:
    from prodsim_core import LabelStore

command = typer.Typer(
    help="Import, export and freeze the team's labels.", no_args_is_help=True, rich_markup_mode=None
)

CampaignOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only this campaign's labels.")]


@command.command("import")
def import_labels(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="With the columns anchor, positive and negative.")
    ],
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
    titles_only: Annotated[
        bool, typer.Option("--titles-only", help="Only anchor, positive and negative, ready to train on.")
    ] = False,
    campaign: CampaignOption = None,
    test_set: Annotated[str | None, typer.Option(metavar="NAME", help="Only this frozen test set.")] = None,
    format: options.FormatOption = options.Format.csv,
    labels: options.LabelsOption = None,
) -> None:
    """Write the consensus: one row for each triplet that has a closer side."""
    from prodsim_core import ROLES

    check_outputs([out], workspace=workspace)
    if raw + pairs + ratings + titles_only > 1 or (raw and test_set):
        raise ProdsimError(
            "Choose one of --raw, --pairs, --ratings and --titles-only. --test-set cannot go with --raw."
        )
    store = _open_store(workspace, labels)
    settled = store.export_pairs if pairs else store.ratings if ratings else store.export_consensus
    rows = store.export_answers(campaign) if raw else settled(campaign, test_set)
    if rows.empty and not (raw or pairs or ratings or store.pairs.settled(campaign, test_set).empty):
        note("These labels are same-product pairs. Export them with --pairs.")
    elif rows.empty:
        note("There are no labels yet. Make some on the app's Label page, or import a file.")
    show_rows(rows[list(ROLES)] if titles_only else rows, format, out)


@command.command()
def freeze(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What to call the test set.")],
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    campaign: CampaignOption = None,
    labels: options.LabelsOption = None,
) -> None:
    """Keep today's consensus as a test set that never changes."""
    note(f"Froze {_open_store(workspace, labels).freeze(name, campaign):,} labels as '{name}'.")


def _open_store(folder: Path, labels: str | None) -> "LabelStore":
    workspace = options.open_workspace(folder, labels)
    # A mistyped folder must not swallow an import, or pass for a workspace without labels.
    if not labels and not workspace.folder.is_dir():
        raise ProdsimError(
            f"There is no workspace {workspace.folder}. Make one with `prodsim build FILE -w DIR`."
        )
    return workspace.labels

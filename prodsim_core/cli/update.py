from typing import Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import note, progress_bars


@options.with_options(columns=options.reading_choices)
def command(
    columns: dict[str, str],
    file: options.CatalogArgument,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    keep_missing: Annotated[
        bool,
        typer.Option(
            "--keep-missing/--remove-missing", help="Keep the products that the file lacks, or remove them."
        ),
    ] = True,
    keep_builds: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many of the earlier updates' builds to keep.")
    ] = 14,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    yes: Annotated[
        bool,
        typer.Option(
            "--yes", help="Go on even if many products go, or the file seems to be of another catalog."
        ),
    ] = False,
    ray: options.RayOption = None,
    index: options.IndexOption = None,
) -> None:
    """Add and change products without retraining.

    Columns and products that FILE lacks stay as they are. For a full export, add --remove-missing.
    """
    opened = options.open_workspace(workspace, index=index)
    with progress_bars() as progress:
        plan = opened.plan_update(file, columns=columns, keep_missing=keep_missing, progress=progress)
    note(*plan.notes, str(plan))
    if keep_missing and plan.missing:
        note(f"The {plan.missing:,} that the file lacks are kept. For a full export, add --remove-missing.")
    if dry_run:
        if plan.doubt:
            note(plan.doubt)
        return
    with progress_bars() as progress:
        changes = opened.update(
            plan, keep_builds=keep_builds, confirm=yes, ray_address=ray, progress=progress
        )
    note(f"Updated: {changes}.")
    note(*opened.current.manifest.warnings)
    note(f"To undo: prodsim builds -w {workspace} --use {plan.base.name}")

from typing import Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import note, progress_bars


def command(
    file: options.CatalogArgument,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    column: options.ColumnOption = None,
    keep_missing: Annotated[
        bool,
        typer.Option("--keep-missing", help="The file holds only new and changed products: remove none."),
    ] = False,
    ray: options.RayOption = None,
    index: options.IndexOption = None,
) -> None:
    """Add, change and remove products without retraining.

    FILE is the catalog as it now stands: products that it lacks are removed. The previous build is kept.
    """
    opened = options.open_workspace(workspace, index=index)
    previous = opened.current.name
    with progress_bars() as progress:
        columns = options.assignments("--column", column)
        changes = opened.update(
            file, columns=columns, keep_missing=keep_missing, ray_address=ray, progress=progress
        )
    for text in opened.current.manifest.catalog.notes:
        note(text)
    note(f"Updated: {changes}.")
    note(f"To undo: prodsim builds -w {workspace} --use {previous}")

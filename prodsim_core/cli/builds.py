from typing import Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import show_rows


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    use: Annotated[str | None, typer.Option(metavar="BUILD", help="Switch to this build.")] = None,
    delete: Annotated[str | None, typer.Option(metavar="BUILD", help="Delete this build.")] = None,
    index: options.IndexOption = None,
    format: options.FormatOption = options.Format.table,
) -> None:
    """List the builds, go back to one, or delete one."""
    opened = options.open_workspace(workspace, index=index)
    if use:
        opened.use(use)
    if delete:
        opened.delete(delete)
    show_rows(opened.builds(), format)

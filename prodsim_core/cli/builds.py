from typing import Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import show_rows


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    use: Annotated[str | None, typer.Option(metavar="BUILD", help="Switch to this build.")] = None,
    delete: Annotated[str | None, typer.Option(metavar="BUILD", help="Delete this build.")] = None,
    rename: Annotated[str | None, options.named("Rename the catalog in use.")] = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Read every file again to look for damage.")
    ] = False,
    index: options.IndexOption = None,
    format: options.FormatOption = options.Format.table,
) -> None:
    """List the builds and whether each is whole; go back to one, or delete one."""
    opened = options.open_workspace(workspace, index=index)
    if use:
        opened.use(use)
    if delete:
        opened.delete(delete)
    if rename is not None:
        opened.rename(rename)
    show_rows(opened.builds(verify), format)

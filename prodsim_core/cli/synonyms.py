from typing import Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import show_rows


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    add: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Words that mean the same.")] = None,
    remove: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Remove this group; or, given one word, the groups with it."),
    ] = None,
    format: options.FormatOption = options.Format.table,
) -> None:
    """Show and change the team's synonyms for typed searches."""
    import pandas as pd

    synonyms = options.open_workspace(workspace).synonyms
    for words in remove or ():
        synonyms.remove(words)
    for words in add or ():
        synonyms.add(words)
    show_rows(pd.DataFrame({"synonyms": pd.array(list(map(", ".join, synonyms.all())), dtype="str")}), format)

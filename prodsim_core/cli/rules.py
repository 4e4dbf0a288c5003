import json
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.list_options import LengthOption, with_list_options
from prodsim_core.cli.output import note, show_rows
from prodsim_core.runtime.errors import ProdsimError

if TYPE_CHECKING:
    from prodsim_core import Rules


@with_list_options
def command(
    given: "Rules",
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The rules to save, show or delete.")
    ] = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    method: options.MethodOption = None,
    k: LengthOption = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete the rules of this name.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last save or deletion.")] = False,
    format: options.FormatOption = options.Format.table,
) -> None:
    """Save the given options as rules for lists, under a name. Without any, show what is saved."""
    import pandas as pd

    saved, given = options.open_workspace(workspace).rules, replace(given, method=method, k=k)
    if name is None and (delete or given.stated):
        raise ProdsimError("Give the rules a name, as in: prodsim rules storefront --where 'stock>0'")
    if undo:
        change = saved.undo(name)
        note(f"Took back {change.action} the rules '{change.name}'.")
    elif name and delete:
        saved.delete(name)
        note(f"Deleted the rules '{name}'. --undo brings them back.")
    elif name and given.stated:
        replaced = " They replace those of this name, which --undo brings back." * (name in saved.names())
        saved.save(name, given)
        note(f"Saved.{replaced} Use them with: --rules '{name}'")
    else:
        rows = [
            (each, json.dumps(saved.get(each).stated, ensure_ascii=False))
            for each in ([name] if name else saved.names())
        ]
        show_rows(pd.DataFrame(rows, columns=["name", "rules"]), format)

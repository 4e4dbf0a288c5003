from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.list_options import LengthOption, SavedRulesOption, with_list_options
from prodsim_core.cli.output import check_outputs, note, show_rows

if TYPE_CHECKING:
    from prodsim_core import Rules


@with_list_options
def command(
    given: "Rules",
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="A shopper's words, or any title.")
    ] = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    id: Annotated[str | None, typer.Option("--id", metavar="ID", help="A listed product instead.")] = None,
    photo: Annotated[Path | None, options.file("A photo instead.")] = None,
    field: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="More about TEXT, as in brand=Sony.")
    ] = None,
    method: Annotated[
        list[str] | None, options.named("Repeat it to compare methods.", "-m", "--method")
    ] = None,
    k: LengthOption = None,
    rules: SavedRulesOption = None,
    index: options.IndexOption = None,
    format: options.FormatOption = options.Format.table,
    out: options.OutOption = None,
) -> None:
    """The neighbours of a title, a listed product or a photo."""
    check_outputs([out], [photo], workspace)
    comparison = options.open_workspace(workspace, index=index).similar(
        text,
        id=id,
        photo=photo,
        fields=options.assignments("--field", field),
        methods=method or (),
        k=k,
        filter=given,
        rules=rules,
    )
    note(*comparison.notes)
    for name, ranking in comparison.rankings.items():
        if ranking.corrected:
            note(f"Results for: {ranking.corrected}" + f" ({name})" * (len(comparison.rankings) > 1))
        if not ranking:
            note(f"{name}: {ranking.reason or 'No product matches.'}")
    show_rows(comparison.table, format, out)

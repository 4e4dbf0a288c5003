from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from prodsim_core.cli import options
from prodsim_core.cli.list_options import LengthOption, SavedRulesOption, with_list_options
from prodsim_core.cli.output import check_outputs, note, progress_bars, show_rows

if TYPE_CHECKING:
    from prodsim_core import Rules


@with_list_options
def command(
    given: "Rules",
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    method: options.MethodOption = None,
    k: LengthOption = None,
    rules: SavedRulesOption = None,
    layout: Annotated[
        Literal["long", "wide"], typer.Option(help="A row a neighbour, or a row a product.")
    ] = "long",
    since: Annotated[
        str | None, typer.Option(metavar="BUILD", help="Only lists that differ from this build's export.")
    ] = None,
    coverage: Annotated[Path | None, options.file("Write how often each product is recommended.")] = None,
    ray: options.RayOption = None,
    index: options.IndexOption = None,
    out: options.OutOption = None,
    format: options.FormatOption = options.Format.csv,
) -> None:
    """The neighbours of every product. If it is interrupted, the same command goes on where it stopped."""
    from prodsim_core.catalog.exports import write_parts

    check_outputs([out, coverage], workspace=workspace)
    opened = options.open_workspace(workspace, index=index)
    with progress_bars() as progress:
        lists = opened.lists(method, k, progress, filter=given, rules=rules, since=since, ray_address=ray)
    build, name = lists.build, lists.method
    if missing := len(build) - build.manifest.methods[name].represented:
        note(f"{name} cannot represent {missing:,} products: {build.method(name).cannot_represent}.")
    note(*lists.notes, str(lists.coverage))
    if lists.rows is not None:
        note(
            f"{len(lists.rows):,} lists have changed since {since}, and {len(lists.withdrawn):,} are withdrawn."
        )
    note(f"These are the lists of the build {build.name}.")
    if coverage:
        show_rows(lists.coverage.table, format, coverage)
    if out:
        note(f"Wrote {write_parts(lists.parts(layout == 'wide'), out):,} rows to {out}.")
    else:
        show_rows(lists.wide if layout == "wide" else lists.table, format)

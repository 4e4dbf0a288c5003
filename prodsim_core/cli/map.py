from typing import Annotated, Literal

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import check_outputs, note, progress_bars, show_rows
from prodsim_core.runtime.errors import ProdsimError


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    method: options.MethodOption = None,
    projection: Annotated[Literal["tsne", "umap"], typer.Option(case_sensitive=False)] = "tsne",
    category: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Map only this category. Repeat for more.")
    ] = None,
    like: Annotated[
        str | None, typer.Option(metavar="METHOD", help="Arrange it like this method's map, to compare them.")
    ] = None,
    vectors: Annotated[bool, typer.Option("--vectors", help="Add each product's vector (Parquet).")] = False,
    new: Annotated[
        bool, typer.Option("--new", help="Only the products that the last update brought.")
    ] = False,
    out: options.OutOption = None,
    format: options.FormatOption = options.Format.csv,
) -> None:
    """Map coordinates for every product that the method can represent."""
    from prodsim_core import MapSpec

    check_outputs([out], workspace=workspace)
    if vectors and (out is None or out.suffix.lower() != ".parquet"):
        raise ProdsimError("Vectors need a Parquet file. Add --out map.parquet.")
    maps = options.open_workspace(workspace).maps
    with progress_bars() as progress:
        found = maps.get(
            MapSpec(method or maps.build.default_method, projection, category or (), like), progress
        )
    note(found.caption)
    table = maps.with_vectors(found) if vectors else found.table
    show_rows(table[table["id"].isin(found.new_ids)] if new else table, format, out)

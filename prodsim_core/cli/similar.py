from typing import Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import check_outputs, note, show_rows
from prodsim_core.runtime.errors import ProdsimError


def command(
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="Any title.")] = None,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    id: Annotated[str | None, typer.Option("--id", metavar="ID", help="A listed product instead.")] = None,
    field: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="More about TEXT, as in brand=Sony.")
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option("-m", "--method", metavar="NAME", help="Repeat it to compare methods.")
    ] = None,
    k: options.CountOption = 10,
    category: Annotated[
        list[str] | None, typer.Option(help="Only products in or under this category.")
    ] = None,
    brand: Annotated[list[str] | None, typer.Option(help="Only this brand.")] = None,
    min_price: Annotated[float | None, typer.Option(help="Only this price or more.")] = None,
    max_price: Annotated[float | None, typer.Option(help="Only this price or less.")] = None,
    same_category: Annotated[
        bool, typer.Option("--same-category", help="Only the query's category.")
    ] = False,
    other_brand: Annotated[bool, typer.Option("--other-brand", help="Only other brands.")] = False,
    price_within: Annotated[
        float | None, typer.Option(min=0, metavar="PERCENT", help="Only prices this near the query's.")
    ] = None,
    weight: Annotated[
        list[str] | None, typer.Option(metavar="BLOCK=N", help="Reweight a block of concat-layer; 0 is off.")
    ] = None,
    collapse: Annotated[
        bool, typer.Option("--collapse", help="One row for listings that share a title.")
    ] = False,
    index: options.IndexOption = None,
    format: options.FormatOption = options.Format.table,
    out: options.OutOption = None,
) -> None:
    """The neighbours of a title or a listed product."""
    from prodsim_core.search.filters import Filter

    check_outputs([out], workspace=workspace)
    try:
        weights = {block: float(value) for block, value in options.assignments("--weight", weight).items()}
    except ValueError:
        raise ProdsimError("--weight takes a number, as in brand=0.5.") from None
    comparison = options.open_workspace(workspace, index=index).similar(
        text,
        id=id,
        fields=options.assignments("--field", field),
        methods=method or (),
        k=k,
        filter=Filter(
            category or (), brand or (), min_price, max_price, same_category, other_brand, price_within
        ),
        weights=weights,
        collapse=collapse,
    )
    for name, ranking in comparison.rankings.items():
        if ranking.hits.empty:
            note(f"{name}: {ranking.reason or 'No product matches.'}")
    show_rows(comparison.table, format, out)

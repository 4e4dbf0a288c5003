from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from prodsim_core.cli import options
from prodsim_core.cli.output import check_outputs, note, progress_bars, show_rows
from prodsim_core.runtime.errors import ProdsimError

if TYPE_CHECKING:
    from prodsim_core import Workspace
    from prodsim_core.catalog.catalog import Catalog


def read_and_report(workspace: "Workspace", file: Path, columns: Mapping[str, str]) -> "Catalog":
    catalog = workspace.read(file, columns)
    note(catalog.counts)
    for text in catalog.notes:
        note(f"  {text}")
    return catalog


@options.with_options(columns=options.reading_choices)
def command(
    columns: dict[str, str],
    file: options.CatalogArgument,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    index: options.IndexOption = None,
    out: options.OutOption = None,
    format: options.FormatOption = options.Format.table,
) -> None:
    """Estimate the price of each product in a file, with a range that holds 8 prices in 10."""
    check_outputs([out], [file], workspace)
    opened = options.open_workspace(workspace, index=index)
    prices = opened.prices
    if prices.reason:
        raise ProdsimError(prices.reason)
    catalog = read_and_report(opened, file, columns)
    if clash := prices.currency_clash(catalog):
        note(clash)
    with progress_bars() as progress:
        rows = prices.table(catalog.products, progress, catalog.columns)
    if listed := rows["listed"].sum():
        note(f"Already listed, so priced from comparables alone: {listed:,}.")
    if alone := (rows["comparables"] == "").sum():
        note(f"Without a comparable listing, so without an estimate: {alone:,}.")
    show_rows(rows, format, out)

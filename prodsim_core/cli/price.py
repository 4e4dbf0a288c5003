from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from prodsim_core.cli import options
from prodsim_core.cli.output import check_outputs, note, progress_bars, show_rows
from prodsim_core.runtime.errors import ProdsimError

if TYPE_CHECKING:
    from prodsim_core.builds.build import Build
    from prodsim_core.catalog.catalog import Catalog


def read_and_report(build: "Build", file: Path, columns: Mapping[str, str]) -> "Catalog":
    from prodsim_core.catalog.summary import counts
    from prodsim_core.querying.outside import read_outside

    catalog = read_outside(build, file, columns)
    note(counts(catalog))
    for text in catalog.notes:
        note(f"  {text}")
    return catalog


def command(
    file: options.CatalogArgument,
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    column: options.ColumnOption = None,
    index: options.IndexOption = None,
    out: options.OutOption = None,
    format: options.FormatOption = options.Format.table,
) -> None:
    """Estimate the price of each product in a file, with a range that holds 8 prices in 10."""
    from prodsim_core.workspace.matches import currency_clash

    check_outputs([out], [file], workspace)
    prices = options.open_workspace(workspace, index=index).prices
    if prices.reason:
        raise ProdsimError(prices.reason)
    catalog = read_and_report(prices.build, file, options.assignments("--column", column))
    if clash := currency_clash(prices.build, catalog):
        note(clash)
    with progress_bars() as progress:
        rows = prices.table(catalog.products, progress)
    if listed := rows["listed"].sum():
        note(f"Already listed, so priced from comparables alone: {listed:,}.")
    if alone := (rows["comparables"] == "").sum():
        note(f"Without a comparable listing, so a rough guess or none: {alone:,}.")
    show_rows(rows, format, out)

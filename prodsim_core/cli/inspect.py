from pathlib import Path
from typing import Annotated

from prodsim_core.cli import options
from prodsim_core.cli.output import check_outputs, note, progress_bars, show_rows


@options.with_options(columns=options.reading_choices)
def command(
    columns: dict[str, str],
    file: options.CatalogArgument,
    out: options.OutOption = None,
    left_out: Annotated[
        Path | None, options.file("Write the left-out rows, with the reasons.", "--left-out")
    ] = None,
    variants: Annotated[Path | None, options.file("Write a row for each variant.", "--variants")] = None,
    format: options.FormatOption = options.Format.table,
) -> None:
    """Show how a file is read and what is wrong with its data. --out writes the clean table."""
    from prodsim_core import read_catalog
    from prodsim_core.catalog.health import check_health
    from prodsim_core.catalog.summary import column_summary

    check_outputs([out, left_out, variants], [file])
    with progress_bars() as progress:
        catalog = read_catalog(file, columns, progress)
    show_rows(column_summary(catalog), format)
    if format is options.Format.table:
        print(catalog.counts, flush=True)
    else:
        note(catalog.counts)
    for text in catalog.notes:
        note(f"  {text}")
    for problem in check_health(catalog.products):
        note(f"  {problem.name}: {len(problem.rows):,} of {len(catalog.products):,}.")
    if out:
        show_rows(catalog.products, format, out)
    if variants:
        show_rows(catalog.variants, format, variants)
    if left_out:
        show_rows(catalog.left_out, format, left_out)
    elif len(catalog.left_out):
        note("To see the left-out rows, add: --left-out left-out.csv")

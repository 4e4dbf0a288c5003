from typing import Annotated, Literal

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import check_outputs, note, progress_bars, show_rows
from prodsim_core.runtime.errors import ProdsimError


def command(
    kind: Annotated[
        Literal["duplicates", "categories", "prices", "contradictions", "disagreement", "corrections"],
        typer.Argument(help="Which list."),
    ],
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    method: Annotated[
        list[str] | None, typer.Option("-m", "--method", metavar="NAME", help="Twice, for disagreement.")
    ] = None,
    labels: options.LabelsOption = None,
    out: options.OutOption = None,
    format: options.FormatOption = options.Format.table,
) -> None:
    """What seems wrong in the catalog, where two methods disagree, or the corrections that the team accepted."""
    check_outputs([out], workspace=workspace)
    insights, notes = options.open_workspace(workspace, labels).insights, []
    if len(method or ()) != 2 * (kind == "disagreement"):
        raise ProdsimError("Give -m twice for disagreement, and not at all for the other lists.")
    with progress_bars() as progress:
        if kind == "corrections":
            rows = insights.corrections()
        elif kind == "disagreement":
            found = insights.disagreement(*method or (), progress=progress)  # type: ignore[misc]
            rows, notes = found.products, found.notes
        else:
            findings = insights.findings(kind, progress)
            rows, notes = findings.table, [f"Findings: {len(findings.heads):,}.", *findings.notes]
    for text in notes:
        note(text)
    show_rows(rows.drop(columns=["row", "pattern"], errors="ignore"), format, out)

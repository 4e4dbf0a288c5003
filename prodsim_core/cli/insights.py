from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import check_outputs, note, progress_bars, show_rows
from prodsim_core.runtime.errors import ProdsimError

if TYPE_CHECKING:
    import pandas as pd

    from prodsim_core.insights.findings import Findings


def command(
    kind: Annotated[
        Literal["duplicates", "categories", "prices", "contradictions", "disagreement", "corrections"],
        typer.Argument(help="Which list."),
    ],
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    method: Annotated[list[str] | None, options.named("Twice, for disagreement.", "-m", "--method")] = None,
    labels: options.LabelsOption = None,
    out: options.OutOption = None,
    format: options.FormatOption = options.Format.table,
) -> None:
    """What seems wrong in the catalog, where two methods disagree, or the corrections that the team accepted."""
    check_outputs([out], workspace=workspace)
    insights = options.open_workspace(workspace, labels).insights
    if len(method or ()) != 2 * (kind == "disagreement"):
        raise ProdsimError("Give -m twice for disagreement, and not at all for the other lists.")
    if kind == "corrections":
        show_rows(insights.corrections(), format, out)
    elif kind == "disagreement":
        with progress_bars() as progress:
            found = insights.disagreement(*method or (), progress=progress)  # type: ignore[misc]
        _show(found.products, found.notes, format, out)
    else:
        with progress_bars() as progress:
            findings = insights.findings(kind, progress)
        show_findings(findings, format, out)


def show_findings(findings: "Findings", format: options.Format, out: Path | None) -> None:
    _show(findings.table, [f"Findings: {len(findings.heads):,}.", *findings.notes], format, out)


def _show(rows: "pd.DataFrame", notes: list[str], format: options.Format, out: Path | None) -> None:
    note(*notes)
    show_rows(rows.drop(columns=["row", "pattern"], errors="ignore"), format, out)

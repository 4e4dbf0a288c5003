from prodsim_core.cli import insights, options


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    labels: options.LabelsOption = None,
    out: options.OutOption = None,
    format: options.FormatOption = options.Format.table,
) -> None:
    """Groups of listings that are the same product, the surest first."""
    insights.command("duplicates", workspace, None, labels, out, format)

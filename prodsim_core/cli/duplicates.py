from prodsim_core.cli import insights, options
from prodsim_core.cli.output import check_outputs, progress_bars


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    labels: options.LabelsOption = None,
    ray: options.RayOption = None,
    out: options.OutOption = None,
    format: options.FormatOption = options.Format.table,
) -> None:
    """Groups of listings that are the same product, the surest first."""
    if ray:
        check_outputs([out], workspace=workspace)
        with progress_bars() as progress:
            options.open_workspace(workspace, labels).insights.duplicates(progress, ray)
    insights.command("duplicates", workspace, None, labels, out, format)

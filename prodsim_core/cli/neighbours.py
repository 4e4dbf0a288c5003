from prodsim_core.cli import options
from prodsim_core.cli.output import check_outputs, note, progress_bars, show_rows


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    method: options.MethodOption = None,
    k: options.CountOption = 10,
    index: options.IndexOption = None,
    out: options.OutOption = None,
    format: options.FormatOption = options.Format.csv,
) -> None:
    """The neighbours of every product."""
    check_outputs([out], workspace=workspace)
    opened = options.open_workspace(workspace, index=index)
    build = opened.current
    name = method or build.default_method
    with progress_bars() as progress:
        rows = opened.neighbours(name, k, progress)
    if missing := len(build) - build.manifest.methods[name].represented:
        note(
            f"{name} cannot represent {missing:,} products, which have no rows: {build.method(name).cannot_represent}."
        )
    show_rows(rows, format, out)

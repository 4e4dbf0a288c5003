from prodsim_core.cli import options
from prodsim_core.cli.output import note, progress_bars


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE, index: options.IndexOption = None
) -> None:
    """Send the current build's vectors to Milvus."""
    with progress_bars() as progress:
        options.open_workspace(workspace, index=index).current.remote.upload(progress)
    note("Milvus holds this build. Give the same --index to similar, neighbours and serve.")

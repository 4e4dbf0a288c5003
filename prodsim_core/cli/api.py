import json
import os
from typing import Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import note
from prodsim_core.cli.serve import LOOPBACK, free_port

_FIRST_PORT, _MOST_WORKERS = 8600, 4


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help=f"By default the first free one from {_FIRST_PORT}.")
    ] = None,
    host: Annotated[
        str, typer.Option(help="On any address but loopback, every request needs a token.")
    ] = LOOPBACK,
    workers: Annotated[
        int | None,
        typer.Option(min=1, help=f"Processes that answer; by default one a core, up to {_MOST_WORKERS}."),
    ] = None,
    labels: options.LabelsOption = None,
    index: options.IndexOption = None,
) -> None:
    """Serve lists, typed queries and matching as JSON over HTTP. It changes nothing."""
    # Each process has one core. The libraries read this as they load.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    import uvicorn
    from joblib import cpu_count

    from prodsim_core import Workspace
    from prodsim_core.access.roster import is_loopback
    from prodsim_core.api.service import SETTINGS

    opened, shared = Workspace(workspace, labels, index, read_only=True), not is_loopback(host)
    opened.current.verify()
    port = free_port(host, port, _FIRST_PORT)
    os.environ[SETTINGS] = json.dumps(
        {"folder": str(opened.folder), "labels": labels, "index": index, "shared": shared}
    )
    if shared:
        note(f"Every request needs a token. To make one: prodsim invite NAME --role viewer -w {workspace}")
    note(
        f"The service's docs are at http://{f'[{host}]' if ':' in host else host}:{port}/docs (Ctrl+C stops it)"
    )
    uvicorn.run(
        "prodsim_core.api.service:from_environment",
        factory=True,
        host=host,
        port=port,
        # Milvus Lite's file can be open in one process only.
        workers=workers or (1 if index and index.endswith(".db") else min(cpu_count(), _MOST_WORKERS)),
        log_level="warning",
        timeout_worker_healthcheck=60,  # Loading a large build keeps a process from answering its parent.
    )

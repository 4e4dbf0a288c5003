import os
import runpy
import socket
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from prodsim_core.cli import options
from prodsim_core.cli.output import note
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.resources import APP_FOLDER

if TYPE_CHECKING:
    from prodsim_core import Workspace

PortOption = Annotated[
    int | None, typer.Option(min=1, max=65535, help="By default the first free one from 8501.")
]
HostOption = Annotated[str, typer.Option(help="Any address but loopback makes everyone sign in.")]
BrowserOption = Annotated[bool, typer.Option("--browser/--no-browser", help="Open the app in a browser.")]
LOOPBACK = "127.0.0.1"


def command(
    workspace: options.WorkspaceOption = options.DEFAULT_WORKSPACE,
    port: PortOption = None,
    host: HostOption = LOOPBACK,
    read_only: Annotated[bool, typer.Option("--read-only", help="Allow no changes at all.")] = False,
    url: Annotated[
        str | None,
        typer.Option(help="The address that people use, such as a proxy's. Everyone must sign in."),
    ] = None,
    labels: options.LabelsOption = None,
    index: options.IndexOption = None,
    browser: BrowserOption = True,
) -> None:
    """Open the app."""
    from urllib.parse import urlsplit

    from prodsim_core.access.roster import Roster, invite_link, is_loopback

    port = free_port(host, port)
    shared = bool(url) or not is_loopback(host)
    named_host = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = url or f"http://{named_host}:{port}"
    if not urlsplit(address).hostname:
        raise ProdsimError(f"--url takes a whole address such as https://prodsim.example.com, not '{url}'.")
    if not read_only:
        _upgrade(options.open_workspace(workspace, labels, index))
    settings = {
        "PRODSIM_WORKSPACE": str(workspace.expanduser().resolve()),
        "PRODSIM_READ_ONLY": "1" if read_only else "",
        "PRODSIM_URL": address if shared else "",
        "PRODSIM_LABELS": labels,
        "PRODSIM_INDEX": index,
    }
    os.environ.update({name: value for name, value in settings.items() if value is not None})
    flags = [f"--server.address={host}", f"--server.port={port}", "--logger.hideWelcomeMessage=true"]
    if shared:
        # Behind sign-in, the name by which the server was reached protects nothing more.
        flags += ["--server.allowedHosts=*"]
        if token := Roster(workspace).invite_first_lead():
            note(f"Everyone must sign in. The first lead's link: {invite_link(address, token)}")
        else:
            note(
                f"Everyone must sign in. To invite someone: prodsim invite NAME -w {workspace} --url {address}"
            )
    elif host != LOOPBACK:
        flags += [f"--server.allowedHosts={name}" for name in (host, "localhost")]
    if shared or not browser:
        flags.append("--server.headless=true")
    note(f"prodsim is at {address} (Ctrl+C stops it)")
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")


def _upgrade(workspace: "Workspace") -> None:
    """An older build is upgraded here, with progress, and not while a visitor waits. Pages explain any fault."""
    with suppress(ProdsimError):
        _ = workspace.is_built and workspace.current


def free_port(host: str, wanted: int | None, first: int = 8501) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in [wanted] if wanted else range(first, first + 100):
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        else:
            return port
    raise ProdsimError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.")

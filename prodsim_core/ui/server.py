"""What the server sets up as it starts, under `prodsim serve` and `streamlit run app.py` alike."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from streamlit import cli_util, config
from streamlit.runtime import memory_media_file_storage
from streamlit.web.server import server_util


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    # Streamlit tells large downloads apart by three samples, and would serve an earlier one that shares them.
    memory_media_file_storage._PARTIAL_HASH_THRESHOLD = sys.maxsize  # type: ignore[misc]
    if public := os.environ.get("PRODSIM_URL"):
        # A proxy may pass the public name on as the Host, or put its own there.
        _allow("server.corsAllowedOrigins", public)
        if config.get_option("server.allowedHosts"):  # An empty list allows every name.
            _allow("server.allowedHosts", urlsplit(public).hostname)
    if not config.get_option("server.headless"):
        cli_util.open_browser(
            server_util.get_url(server_util.get_display_address(config.get_option("server.address")))
        )
    yield


def _allow(option: str, value: str | None) -> None:
    config.set_option(option, [*config.get_option(option), value])

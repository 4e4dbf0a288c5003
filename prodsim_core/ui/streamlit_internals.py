"""Every use of a name that Streamlit does not publish. Check these before raising its upper version bound."""

import sys

from streamlit import cli_util, config
from streamlit.runtime import memory_media_file_storage
from streamlit.runtime.scriptrunner import StopException as StopException
from streamlit.web.server import server_util

PUBLIC_PATHS = (
    "static/.+",
    r"favicon\.png|manifest\.json",
    "_stcore/health|_stcore/host-config",
    "auth/login|auth/logout|oauth2callback",
)
"""What a browser needs to show the Sign in page and to sign in, as regular expressions."""
COMPONENT_PATH = "component/"


def hash_downloads_whole() -> None:
    """Streamlit tells large downloads apart by three samples, and would serve an earlier one that shares them."""
    memory_media_file_storage._PARTIAL_HASH_THRESHOLD = sys.maxsize  # type: ignore[misc]


def add_to_option(option: str, value: str | None) -> None:
    """`st.set_option` refuses the server's options."""
    config.set_option(option, [*config.get_option(option), value])


def open_browser() -> None:
    cli_util.open_browser(
        server_util.get_url(server_util.get_display_address(config.get_option("server.address")))
    )

"""What the server sets up as it starts, under `prodsim serve` and `streamlit run app.py` alike."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import streamlit as st

from prodsim_core.ui.streamlit_internals import add_to_option, hash_downloads_whole, open_browser


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    hash_downloads_whole()
    if public := os.environ.get("PRODSIM_URL"):
        # A proxy may pass the public name on as the Host, or put its own there.
        add_to_option("server.corsAllowedOrigins", public)
        if st.get_option("server.allowedHosts"):  # An empty list allows every name.
            add_to_option("server.allowedHosts", urlsplit(public).hostname)
    if not st.get_option("server.headless"):
        open_browser()
    yield

"""Download buttons for tables."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from prodsim_core.catalog.exports import Format, table_bytes


def download_table(
    table: pd.DataFrame | Callable[[], pd.DataFrame],
    name: str,
    format: Format = "csv",
    label: str = "Download",
) -> None:
    """The file is made on the click, so that the button costs a page nothing."""
    st.download_button(
        label,
        lambda: table_bytes(table() if callable(table) else table, format),
        file_name=f"{name}.{format}",
        on_click="ignore",
        icon=":material/download:",
        key=f"download-{name}-{format}",
    )

"""Download buttons for tables and other files."""

from codecs import BOM_UTF8
from collections.abc import Callable
from mimetypes import guess_type

import pandas as pd
import streamlit as st

from prodsim_core.catalog.exports import TableFormat, table_bytes


def download_table(
    table: pd.DataFrame | Callable[[], pd.DataFrame],
    name: str,
    format: TableFormat = "csv",
    label: str = "Download",
) -> None:
    def content() -> bytes:
        written = table_bytes(table() if callable(table) else table, format)
        # Without the mark, Excel reads accents in the computer's old code page.
        needs_mark = format == "csv" and not written.isascii() and not written.startswith(BOM_UTF8)
        return BOM_UTF8 + written if needs_mark else written

    download_file(content, f"{name}.{format}", label)


def download_file(
    content: Callable[[], bytes], name: str, label: str, icon: str = ":material/download:"
) -> None:
    """The file is made on the click, so that the button costs a page nothing."""
    mime = guess_type(name)[0]
    st.download_button(label, content, name, mime, key=f"download-{name}", on_click="ignore", icon=icon)

"""The Catalog page's first step: a file."""

from pathlib import Path

import streamlit as st

from prodsim_core import Workspace
from prodsim_core.catalog.formats.any_file import SUFFIXES
from prodsim_core.catalog.uploads import Uploads
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import writer

_UPLOADER = "catalog-upload"


def chosen_file(workspace: Workspace) -> Path | None:
    """The upload that the URL names; without one, the uploader is shown."""
    token = st.query_params.get("upload", "")
    if file := _uploads(workspace).path_of(token):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/draft: **{plain(file.name)}**", width="content")
            st.button(
                "Choose another file",
                type="tertiary",
                icon=":material/close:",
                on_click=st.query_params.clear,
            )
        return file
    if token:
        st.info("That upload is no longer stored. Upload the file again.", icon=":material/history:")
    st.file_uploader(
        "Your catalog, just as your shop system exports it", SUFFIXES, key=_UPLOADER, on_change=_store
    )
    st.caption(
        "One product a row; only a title is needed. Descriptions, brands, categories, prices and picture links are "
        "found by their headers. Shopify and WooCommerce exports and Google Merchant feeds need no changes. "
        "For pictures that are files, upload one zip with the catalog and the pictures. "
        "You will see how the file was read before anything is built."
    )
    return None


def _uploads(workspace: Workspace) -> Uploads:
    return Uploads(workspace.folder / "uploads")


@friendly_errors()
def _store() -> None:
    if upload := st.session_state[_UPLOADER]:
        token = _uploads(writer("lead").workspace).add(upload.name, upload.getvalue())
        st.query_params.from_dict({"upload": token})

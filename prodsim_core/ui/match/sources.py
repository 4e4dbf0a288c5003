"""What to match: a pasted list or an uploaded file."""

import streamlit as st

from prodsim_core import SUFFIXES, Build, Catalog, ColumnChoiceNeeded, Workspace
from prodsim_core.runtime.progress import Progress
from prodsim_core.ui import url
from prodsim_core.ui.text import plain
from prodsim_core.ui.uploads import remembered, saved_upload

_LONGEST_IN_URL = 1_500
_LIST = "match-list"


def pasted_list(build: Build) -> str | None:
    def keep_in_url() -> None:
        text = st.session_state[_LIST]
        url.change({"list": text if 0 < len(text.encode()) <= _LONGEST_IN_URL else None})

    def use_example() -> None:
        listings = build.take(sorted({0, len(build) // 3, len(build) // 2}))
        st.session_state[_LIST] = "\n".join([listings["id"].iloc[0], *listings["title"].iloc[1:]])
        keep_in_url()

    if "list" in st.query_params:
        st.session_state[_LIST] = st.query_params["list"]
    with st.form("match-form", border=False):
        text = st.text_area("One product a line: an id from the catalog, or any title", key=_LIST, height=100)
        with st.container(horizontal=True):
            st.form_submit_button(
                "Find matches", type="primary", icon=":material/join_inner:", on_click=keep_in_url
            )
            st.form_submit_button("Try an example", type="tertiary", on_click=use_example)
    return text if text.strip() else None


def uploaded_catalog(workspace: Workspace) -> Catalog | None:
    upload = st.file_uploader(
        "A supplier's or a competitor's catalog. Only a title is needed.", SUFFIXES, max_upload_size=200
    )
    if upload is None:
        return None
    title_header = st.session_state.get(f"title-of-{upload.file_id}")

    def read(progress: Progress) -> Catalog:
        with saved_upload(upload) as path:
            return workspace.read(path, {"title": title_header} if title_header else None, progress)

    try:
        catalog = remembered(
            "match-file", (workspace.current.manifest.catalog.id, upload.file_id, title_header), read
        )
    except ColumnChoiceNeeded as choice:
        if choice.role != "title":
            raise

        def chosen() -> None:
            st.session_state[f"title-of-{upload.file_id}"] = st.session_state["match-title"]

        st.selectbox(
            "Which column holds the title?", choice.candidates, None, key="match-title", on_change=chosen
        )
        st.stop()
    st.caption(plain(" ".join([catalog.counts, *catalog.notes])))
    return catalog

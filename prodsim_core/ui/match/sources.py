"""What to match: a pasted list or an uploaded file."""

import streamlit as st
from streamlit.typing import UploadedFile

from prodsim_core import Build, Workspace
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.columns.choice import ColumnChoiceNeeded
from prodsim_core.catalog.formats.any_file import SUFFIXES
from prodsim_core.runtime.progress import Progress
from prodsim_core.ui import url
from prodsim_core.ui.text import plain
from prodsim_core.ui.uploads import remembered, saved_upload

_LONGEST_IN_URL = 1_500
_LIST, _LAST_LIST, _UPLOAD, _CHOICES = "match-list", "match-last-list", "match-upload", "match-choices"
_QUESTIONS = {"table": "Which table should be read?", "dates": "How are its dates written?"}


def last_source() -> str:
    """A visitor who comes back to the page finds their file again."""
    return "file" if st.session_state.get(_UPLOAD) and "list" not in st.query_params else "list"


def pasted_list(build: Build) -> str | None:
    def keep_in_url() -> None:
        text = st.session_state[_LAST_LIST] = st.session_state[_LIST]
        url.change({"list": text if 0 < len(text.encode()) <= _LONGEST_IN_URL else None})

    def use_example() -> None:
        listings = build.take(sorted({0, len(build) // 3, len(build) // 2}))
        st.session_state[_LIST] = "\n".join([listings["id"].iloc[0], *listings["title"].iloc[1:]])
        keep_in_url()

    if "list" in st.query_params:
        st.session_state[_LIST] = st.query_params["list"]
    st.session_state.setdefault(_LIST, st.session_state.get(_LAST_LIST, ""))
    with st.form("match-form", border=False):
        text = st.text_area("One product a line: an id from the catalog, or any title", key=_LIST, height=100)
        with st.container(horizontal=True):
            st.form_submit_button(
                "Find matches", type="primary", icon=":material/join_inner:", on_click=keep_in_url
            )
            st.form_submit_button("Try an example", type="tertiary", on_click=use_example)
    return text if text.strip() else None


def uploaded_catalog(workspace: Workspace) -> Catalog | None:
    """Streamlit forgets a widget's file when its page is left, so the session keeps it."""

    def keep(upload: UploadedFile | None) -> None:
        st.session_state.update({_UPLOAD: upload, _CHOICES: {}})
        url.change({"from": "file", "start": None})

    present = st.file_uploader(
        "A supplier's or a competitor's catalog. Only a title is needed.",
        SUFFIXES,
        max_upload_size=200,
        key="match-uploader",
        on_change=lambda: keep(st.session_state["match-uploader"]),
    )
    if not (upload := st.session_state.get(_UPLOAD)):
        return None
    choices = st.session_state[_CHOICES]

    def read(progress: Progress) -> Catalog:
        with saved_upload(upload) as path:
            return workspace.read(path, choices, progress)

    line = st.container(horizontal=True, vertical_alignment="center")
    if present is None:
        line.button(plain(f"Close {upload.name}"), icon=":material/close:", on_click=keep, args=[None])
    try:
        catalog = remembered(
            "match-file", (workspace.current.manifest.catalog.id, upload.file_id, dict(choices)), read
        )
    except ColumnChoiceNeeded as choice:
        role = choice.role
        line.caption(plain(choice))
        st.selectbox(
            _QUESTIONS.get(role, f"Which column holds the {role}?"),
            choice.candidates,
            None,
            format_func=lambda candidate: candidate or "None of them",
            key=f"match-{role}",
            on_change=lambda: choices.update({role: st.session_state[f"match-{role}"]}),
        )
        st.stop()
    line.caption(plain(" ".join([catalog.counts, *catalog.notes])))
    return catalog

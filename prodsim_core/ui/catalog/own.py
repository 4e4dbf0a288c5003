"""Adding a team's own vectors or rankings by upload."""

from contextlib import ExitStack
from functools import partial
from typing import Any

import streamlit as st

from prodsim_core import Workspace
from prodsim_core.catalog.formats.any_file import SUFFIXES
from prodsim_core.ui.shell import as_lead, friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.uploads import saved_upload
from prodsim_core.ui.visit import writer

_KINDS = {"vectors": "Vectors, such as embeddings", "rankings": "Rankings of a search engine or recommender"}
_METRICS = {"cosine": "Cosine", "dot": "Dot product", "euclidean": "Euclidean distance"}
_ARRAYS = [*SUFFIXES, "npy", "npz"]


def show_own_methods(workspace: Workspace) -> None:
    if not workspace.is_built:
        st.info(
            "Build a catalog first, then add your vectors or rankings to it.", icon=":material/inventory_2:"
        )
        return
    form, listed = st.columns([3, 2], gap="large")
    with form:
        _show_form()
    with listed:
        build = workspace.current
        st.subheader("Added so far", anchor=False)
        for name, entry in build.supplied.items():
            with st.container(horizontal=True, vertical_alignment="center", border=True):
                st.markdown(f"**{plain(name)}** &ensp; :gray[{plain(entry.summary)}]", width="stretch")
                remove = as_lead(partial(Workspace.remove, name=name))
                st.button("Remove", key=f"remove-{name}", icon=":material/delete:", on_click=remove)
        st.caption(plain(" ".join(build.manifest.uncovered)) if build.supplied else "Nothing yet.")


@friendly_errors()
def _show_form() -> None:
    kind = st.radio("What do you have?", _KINDS, format_func=_KINDS.__getitem__, horizontal=True)
    with st.form(f"own-{kind}", border=False):
        name = st.text_input(
            "Name", max_chars=40, placeholder="our-engine", help="A name that is in use is replaced."
        )
        options: dict[str, Any] = {}
        if kind == "vectors":
            uploads = {
                "vectors": st.file_uploader(
                    "A .npy or .npz file, or a table with an id and a vector", _ARRAYS
                )
            }
            with st.expander("Ids, typed queries and distance"):
                uploads["ids"] = st.file_uploader(
                    "Ids, if the vectors have none and are in another order", SUFFIXES
                )
                uploads["queries"] = st.file_uploader(
                    "Vectors of typed queries: a table with query and vector", _ARRAYS
                )
                options["metric"] = st.selectbox("Compare by", _METRICS, format_func=_METRICS.__getitem__)
        else:
            uploads = {
                "rankings": st.file_uploader(
                    "A table with query_id or query, id, and rank or score; or a TREC run"
                )
            }
            uploads["queries"] = st.file_uploader(
                "If a query_id stands for typed words: a table with query_id and query", SUFFIXES
            )
        submitted = st.form_submit_button("Add", type="primary")
    if submitted:
        with ExitStack() as files, st.spinner("Adding it"):
            options |= {
                role: files.enter_context(saved_upload(file)) for role, file in uploads.items() if file
            }
            added = writer("lead").workspace.add(name, **options)
        (st.warning if added.warning else st.success)(plain(added))
        st.page_link(
            "pages/compare.py",
            label="Compare it",
            icon=":material/arrow_forward:",
            query_params={"m": [added.name, "hybrid"]},
        )

import streamlit as st

from prodsim_core.methods.registry import method_label
from prodsim_core.ui import url
from prodsim_core.ui.choosers import LABELLED, segments
from prodsim_core.ui.match import sources
from prodsim_core.ui.match.results import show_matches
from prodsim_core.ui.shell import start_page

SOURCES = {"list": "Paste a list", "file": "Upload a catalog"}

visit = start_page("match")
build = visit.workspace.current

with st.container(horizontal=True, vertical_alignment="bottom"):
    source = segments("Products to match", "from", SOURCES, sources.last_source(), **LABELLED)
    method = st.selectbox(
        "Method",
        build.methods,
        format_func=method_label,
        width=200,
        **url.choice("m", build.methods, noun="method"),
    )
    k = st.number_input("Candidates for each", 1, 20, width=160, **url.number("k", 3, 1, 20))

wanted = sources.pasted_list(build) if source == "list" else sources.uploaded_catalog(visit.workspace)
if wanted is None:
    st.caption("For each product you learn whether this catalog has it, why, and how the prices compare.")
else:
    show_matches(visit, wanted, method, k)

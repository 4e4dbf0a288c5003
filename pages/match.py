import streamlit as st

from prodsim_core.ui import match_list, results, url
from prodsim_core.ui.shell import start_page

SOURCES = {"list": "Paste a list", "file": "Upload a catalog"}

visit = start_page("match")
build = visit.workspace.current

with st.container(horizontal=True, vertical_alignment="bottom"):
    source = st.segmented_control(
        "Products to match",
        SOURCES,
        format_func=SOURCES.__getitem__,
        required=True,
        **url.choice("from", list(SOURCES)),
    )
    method = st.selectbox(
        "Method", build.methods, format_func=results.method_label, width=200, **url.choice("m", build.methods)
    )
    k = st.number_input("Matches for each", 1, 20, width=140, **url.number("k", 3, 1, 20))

wanted = match_list.pasted_list(build) if source == "list" else match_list.uploaded_catalog(build)
if wanted is None:
    st.caption("You get each product's closest listings in this catalog, as a table to download.")
else:
    match_list.show_matches(visit.workspace, wanted, method, k)

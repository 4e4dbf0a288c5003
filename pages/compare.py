import streamlit as st

from prodsim_core import side_by_side_methods
from prodsim_core.ui import filters, query_box, results, search_options, url
from prodsim_core.ui.shell import start_page

MOST_METHODS = 4

visit = start_page("compare")
build = visit.workspace.current

query = query_box.read_query(visit.workspace)
with st.container(horizontal=True, vertical_alignment="center", key="search-bar"):
    query_box.search_controls(build, query)
    rules = filters.filter_controls(visit, query)
    methods = st.multiselect(
        "Methods",
        build.methods,
        format_func=results.method_label,
        max_selections=MOST_METHODS,
        select_all=False,
        placeholder="Choose up to four methods",
        label_visibility="collapsed",
        **url.choices("m", build.methods, side_by_side_methods(build), MOST_METHODS),
    )

if query is None:
    st.caption("Type above, or start from one of these.")
    query_box.show_examples(build)
    st.stop()

if not methods:
    st.info("Choose at least one method.", icon=":material/compare_arrows:")
    st.stop()
heading = st.container()
comparison = search_options.search(visit, query, methods, rules)
with heading:
    query_box.show_query(build, query, comparison.corrected)
results.show_results(visit, comparison, "columns")
results.show_actions(visit, comparison, "compare")

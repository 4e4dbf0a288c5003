import streamlit as st

from prodsim_core.methods.registry import method_label
from prodsim_core.ui import filters, query_box, results
from prodsim_core.ui.list_choice import MOST_METHODS, ListChoice
from prodsim_core.ui.shell import start_page

visit = start_page("compare")
build = visit.workspace.current

query, choice = query_box.read_query(visit.workspace), ListChoice(visit.workspace, several_methods=True)
with st.container(horizontal=True, vertical_alignment="center", key="search-bar"):
    query_box.search_controls(build, query)
    filters.filter_controls(visit, choice)
    st.multiselect(
        "Methods",
        build.methods,
        format_func=method_label,
        max_selections=MOST_METHODS,
        select_all=False,
        placeholder="Choose up to four methods",
        label_visibility="collapsed",
        **choice.method,
    )

if query is None:
    st.caption("Type above, or start from one of these.")
    query_box.show_examples(build)
    st.stop()

if not choice.methods:
    st.info("Choose at least one method.", icon=":material/compare_arrows:")
    st.stop()
comparison, _ = results.search(visit, query, choice)
results.show_results(visit, comparison, "columns")
results.show_actions(visit, comparison, "compare")

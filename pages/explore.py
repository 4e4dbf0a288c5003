import streamlit as st

from prodsim_core.methods.registry import method_label
from prodsim_core.ui import filters, query_box, results
from prodsim_core.ui.choosers import segments
from prodsim_core.ui.list_choice import ListChoice
from prodsim_core.ui.price_panel import price_panel
from prodsim_core.ui.shell import start_page

visit = start_page("explore")
build = visit.workspace.current

query, choice = query_box.read_query(visit.workspace), ListChoice(visit.workspace)
with st.container(horizontal=True, vertical_alignment="center", key="search-bar"):
    query_box.search_controls(build, query)
    filters.filter_controls(visit, choice)
    st.selectbox(
        "Method",
        build.methods,
        format_func=method_label,
        label_visibility="collapsed",
        width=200,
        **choice.method,
    )
    layout = segments("Layout", "view", {"cards": "Cards", "table": "Table"})

if query is None:
    st.caption("Type above, or start from one of these.")
    query_box.show_examples(build)
    st.stop()

comparison, heading = results.search(visit, query, choice)
with heading:
    price_panel(visit.workspace, query)
results.show_results(visit, comparison, layout)
results.show_actions(visit, comparison, "explore")

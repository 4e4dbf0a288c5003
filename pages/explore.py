import streamlit as st

from prodsim_core.ui import filters, query_box, results, url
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
        format_func=results.method_label,
        label_visibility="collapsed",
        width=200,
        **choice.method,
    )
    layout = st.segmented_control(
        "Layout",
        ("cards", "table"),
        format_func=str.capitalize,
        required=True,
        label_visibility="collapsed",
        **url.choice("view", ("cards", "table")),
    )

if query is None:
    st.caption("Type above, or start from one of these.")
    query_box.show_examples(build)
    st.stop()

comparison, heading = results.search(visit, query, choice)
with heading:
    price_panel(visit.workspace, query)
results.show_results(visit, comparison, layout)
results.show_actions(visit, comparison, "explore")

import streamlit as st

from prodsim_core.ui import filters, query_box, results, search_options, url
from prodsim_core.ui.price_panel import price_panel
from prodsim_core.ui.shell import start_page

visit = start_page("explore")
build = visit.workspace.current

query = query_box.read_query(visit.workspace)
with st.container(horizontal=True, vertical_alignment="center", key="search-bar"):
    query_box.search_controls(build, query)
    rules = filters.filter_controls(visit, query)
    method = st.selectbox(
        "Method",
        build.methods,
        format_func=results.method_label,
        label_visibility="collapsed",
        width=200,
        **url.choice("m", build.methods, noun="method"),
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

heading = st.container()
comparison = search_options.search(visit, query, [method], rules)
with heading:
    query_box.show_query(build, query, comparison.corrected)
    price_panel(visit.workspace, query)
results.show_results(visit, comparison, layout)
results.show_actions(visit, comparison, "explore")

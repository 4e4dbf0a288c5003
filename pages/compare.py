import streamlit as st

from prodsim_core.querying.comparison import compare, side_by_side_methods
from prodsim_core.ui import query_box, results, search_options, url
from prodsim_core.ui.shell import start_page

MOST_METHODS = 4

visit = start_page("compare")
build = visit.workspace.current

bar = st.container(horizontal=True, vertical_alignment="center")
with bar:
    query_box.search_controls(build)
query = query_box.read_query(build)
with bar:
    options = search_options.filter_controls(build, query, k=10)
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

query_box.show_query(build, query)
if not methods:
    st.info("Choose at least one method.", icon=":material/compare_arrows:")
    st.stop()
comparison = compare(build, query, methods, search_options.with_block_sliders(build, methods, options))
results.show_results(visit, comparison, "columns")
results.show_actions(visit, comparison, "compare")

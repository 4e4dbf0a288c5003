import streamlit as st

from prodsim_core.ui import filters, results, url
from prodsim_core.ui.lists import show_lists
from prodsim_core.ui.shell import start_page

visit = start_page("lists")
build = visit.workspace.current
with st.container(horizontal=True, vertical_alignment="bottom"):
    method = st.selectbox(
        "Method",
        build.methods,
        format_func=results.method_label,
        width=200,
        **url.choice("m", build.methods, noun="method"),
    )
    k = st.number_input("Length of a list", 1, 100, width=150, **url.number("k", filters.RESULTS, 1, 100))
    earlier = visit.workspace.earlier_builds()
    since = st.selectbox(
        "Only lists changed since",
        earlier,
        None,
        placeholder="All lists",
        width=220,
        **url.choice("since", earlier, None, "build"),
    )
    rules = filters.filter_controls(visit, None, for_all=True)
filters.show_rules(rules)
show_lists(visit, method, k, rules, since)

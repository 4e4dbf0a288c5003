import streamlit as st

from prodsim_core.methods.registry import method_label
from prodsim_core.ui import filters, url
from prodsim_core.ui.list_choice import ListChoice
from prodsim_core.ui.lists import show_lists
from prodsim_core.ui.shell import start_page

visit = start_page("lists")
workspace, choice = visit.workspace, ListChoice(visit.workspace)
with st.container(horizontal=True, vertical_alignment="bottom"):
    st.selectbox("Method", choice.build.methods, format_func=method_label, width=200, **choice.method)
    st.number_input("Length of a list", 1, choice.longest, width=150, **choice.bound["k"])
    earlier = sorted({*workspace.exported_builds(), *workspace.earlier_builds()}, reverse=True)
    since = st.selectbox(
        "Only lists changed since",
        earlier,
        None,
        placeholder="All lists",
        width=220,
        **url.choice("since", earlier, None, "build"),
    )
    filters.filter_controls(visit, choice, with_length=False)
filters.show_rules(choice)
show_lists(visit, choice, since)

import streamlit as st

from prodsim_core.ui.insights.disagreement import show_disagreement
from prodsim_core.ui.insights.findings import show_corrections, show_findings
from prodsim_core.ui.insights.table import choose_list
from prodsim_core.ui.shell import start_page

visit = start_page("insights")
insights = visit.workspace.insights

bar = st.container(horizontal=True, vertical_alignment="center")
with bar:
    chosen = choose_list()
    st.space("stretch")

if chosen == "disagreement":
    show_disagreement(insights, bar)
else:
    show_findings(visit, insights, chosen, bar)
    with bar:
        show_corrections(insights)

"""The button that writes the report."""

import streamlit as st

from prodsim_core.ui.visit import Visit
from prodsim_core.workspace import presenting


def report_button(visit: Visit) -> None:
    """The file is made on the click. Drawing the maps first takes too long for that, so the Tour page does it."""
    workspace = visit.workspace
    if presenting.prepared_tour(workspace) is None:
        st.page_link("pages/tour.py", label="Prepare the tour and the report", icon=":material/description:")
        return
    st.download_button(
        "Download the report",
        lambda: presenting.report_html(workspace),
        file_name="prodsim-report.html",
        mime="text/html",
        on_click="ignore",
        icon=":material/description:",
    )

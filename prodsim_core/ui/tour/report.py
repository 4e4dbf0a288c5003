"""The button that writes the report."""

import streamlit as st

from prodsim_core.ui.downloads import download_file
from prodsim_core.ui.visit import Visit


def report_button(visit: Visit) -> None:
    """The file is made on the click. Drawing the maps first takes too long for that, so the Tour page does it."""
    workspace = visit.workspace
    if workspace.tour.prepared() is None:
        st.page_link("pages/tour.py", label="Prepare the tour and the report", icon=":material/description:")
        return
    download_file(
        lambda: workspace.tour.report_html().encode(),
        "prodsim-report.html",
        "Download the report",
        ":material/description:",
    )

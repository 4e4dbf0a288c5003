import streamlit as st

from prodsim_core.ui import catalog_builds, catalog_job, catalog_review, catalog_start, catalog_upload, url
from prodsim_core.ui.shell import start_page

VIEWS = {"add": ":material/upload: Add a file", "builds": ":material/history: Catalogs and builds"}

visit = start_page("catalog")
catalog_job.show_job(visit.workspace)
view = st.segmented_control(
    "View",
    list(VIEWS),
    format_func=VIEWS.__getitem__,
    required=True,
    label_visibility="collapsed",
    **url.choice("view", list(VIEWS)),
)
if view == "builds":
    catalog_builds.show_builds(visit.workspace)
elif (file := catalog_upload.chosen_file(visit.workspace)) and (review := catalog_review.show_review(file)):
    catalog_start.show_start(visit.workspace, file, review.catalog)

"""What a page says while a catalog's first build is under way. It runs again when more is there to show."""

import streamlit as st

from prodsim_core import ProdsimError, Workspace
from prodsim_core.methods.registry import method_label
from prodsim_core.ui.text import for_page, plain
from prodsim_core.ui.visit import Visit
from prodsim_core.workspace.background import job_of


def build_name(workspace: Workspace) -> str:
    try:
        return workspace.current.name
    except ProdsimError:
        return ""


@st.fragment(run_every=0.5)
def follow_build(visit: Visit, shown: str) -> None:
    """`shown` names the build that the page has, if any."""
    workspace = visit.workspace
    if build_name(workspace) != shown:
        st.rerun()
    status = job_of(workspace, "build").status
    if status and status.state == "running":
        ready = (
            f"{method_label(workspace.current.default_method)} is ready, and the others follow. "
            if shown
            else ""
        )
        st.progress(min(status.done, 1.0), plain(f"{ready}{status.stage}…"))
    elif shown:
        st.caption("The other methods appear here when their build ends. If it was stopped, build again.")
    else:
        st.info("There is no catalog here yet.", icon=":material/inventory_2:")
        if visit.may_write("lead"):
            if status and status.state == "failed":
                st.error(plain(f"The build failed. {for_page(status.message)}"), icon=":material/error:")
            st.page_link("pages/catalog.py", label="Upload a catalog", icon=":material/upload:")

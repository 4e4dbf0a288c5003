"""The background build: its progress, a way to cancel it, and how it ended."""

import time
from pathlib import Path
from typing import Any

import streamlit as st

from prodsim_core import Workspace
from prodsim_core.builds.estimate import in_words
from prodsim_core.ui import url
from prodsim_core.ui.shell import as_lead, friendly_errors
from prodsim_core.ui.text import for_page, plain
from prodsim_core.ui.unfinished import build_name
from prodsim_core.ui.visit import writer
from prodsim_core.workspace.background import Work, job_of, start


@friendly_errors()
def start_build(work: Work, file: Path, options: dict[str, Any]) -> None:
    start(writer("lead").workspace, work, file.resolve(), **options)
    url.change({"view": "builds"})


def show_job(workspace: Workspace) -> None:
    # Always one container, so that the widgets below keep their place when a job starts or ends.
    with st.container():
        status = job_of(workspace, "build").status
        if status is None:
            return
        if status.state == "running":
            _follow()
            return
        outcome = "only its first method is in use" if _has_preview(workspace) else "nothing has changed"
        with st.container(horizontal=True, vertical_alignment="center"):
            if status.state == "done":
                st.success(plain(status.message), icon=":material/check_circle:")
                st.page_link("pages/explore.py", label="Explore it", icon=":material/travel_explore:")
            elif status.state == "cancelled":
                st.info(f"The build was cancelled. {outcome.capitalize()}.", icon=":material/cancel:")
            else:
                st.error(
                    f"The build failed, and {outcome}. {plain(for_page(status.message))}",
                    icon=":material/error:",
                )
            st.button("Dismiss", type="tertiary", on_click=as_lead(lambda own: job_of(own, "build").clear()))


@st.fragment(run_every=1)
@friendly_errors()
def _follow() -> None:
    workspace = writer("lead").workspace
    status = job_of(workspace, "build").status
    if status is None or status.state != "running":
        st.rerun()
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(min(max(status.done, 0.0), 1.0), plain(status.stage))
            st.button(
                "Cancel", icon=":material/stop:", on_click=as_lead(lambda own: job_of(own, "build").cancel())
            )
        running = f"Running for {in_words(time.time() - status.born)}. It goes on if you close this tab"
        if _has_preview(workspace):
            st.caption(f"{running}. The first method is ready, and the others follow.")
            st.page_link("pages/explore.py", label="Start exploring", icon=":material/travel_explore:")
        else:
            st.caption(f"{running}, and everyone keeps browsing the previous build meanwhile.")


def _has_preview(workspace: Workspace) -> bool:
    return bool(build_name(workspace) and workspace.current.manifest.untrained)

"""The workspace's catalogs and their builds: switch, go back, delete."""

from datetime import datetime
from typing import Any

import streamlit as st

from prodsim_core import Build, Workspace
from prodsim_core.runtime.names import LONGEST_NAME
from prodsim_core.ui.catalog.review import show_notes
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.shell import as_lead, friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.workspace.background import job_of

_NAME = "catalog-name"


def show_builds(workspace: Workspace) -> None:
    builds = workspace.builds()
    if builds.empty:
        st.info(
            "Nothing is built yet. Each finished build will be listed here.", icon=":material/inventory_2:"
        )
        return
    st.caption("Everyone sees the build in use. Each catalog keeps its own labels, decisions and views.")
    rename = as_lead(lambda own: own.rename(st.session_state[_NAME]))
    for name, its_builds in builds.groupby("catalog", sort=False):
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.subheader(plain(name) or "Unreadable builds", anchor=False, width="content")
                if name and its_builds["current"].any():
                    with st.popover("Rename", icon=":material/edit:", type="tertiary"):
                        st.text_input(
                            "The catalog's name", str(name), LONGEST_NAME, key=_NAME, on_change=rename
                        )
            for build in its_builds.itertuples():
                _row(build)
                if build.current:
                    with friendly_errors():
                        _details(workspace.current)


def _row(build: Any) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key=f"build-{build.build}"):
        facts = f"{build.products:,} products · {build.methods} method{'s' * (build.methods != 1)} · {build.origin}"
        st.markdown(f"**{plain(_when(build.build))}** &ensp; :gray[{plain(facts)}]", width="stretch")
        if not build.whole:
            st.badge("Damaged", icon=":material/error:", color="red")
        if build.current:
            st.badge("In use", icon=":material/check:", color="green")
            return
        st.button(
            "Use",
            key=f"use-{build.build}",
            icon=":material/swap_horiz:",
            on_click=as_lead(lambda workspace: _use(workspace, build.build)),
            disabled=not build.whole,
        )
        with st.popover("Delete", icon=":material/delete:", key=f"ask-{build.build}"):
            st.write("Its trained models go for good. Labels are kept.")
            delete = as_lead(lambda workspace: workspace.delete(build.build))
            st.button("Delete this build", key=f"delete-{build.build}", type="primary", on_click=delete)


def _when(name: str) -> str:
    """A build is named after the moment when it was finished."""
    try:
        return datetime.strptime(name[:15], "%Y%m%d-%H%M%S").strftime("%d %b %Y, %H:%M:%S UTC")
    except ValueError:
        return name


def _details(build: Build) -> None:
    manifest, catalog = build.manifest, build.manifest.catalog
    with st.expander("How this build's file was read"):
        columns = [
            f"{role.capitalize()} from '{header}'" for role, header in catalog.columns.items() if header
        ]
        missing = [f"Left out {method}: {reason}" for method, reason in manifest.left_out.items()]
        show_notes(
            f"{catalog.rows_read:,} rows, of which {catalog.rows_left_out:,} left out.",
            ["; ".join(columns), *catalog.notes, *missing],
        )
        if catalog.rows_left_out:
            download_table(
                lambda: build.rows_file("left_out"), "left-out-rows", label="Download the left-out rows"
            )


def _use(workspace: Workspace, name: str) -> None:
    workspace.use(name)
    job_of(workspace, "build").clear()

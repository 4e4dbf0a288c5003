"""The Catalog page's last step: train a new build, or update the one in use."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from prodsim_core.builds.estimate import estimate_seconds, in_words
from prodsim_core.builds.manifest import Manifest
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.headers import ROLES
from prodsim_core.methods.registry import METHODS, default_methods
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.ui import url
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import writer
from prodsim_core.workspace.background import start_build, start_update
from prodsim_core.workspace.workspace import Workspace

_PRESETS = {"fast": "Fast: made for a CPU", "article": "Article: the published sizes, much slower"}


def show_start(workspace: Workspace, file: Path, catalog: Catalog) -> None:
    st.subheader("3. Build", anchor=False)
    busy = workspace.build_job.running
    # Every role is spelt out, or an update would take the missing ones from the build in use.
    columns = dict.fromkeys(ROLES, "") | catalog.columns
    train, update = st.columns([3, 2]) if workspace.is_built else (st.container(), None)
    with train, st.container(border=True, height="stretch"):
        _training(workspace, file, catalog, columns, busy)
    if update:
        with update, st.container(border=True, height="stretch"), friendly_errors():
            _updating(workspace, file, catalog, columns, busy)
    if busy:
        st.caption("One build runs at a time. Wait for the one above, or cancel it.")


def _training(
    workspace: Workspace, file: Path, catalog: Catalog, columns: dict[str, str], busy: bool
) -> None:
    st.markdown("**Train a new build**")
    products, offered = len(catalog.products), default_methods(0)
    methods = st.multiselect(
        "Methods: the ways of comparing products",
        offered,
        format_func=lambda name: METHODS[name].label,
        help="\n".join(f"- **{METHODS[name].label}.** {METHODS[name].summary}" for name in offered),
        **url.choices("m", offered, default_methods(products)),
    )
    preset = st.radio(
        "Size of the price network, behind Word embedding and Concatenated layer",
        list(_PRESETS),
        format_func=_PRESETS.__getitem__,
        horizontal=True,
        disabled=all(METHODS[name].family != "network" for name in methods),
        **url.choice("preset", list(_PRESETS)),
    )
    seconds = estimate_seconds(products, methods, preset, _earlier_builds(workspace))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Build",
            type="primary",
            icon=":material/play_arrow:",
            disabled=busy or not methods,
            on_click=_build,
            args=(file, columns, methods, preset),
        )
        st.caption(
            f"Takes {in_words(seconds)}. You can close this tab."
            if methods
            else "Choose at least one method."
        )


def _earlier_builds(workspace: Workspace) -> list[Manifest]:
    manifests = []
    for name in workspace.builds()["build"]:
        with suppress(ProdsimError):
            manifests.append(workspace.open_build(name).manifest)
    return manifests


def _updating(
    workspace: Workspace, file: Path, catalog: Catalog, columns: dict[str, str], busy: bool
) -> None:
    build = workspace.current
    listed = int(catalog.products["id"].isin(build.column("id")).sum())
    lacking = len(build) - listed
    st.markdown(f"**Or update {plain(build.manifest.catalog.name)}**")
    st.caption(
        f"Uses the trained models, so it is quick, and labels stay attached. By id, this file has {listed:,} of "
        f"its {len(build):,} products and {len(catalog.products) - listed:,} new ones."
    )
    remove = lacking > 0 and st.checkbox(f"Remove the {lacking:,} that the file lacks", **url.flag("remove"))
    st.button(
        "Update", icon=":material/sync:", disabled=busy, on_click=_update, args=(file, columns, not remove)
    )


@friendly_errors()
def _build(file: Path, columns: dict[str, str], methods: list[str], preset: str) -> None:
    start_build(writer("lead").workspace, file, columns, methods, preset)
    url.change({"view": "builds"})


@friendly_errors()
def _update(file: Path, columns: dict[str, str], keep_missing: bool) -> None:
    start_update(writer("lead").workspace, file, columns, keep_missing)
    url.change({"view": "builds"})

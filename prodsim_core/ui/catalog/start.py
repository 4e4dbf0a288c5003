"""The Catalog page's last step: train a new build, or update the one in use."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import streamlit as st

from prodsim_core import Workspace
from prodsim_core.builds.estimate import estimate_seconds, in_words
from prodsim_core.builds.manifest import Manifest
from prodsim_core.builds.recognition import Recognition
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.methods.registry import METHODS, default_methods
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.ui import url
from prodsim_core.ui.catalog.job import start_build
from prodsim_core.ui.catalog.review import KEEP_SECONDS, confirmed, given_columns
from prodsim_core.ui.catalog.update import show_update
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.workspace.background import job_of

_PICTURES_HELP = "This fetches the linked pictures, and downloads a picture model of 800 MB the first time."
_PRESETS = {"fast": "Fast: made for a CPU", "article": "Article: the published sizes, much slower"}


def show_start(workspace: Workspace, file: Path, catalog: Catalog | None) -> None:
    """Without a `catalog`, the file can only be an update."""
    busy = job_of(workspace, "build").running
    if catalog:
        st.subheader("3. Build or update" if workspace.is_built else "3. Build", anchor=False)
    train, update = st.columns([3, 2]) if workspace.is_built and catalog else (st.container(), st.container())
    if catalog:
        with train, st.container(border=True, height="stretch"), friendly_errors():
            _training(workspace, file, catalog, busy)
    if workspace.is_built:
        with update, st.container(border=True, height="stretch"), friendly_errors():
            show_update(workspace, file, busy)
    if busy:
        st.caption("One build runs at a time. Wait for the one above, or cancel it.")


def _training(workspace: Workspace, file: Path, catalog: Catalog, busy: bool) -> None:
    st.markdown("**Train a new build**")
    builds = tuple(workspace.builds()[["build", "catalog"]].sum(axis="columns"))
    found = _recognised(workspace, catalog, (file, given_columns(), builds))
    naming, products = _naming(found), len(catalog.products)
    if naming["name"] or naming["separate"]:
        found = _recognised(workspace, catalog, (file, given_columns(), builds), **naming)
    kept = [name for name in found.methods if not METHODS[name].reads_pictures]
    offered = list(dict.fromkeys([*default_methods(0), *kept]))
    for_pictures = [name for name, entry in METHODS.items() if entry.reads_pictures]
    for_pictures = for_pictures if (catalog.products["image"] != "").any() else []
    methods = url.choices("m", offered, list(dict.fromkeys([*default_methods(products), *kept])))
    preset = url.choice("preset", list(_PRESETS))
    pictures = url.flag("pictures", default=kept != found.methods)
    if for_pictures:
        st.checkbox("Compare the pictures too", help=_PICTURES_HELP, **pictures)
    with st.expander("Choose the methods yourself"):
        st.multiselect(
            "Methods: the ways of comparing products",
            offered,
            format_func=lambda name: METHODS[name].label,
            help="\n".join(f"- **{METHODS[name].label}.** {METHODS[name].summary}" for name in offered),
            **methods,
        )
        st.text_input(
            "The listings' language", placeholder="Found from the titles", width=320, **url.text("language")
        )
        st.radio(
            "Size of the price network, behind Word embedding and Concatenated layer",
            list(_PRESETS),
            format_func=_PRESETS.__getitem__,
            horizontal=True,
            disabled=all(METHODS[name].family != "network" for name in url.value(methods)),
            **preset,
        )
    options = {
        "columns": given_columns(),
        "methods": [*url.value(methods), *(for_pictures if url.value(pictures) else [])],
        "preset": url.value(preset),
        "confirm": confirmed(doubt := found.doubt(products), "build"),
        **naming,
    }
    seconds = estimate_seconds(products, options["methods"], options["preset"], _earlier_builds(workspace))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Build",
            type="primary",
            icon=":material/play_arrow:",
            disabled=busy or not options["methods"] or bool(doubt and not options["confirm"]),
            on_click=start_build,
            args=("build", file, options),
        )
        st.caption(
            f"Takes {in_words(seconds)}. You can close this tab."
            if options["methods"]
            else "Choose at least one method."
        )


def _earlier_builds(workspace: Workspace) -> list[Manifest]:
    manifests = []
    for name in workspace.builds()["build"]:
        with suppress(ProdsimError):
            manifests.append(workspace.open_build(name).manifest)
    return manifests


def _naming(found: Recognition) -> dict[str, Any]:
    name, separate = url.text("name"), url.flag("separate")
    st.text_input("The catalog's name", placeholder=found.known.name, max_chars=80, width=320, **name)
    if found.note and not url.value(separate):
        st.caption(plain(found.note))
    if not found.is_new:
        st.checkbox("Start a separate catalog instead", **separate)
    return {"name": url.value(name).strip() or None, "separate": url.value(separate)}


@st.cache_resource(max_entries=2, ttl=KEEP_SECONDS, show_spinner=False)
def _recognised(
    _workspace: Workspace, _catalog: Catalog, key: object, name: str | None = None, separate: bool = False
) -> Recognition:
    return _workspace.recognise(_catalog, name, separate)

"""Saving what a page shows as a slide of the tour."""

from typing import TYPE_CHECKING

import streamlit as st

from prodsim_core import Comparison
from prodsim_core.ui import url
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.visit import Visit, writer

if TYPE_CHECKING:
    from prodsim_core.maps.view import MapView


def save_view_button(visit: Visit, page: str, shown: "Comparison | MapView | None" = None) -> None:
    """The slide is a snapshot of `shown`, with a link to the live view."""
    if visit.may_write("lead"):
        st.button("Save for the tour", icon=":material/bookmark_add:", on_click=_save, args=(page, shown))


@friendly_errors()
def _save(page: str, shown: "Comparison | MapView | None") -> None:
    from prodsim_core.tour.scenes import MapScene, Showdown

    workspace = writer("lead").workspace
    build = workspace.current
    if isinstance(shown, Comparison):
        workspace.views.save(page, url.parameters(), Showdown.of(shown, build.manifest.catalog.currency))
    else:
        workspace.views.save(page, url.parameters(), picture=MapScene.of(shown) if shown else None)
    st.toast(
        "Saved. It is now a slide of the tour, and part of the report.", icon=":material/bookmark_added:"
    )

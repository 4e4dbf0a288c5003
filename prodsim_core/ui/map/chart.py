"""The map as a Plotly chart that fetches what its window shows, and reports clicks and lassos."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import streamlit as st
from streamlit.components.v1 import declare_component

from prodsim_core.maps.inspection import Placement
from prodsim_core.maps.view import Look, MapView
from prodsim_core.runtime.resources import ASSETS
from prodsim_core.ui.map.windows import address_of

_KEY, _SERVED = "map-figure", "map-served"


def preload_plotly() -> None:
    """Let the browser fetch the library while the server gets the map ready."""
    _component()(key="map-library", data={"library": _plotly_address()})


def show_chart(
    view: MapView,
    placements: Sequence[Placement],
    on_click: Callable[[str], None],
    on_select: Callable[[np.ndarray], None],
) -> None:
    def clicked() -> None:
        if event := st.session_state[_KEY].get("focus"):
            on_click(str(event["id"]))

    def selected() -> None:
        if event := st.session_state[_KEY].get("select"):
            on_select(view.inside(Look.model_validate(event)))

    served, address = st.session_state.get(_SERVED, (None, ""))
    if not (served and served.shows_the_same_as(view)):
        _, address = st.session_state[_SERVED] = view, address_of(view)
    data = {
        "library": _plotly_address(),
        "address": address,
        "subject": f"{view.maps[0].spec}",
        "titles": [one.title + ("" if one.quality else " · first look (PCA)") for one in view.maps],
        "pins": [
            {"panel": panel, "spot": at.spot, "neighbours": at.neighbours[["x", "y"]].to_numpy().tolist()}
            for panel, at in enumerate(placements)
            if at.spot
        ],
    }
    _component()(key=_KEY, data=data, on_focus_change=clicked, on_select_change=selected)


@cache
def _plotly_address() -> str:
    """Streamlit serves a component's folder: here the one in which the plotly package keeps its script."""
    folder = declare_component("plotly", path=str(files("plotly") / "package_data"))
    return f"component/{folder.name}/plotly.min.js"


@cache
def _component() -> Any:
    return st.components.v2.component(
        "prodsim_map",
        html=(ASSETS / "templates" / "map_chart.html").read_text(encoding="utf-8"),
        css=(ASSETS / "styles" / "map_chart.css").read_text(encoding="utf-8"),
        js=(ASSETS / "scripts" / "map.js").read_text(encoding="utf-8"),
        isolate_styles=False,
    )

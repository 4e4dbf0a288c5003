"""The map as a Plotly chart that takes both clicks and lassos.

`st.plotly_chart` takes one or the other, and would redraw every point to light a selection up.
"""

import json
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

from prodsim_core import Build, MapView, Placement, ProductMap, colour_by, figure_data, has_thumbnails
from prodsim_core.runtime.resources import ASSETS

_KEY = "map-figure"


def preload_plotly() -> None:
    """Let the browser fetch the library while the server gets the figure ready."""
    _component()(key="map-library", data={"address": _plotly_address()})


def show_chart(
    build: Build,
    view: MapView,
    on_click: Callable[[str], None],
    on_select: Callable[[list[str]], None],
) -> None:
    def clicked() -> None:
        if event := st.session_state[_KEY].get("focus"):
            on_click(str(event["id"]))

    def selected() -> None:
        if event := st.session_state[_KEY].get("select"):
            on_select([str(product_id) for product_id in event["ids"]])

    figure = _figure(build, tuple(view.maps), view.colour, view.thumbnails)
    _component()(key=_KEY, data=figure, on_focus_change=clicked, on_select_change=selected)


def show_marks(selected: Sequence[str], placements: Sequence[Placement]) -> None:
    pins = [
        {"panel": panel, "position": at.position, "neighbours": at.neighbours[["x", "y"]].to_numpy().tolist()}
        for panel, at in enumerate(placements)
        if at.position
    ]
    _component()(key="map-marks", data={"selected": list(selected), "pins": pins})


@lru_cache(8)
def _figure(build: Build, maps: tuple[ProductMap, ...], colour: str, thumbnails: bool) -> bytes:
    shades = colour_by(build, maps[0].sample, colour)
    figure = figure_data(maps, shades, build.manifest.catalog.currency, thumbnails, has_thumbnails(maps))
    return json.dumps(figure | {"address": _plotly_address()}, separators=(",", ":")).encode()


@cache
def _plotly_address() -> str:
    """Streamlit serves a component's folder: here the one in which the plotly package keeps its script."""
    folder = declare_component("plotly", path=str(files("plotly") / "package_data"))
    return f"component/{folder.name}/plotly.min.js"


@cache
def _component() -> Any:
    return st.components.v2.component(
        "prodsim_map",
        html="<figure></figure>",
        css=(ASSETS / "styles" / "map_chart.css").read_text(encoding="utf-8"),
        js=(ASSETS / "scripts" / "map.js").read_text(encoding="utf-8"),
        isolate_styles=False,
    )

"""What to map. It lives in the URL."""

from dataclasses import dataclass

import streamlit as st

from prodsim_core import MapSpec, side_by_side
from prodsim_core.maps.colours import colour_choices
from prodsim_core.maps.maps import Maps
from prodsim_core.maps.product_map import PROJECTIONS
from prodsim_core.ui import url
from prodsim_core.ui.choosers import LABELLED, method_labels, select

_ALONE = "none"
_PROJECTION_HELP = (
    "Two ways to flatten the vectors into a picture. t-SNE keeps more of each product's neighbours; "
    "UMAP draws tighter clusters. In both, the gaps between clusters mean little."
)


@dataclass(frozen=True)
class MapChoice:
    specs: list[MapSpec]
    colour: str


def choose_map(maps: Maps) -> MapChoice:
    """Call it inside a horizontal container."""
    built = maps.build.methods
    method = select("Method", "m", method_labels(built), 180, maps.pairs[0][0], **LABELLED)
    others = {_ALONE: "Nothing"} | method_labels(name for name in built if name != method)
    partner = next((pair[-1] for pair in maps.pairs if pair[0] == method != pair[-1]), _ALONE)
    second = select("Beside", "beside", others, 180, partner, **LABELLED)
    projection = select("Projection", "projection", PROJECTIONS, 115, help=_PROJECTION_HELP, **LABELLED)
    colour = "category"
    if colours := colour_choices(maps.build):
        colour = select("Colour", "colour", colours, 160, **LABELLED)
    methods = [method] if second == _ALONE else [method, second]
    return MapChoice(side_by_side(methods, projection, _choose_categories(maps)), colour)


def _choose_categories(maps: Maps) -> list[str]:
    branches = maps.build.facets.branches
    if not branches:
        return []
    binding = url.choices("category", branches, maps.default_categories)
    count = len(st.session_state[binding["key"]])
    label = {0: "Whole catalog", 1: "1 category"}.get(count, f"{count} categories")
    with st.popover(label, icon=":material/category:", key="map-categories"):
        chosen: list[str] = st.multiselect(
            "Categories", list(branches), placeholder="The whole catalog", width=520, **binding
        )
        with st.container(horizontal=True):
            st.button("Show the whole catalog", on_click=url.change, args=({"category": ""},))
            if maps.default_categories:
                st.button("Show five large ones", on_click=url.change, args=({"category": None},))
    return chosen

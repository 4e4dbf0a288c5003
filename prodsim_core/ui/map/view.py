"""The maps, the panel beside them, and what is under them."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import streamlit as st

from prodsim_core import MapSpec
from prodsim_core.maps.inspection import Placement, place_on_map, summarise_selection
from prodsim_core.maps.maps import Maps
from prodsim_core.maps.product_map import ProductMap
from prodsim_core.maps.view import MapView, has_thumbnails
from prodsim_core.runtime.errors import CannotRepresent
from prodsim_core.search.lookup import find_rows
from prodsim_core.search.query import Query
from prodsim_core.ui import query_box, url
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.html import show_html
from prodsim_core.ui.job_progress import follow
from prodsim_core.ui.map import chart
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import served_workspace

_SELECTED = "map-selected"
_MOST_LISTED = 1_000
_MOST_WITH_VECTORS = 100_000
"""A download is held in the server's memory."""


def search_box() -> None:
    st.text_input(
        "Find on the map",
        placeholder="Any title, or an id",
        icon=":material/search:",
        live="300ms",
        max_chars=500,
        autocomplete="off",
        **url.text("q", clears=["id"]),
    )


def drawable(maps: Maps, specs: Sequence[MapSpec]) -> list[ProductMap]:
    """Each map, or its PCA view until it is ready; a message for one with nothing to draw."""
    shown = []
    for spec in specs:
        try:
            shown.append(maps.cached(spec) or maps.preview(spec))
        except CannotRepresent as reason:
            st.info(plain(reason), icon=":material/info:")
    return shown


def show_maps(maps: Maps, shown: Sequence[ProductMap], colour: str) -> MapView:
    first, query = shown[0], None
    thumbnails = has_thumbnails(first) and st.toggle("Show pictures", **url.flag("thumbnails"))
    pictures, panel = st.columns([3.2, 1])
    with panel, friendly_errors():
        query = query_box.read_query(served_workspace())
    placements = [place_on_map(one, query, 10 if len(shown) == 1 else 7) for one in shown] if query else []
    selected_on, rows = st.session_state.get(_SELECTED, (None, None))
    is_selected = not query and selected_on == (first.build.name, first.spec.categories)
    view = MapView(shown, colour, thumbnails, rows if is_selected else None)
    with pictures.container(gap="xsmall"):
        chart.show_chart(view, placements, query_box.walk_to, partial(_select, first))
        for column, one in zip(st.columns(len(shown)), shown, strict=True):
            with column:
                _show_caption(maps, one)
    with panel:
        _show_panel(view, query, placements)
    if is_selected:
        with panel:
            download_table(
                lambda: first.build.short_rows(rows).drop(columns="row"),
                "selection",
                label="Download the selection",
            )
        _show_selection(first, rows)
    return view


def show_exports(maps: Maps, shown: Sequence[ProductMap]) -> None:
    for one in shown:
        if len(one) <= _MOST_WITH_VECTORS:
            table, what = partial(maps.with_vectors, one), "vectors and coordinates"
        else:
            table, what = partial(getattr, one, "table"), "coordinates"
        download_table(table, f"map-{one.spec.method}", "parquet", f"{one.title}: {what}")


def _show_caption(maps: Maps, shown: ProductMap) -> None:
    if shown.quality is None:
        follow(maps.job(shown.spec), lambda: maps.start(shown.spec))
    show_html("map_caption", f"map-caption-{shown.spec.method}", map=shown)


def _select(shown: ProductMap, rows: np.ndarray) -> None:
    st.session_state[_SELECTED] = (
        ((shown.build.name, shown.spec.categories), rows) if len(rows) else (None, None)
    )
    if query_box.query_parameters():
        url.change(dict.fromkeys(query_box.query_parameters()))


def _show_panel(view: MapView, query: Query | None, placements: Sequence[Placement]) -> None:
    build, first = view.build, view.maps[0]
    found = (
        find_rows(build, query.title, 200) if query and query.title and not query.listed else first.rows[:0]
    )

    def acted(action: str, value: str) -> None:
        if action == "walk":
            query_box.walk_to(value)
        elif action == "widen":
            url.change({"category": [*first.spec.categories, value] if value else ""})
        elif action == "explore" and value in build.methods:
            st.switch_page("pages/explore.py", query_params=query_box.query_parameters() | {"m": value})
        elif action in ("new", "clear"):
            _select(first, np.sort(first.new_rows) if action == "new" else first.rows[:0])

    show_html(
        "map_panel",
        "map-panel",
        acted,
        product=query and query.product.to_dict(),
        listed=query and query.listed,
        matches=build.short_rows(first.rows[first.places_of(found)[:3]]).to_dict("records")
        if len(found)
        else [],
        placements=list(zip(view.maps, placements, strict=False)),
        summary=None if view.selected is None else summarise_selection(first, view.selected),
        new=len(first.new_rows),
        currency=build.manifest.catalog.currency,
    )


def _show_selection(shown: ProductMap, rows: np.ndarray) -> None:
    products = shown.build.short_rows(rows[:_MOST_LISTED]).drop(columns="row")
    filled = [name for name, column in products.items() if (column.notna() & (column != "")).any()]
    st.dataframe(products[filled], hide_index=True, height=min(420, 38 + 35 * len(products)))
    if len(rows) > _MOST_LISTED:
        st.caption(f"These are the first {_MOST_LISTED:,}. The download has all {len(rows):,}.")

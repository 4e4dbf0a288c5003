"""The maps, the panel beside them, and what is under them."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from prodsim_core import (
    Maps,
    MapSpec,
    MapView,
    ProductMap,
    SelectionSummary,
    has_thumbnails,
    place_on_map,
    summarise_selection,
)
from prodsim_core.runtime.errors import CannotRepresent
from prodsim_core.ui import query_box, url
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.html import show_html
from prodsim_core.ui.job_progress import follow
from prodsim_core.ui.map import chart
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import served_workspace

_SELECTED = "map-selected"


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
    view = MapView(
        shown, colour, has_thumbnails(shown) and st.toggle("Show pictures", **url.flag("thumbnails"))
    )
    pictures, panel = st.columns([3.2, 1])
    with pictures.container(gap="xsmall"):
        chart.show_chart(maps.build, view, query_box.walk_to, _select)
        for column, one in zip(st.columns(len(shown)), shown, strict=True):
            with column:
                _show_caption(maps, one)
    summary = None
    with panel, friendly_errors():
        summary = _show_panel(maps, shown)
        if summary:
            download_table(summary.products, "selection", label="Download the selection")
    if summary:
        _show_selection(summary)
    return view


def show_exports(maps: Maps, shown: Sequence[ProductMap]) -> None:
    for one in shown:
        download_table(
            partial(maps.with_vectors, one),
            f"map-{one.spec.method}",
            "parquet",
            f"{one.title}: vectors and coordinates",
        )


def _show_caption(maps: Maps, shown: ProductMap) -> None:
    if shown.quality is None:
        follow(maps.job(shown.spec), lambda: maps.start(shown.spec))
    show_html("map_caption", f"map-caption-{shown.spec.method}", map=shown)


def _select(ids: list[str]) -> None:
    st.session_state[_SELECTED] = ids
    if query_box.query_parameters():
        url.change(dict.fromkeys(query_box.query_parameters()))


def _show_panel(maps: Maps, shown: Sequence[ProductMap]) -> SelectionSummary | None:
    build, sample = maps.build, shown[0].sample
    query = query_box.read_query(served_workspace())
    placements = (
        [place_on_map(build, one, query, 10 if len(shown) == 1 else 7) for one in shown] if query else []
    )
    summary = None if query else summarise_selection(sample, st.session_state.get(_SELECTED, []))
    summary = summary if summary and len(summary.products) else None
    matches = build.find(query.title, 200).tolist() if query and query.title and not query.listed else []
    chart.show_marks(summary.products["id"].tolist() if summary else [], placements)

    def acted(action: str, value: str) -> None:
        if action == "walk":
            query_box.walk_to(value)
        elif action == "widen":
            url.change({"category": [*sample.categories, value] if value else ""})
        elif action == "explore" and value in build.methods:
            st.switch_page("pages/explore.py", query_params=query_box.query_parameters() | {"m": value})
        elif action == "clear":
            _select([])

    show_html(
        "map_panel",
        "map-panel",
        acted,
        product=query and query.product.to_dict(),
        listed=query and query.listed,
        matches=sample.products[sample.products["row"].isin(matches)].head(3).to_dict("records"),
        placements=list(zip(shown, placements, strict=False)),
        summary=summary,
        currency=maps.currency,
    )
    return summary


def _show_selection(summary: SelectionSummary) -> None:
    products = summary.products
    filled = [name for name, column in products.items() if (column.notna() & (column != "")).any()]
    st.dataframe(products[filled], hide_index=True, height=min(420, 38 + 35 * len(products)))

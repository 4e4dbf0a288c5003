"""The Match page's parts: taking a list or a file, and showing its matches."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import streamlit as st

from prodsim_core.builds.build import Build
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.columns import ColumnChoiceNeeded
from prodsim_core.catalog.summary import counts
from prodsim_core.catalog.tables import SUFFIXES
from prodsim_core.catalog.uploads import safe_file_name
from prodsim_core.querying.outside import read_outside
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.ui import url
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.text import plain
from prodsim_core.workspace.workspace import Workspace

T = TypeVar("T")
MOST_PRODUCTS = 50_000
_LONGEST_IN_URL = 1_500
_ROWS_SHOWN = 1_000
_LIST = "match-list"
_HEADINGS = {
    "query_title": "Your product",
    "query_price": "Its price",
    "estimate": "Estimate",
    "rank": "#",
    "title": "Match",
    "score": "Score",
    "price": "Match's price",
    "price_gap_percent": "Gap",
    "brand": "Brand",
    "category": "Category",
}


def _remembered(name: str, key: object, compute: Callable[[], T]) -> T:
    """The visitor's latest result only, so that a redraw does not repeat the work."""
    if st.session_state.get(name, (None,))[0] != key:
        st.session_state[name] = key, compute()
    result: T = st.session_state[name][1]
    return result


def pasted_list(build: Build) -> str | None:
    def keep_in_url() -> None:
        text = st.session_state[_LIST]
        url.change({"list": text if 0 < len(text.encode()) <= _LONGEST_IN_URL else None})

    def use_example() -> None:
        listings = build.take(sorted({0, len(build) // 3, len(build) // 2}))
        st.session_state[_LIST] = "\n".join([listings["id"].iloc[0], *listings["title"].iloc[1:]])
        keep_in_url()

    if "list" in st.query_params:
        st.session_state[_LIST] = st.query_params["list"]
    with st.form("match-form", border=False):
        text = st.text_area("One product a line: an id from the catalog, or any title", key=_LIST, height=130)
        with st.container(horizontal=True):
            st.form_submit_button(
                "Find matches", type="primary", icon=":material/join_inner:", on_click=keep_in_url
            )
            st.form_submit_button("Try an example", type="tertiary", on_click=use_example)
    return text if text.strip() else None


def uploaded_catalog(build: Build) -> Catalog | None:
    upload = st.file_uploader(
        "A supplier's or a competitor's catalog. Only a title is needed.", SUFFIXES, max_upload_size=200
    )
    if upload is None:
        return None
    title_header = st.session_state.get(f"title-of-{upload.file_id}")

    def read() -> Catalog:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / safe_file_name(upload.name)
            path.write_bytes(upload.getvalue())
            return read_outside(build, path, {"title": title_header} if title_header else None)

    try:
        catalog = _remembered("match-file", (build.name, upload.file_id, title_header), read)
    except ColumnChoiceNeeded as choice:
        if choice.role != "title":
            raise

        def chosen() -> None:
            st.session_state[f"title-of-{upload.file_id}"] = st.session_state["match-title"]

        st.selectbox(
            "Which column holds the title?", choice.candidates, None, key="match-title", on_change=chosen
        )
        st.stop()
    st.caption(plain(" ".join([counts(catalog), *catalog.notes])))
    return catalog


def show_matches(workspace: Workspace, wanted: Catalog | str, method: str, k: int) -> None:
    size = wanted.strip().count("\n") + 1 if isinstance(wanted, str) else len(wanted.products)
    if size > MOST_PRODUCTS:
        raise ProdsimError(
            f"This page takes {MOST_PRODUCTS:,} products at a time. For {size:,}, run: prodsim match"
        )

    bar = st.empty()

    def progress(stage: str, done: float) -> None:
        bar.progress(done, stage)

    source = wanted if isinstance(wanted, str) else st.session_state["match-file"][0]
    products = wanted.splitlines() if isinstance(wanted, str) else wanted
    key = (workspace.current.name, source, method, k)
    matches = _remembered(
        "match-result", key, lambda: workspace.match(products, method, k, progress=progress)
    )
    bar.empty()
    table = matches.table
    for note in matches.notes:
        st.info(plain(note), icon=":material/sell:")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**Matches for {matches.products - matches.unmatched:,} of {matches.products:,}**",
            width="stretch",
        )
        download_table(table, "matches", "csv", "Download CSV")
        download_table(table, "matches", "xlsx", "Download Excel")
    shown = [name for name in _HEADINGS if name in table and table[name].replace("", None).notna().any()]
    formats = {
        "score": st.column_config.NumberColumn("Score", format="%.2f"),
        "price_gap_percent": st.column_config.NumberColumn("Gap", format="%+.0f%%"),
    }
    st.dataframe(
        table[shown].head(_ROWS_SHOWN).fillna({"title": table["note"]}),
        hide_index=True,
        column_config=_HEADINGS | formats,
        placeholder="",
    )
    legend = {
        "Gap is how far your product's price is above its match's.": "price_gap" in table,
        "Estimate is what such a product costs in this catalog; the download adds its range.": "estimate"
        in table,
        f"The download has all {len(table):,} rows.": len(table) > _ROWS_SHOWN,
    }
    st.caption(" ".join(line for line, applies in legend.items() if applies))

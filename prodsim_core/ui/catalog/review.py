"""The Catalog page's second step: check the columns and the data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.columns import DECIMAL, Choice, ColumnChoiceNeeded, choose_columns
from prodsim_core.catalog.formats.table import Table
from prodsim_core.catalog.headers import ROLES
from prodsim_core.catalog.health import Finding, check_health
from prodsim_core.catalog.layouts import layout_of
from prodsim_core.catalog.reader import catalog_from, catalog_name, load_rows
from prodsim_core.catalog.summary import counts
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.ui import url
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.text import plain

_PREVIEW_ROWS = 100
_KEEP_SECONDS = 900
_JOINABLE = {
    "title": "Several columns are joined into one title.",
    "category": "One column with a path, or one column for each level, the top level first.",
}
_SHOWN = ["id", "title", "brand", "category", "price", "description"]
_DECIMAL_MARKS = {".": "A point: 1.250 is one and a quarter", ",": "A comma: 1.250 is over a thousand"}


@dataclass(frozen=True)
class Review:
    catalog: Catalog
    findings: list[Finding]


def show_review(file: Path) -> Review | None:
    """None until the file and the choices make a catalog."""
    table = _rows(file)
    given = {role: st.query_params[role] for role in (*ROLES, DECIMAL) if role in st.query_params}
    st.subheader("1. Check the columns", anchor=False)
    try:
        _column_choices(table, choose_columns(table.cells, layout_of(table.cells.columns), given))
        review = _review(file, given)
    except ProdsimError as problem:
        _ask(problem)
        _preview(table.cells)
        return None
    products, as_saved = st.tabs(["As products", "As in the file"])
    with products:
        _preview(review.catalog.products[_SHOWN])
    with as_saved:
        _preview(table.cells)
    st.subheader("2. Check the data", anchor=False)
    notes, health = st.columns(2, gap="large")
    with notes:
        show_notes(counts(review.catalog), review.catalog.notes)
        if len(review.catalog.left_out):
            download_table(review.catalog.left_out, "left-out-rows", label="Download the left-out rows")
    with health:
        _health(review)
    return review


def show_notes(headline: str, notes: list[str]) -> None:
    st.markdown("\n".join([f"**{plain(headline)}**\n", *(f"- {plain(note)}" for note in notes)]))


@st.cache_resource(max_entries=1, ttl=_KEEP_SECONDS, show_spinner="Reading the file")
def _rows(file: Path) -> Table:
    return load_rows(file)


@st.cache_resource(max_entries=2, ttl=_KEEP_SECONDS, show_spinner="Cleaning the products")
def _review(file: Path, given: dict[str, str]) -> Review:
    catalog = catalog_from(_rows(file), catalog_name(file.name), given)
    return Review(catalog, check_health(catalog.products))


def _column_choices(table: Table, chosen: dict[str, Choice]) -> None:
    headers = list(table.cells.columns)
    places = [*st.columns(2), *st.columns(len(ROLES) - len(_JOINABLE))]
    for place, role in zip(places, sorted(ROLES, key=lambda role: role not in _JOINABLE), strict=True):
        key, choice = f"column-{role}", chosen[role]
        shared: dict[str, Any] = {
            "key": key,
            "on_change": _store_choice,
            "args": (role, key),
            "placeholder": "None",
        }
        if role in _JOINABLE:
            st.session_state[key] = list(choice.headers)
            place.multiselect(role.capitalize(), headers, help=_JOINABLE[role], select_all=False, **shared)
        else:
            st.session_state[key] = str(choice) or None
            options = dict.fromkeys(filter(None, [str(choice), *headers]))
            place.selectbox(
                role.capitalize(),
                list(options),
                index=None,
                format_func=lambda text: text.replace(" | ", ", else "),
                **shared,
            )


def _store_choice(role: str, key: str) -> None:
    picked = st.session_state[key]
    url.change({role: str(Choice(tuple(picked), joined=True)) if isinstance(picked, list) else picked or ""})


def _ask(problem: ProdsimError) -> None:
    st.warning(plain(getattr(problem, "cause", problem)), icon=":material/help:")
    if isinstance(problem, ColumnChoiceNeeded):
        role, key = problem.role, f"choose-{problem.role}"
        st.selectbox(
            "Which is the decimal mark?" if role == DECIMAL else f"Which column holds the {role}?",
            problem.candidates,
            index=None,
            format_func=lambda option: _DECIMAL_MARKS[option] if role == DECIMAL else option,
            key=key,
            on_change=_store_choice,
            args=(role, key),
            width=420,
        )


def _preview(rows: pd.DataFrame) -> None:
    st.dataframe(
        rows.head(_PREVIEW_ROWS), hide_index=True, height=min(248, 38 + 35 * len(rows)), placeholder=""
    )


def _health(review: Review) -> None:
    products = review.catalog.products
    if not review.findings:
        st.success("No missing values, repeated titles or absurd prices.", icon=":material/check_circle:")
    absent = [finding for finding in review.findings if len(finding.rows) == len(products)]
    if absent:
        st.caption(f"In every product: {', '.join(finding.problem.lower() for finding in absent)}.")
    for finding in review.findings:
        if (count := len(finding.rows)) < len(products):
            with st.expander(f"**{finding.problem}**: {count:,} of {len(products):,}"):
                st.caption(finding.meaning)
                _preview(products[["title", "price", "category", "id"]].take(finding.rows[:_PREVIEW_ROWS]))

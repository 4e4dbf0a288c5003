"""The Catalog page's second step: check the columns and the data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.cells.prices import RatesNeeded
from prodsim_core.catalog.columns.choice import Choice, ColumnChoiceNeeded
from prodsim_core.catalog.columns.headers import COLUMN_ROLES
from prodsim_core.catalog.columns.roles import COLUMN_OPTIONS, DECIMAL, ENCODING, RATES
from prodsim_core.catalog.formats.source import ENCODINGS
from prodsim_core.catalog.health import Problem, check_health
from prodsim_core.catalog.reader import CatalogFile
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.ui import url
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.text import for_page, plain

_PREVIEW_ROWS = 100
KEEP_SECONDS = 900
_JOINABLE = {
    "title": "Several columns are joined into one title.",
    "category": "One column with a path, or one column for each level, the top level first.",
}
_SHOWN = ["id", "title", "brand", "category", "price", "description"]
_DECIMAL_MARKS = {".": "A point: 1.250 is one and a quarter", ",": "A comma: 1.250 is over a thousand"}
_QUESTIONS = {
    DECIMAL: "Which is the decimal mark?",
    "dates": "Which comes first in a date?",
    "table": "Which file holds the products?",
}


@dataclass(frozen=True)
class CheckedCatalog:
    catalog: Catalog
    problems: list[Problem]


def given_columns() -> dict[str, str]:
    """The choices that the user made on this page."""
    return {role: st.query_params[role] for role in COLUMN_OPTIONS if role in st.query_params}


def show_review(file: Path, can_update: Callable[[], bool]) -> Catalog | None:
    """None until the file and the choices make a whole catalog, which an update need not be."""
    table, given = loaded(file), given_columns()
    st.subheader("1. Check the columns", anchor=False)
    _reading_options()
    try:
        _column_choices(table, table.choices(given))
        review = _review(file, given)
    except ProdsimError as problem:
        if is_update := can_update():
            st.caption("This file cannot be built on its own, but it can update the catalog in use.")
        with st.expander("To build it on its own") if is_update else st.container():
            ask(problem, "build")
        _preview(table.cells)
        return None
    products, as_saved = st.tabs(["As products", "As in the file"])
    with products:
        _preview(review.catalog.products[_SHOWN])
        _show_variants(review.catalog)
    with as_saved:
        _preview(table.cells)
    st.subheader("2. Check the data", anchor=False)
    notes, health = st.columns(2, gap="large")
    with notes:
        show_notes(review.catalog.counts, review.catalog.notes)
        if len(review.catalog.left_out):
            download_table(review.catalog.left_out, "left-out-rows", label="Download the left-out rows")
    with health:
        _health(review)
    return review.catalog


def show_notes(headline: str, notes: list[str]) -> None:
    st.markdown("\n".join([f"**{plain(headline)}**\n", *(f"- {plain(for_page(note))}" for note in notes)]))


def loaded(file: Path) -> CatalogFile:
    encoding, member = (st.query_params.get(name, "") for name in (ENCODING, "table"))
    try:
        return _loaded(file, encoding, member)
    except ColumnChoiceNeeded as problem:
        ask(problem, "read")
        st.stop()
    except ProdsimError as problem:
        if not encoding:
            raise
        st.toast(plain(problem))
        url.change({ENCODING: None})
        return _loaded(file, "", member)


@st.cache_resource(max_entries=1, ttl=KEEP_SECONDS, show_spinner="Reading the file")
def _loaded(file: Path, encoding: str, member: str) -> CatalogFile:
    return CatalogFile(file, {ENCODING: encoding, "table": member})


def _reading_options() -> None:
    options = {
        ENCODING: ("The file's text encoding", ENCODINGS),
        DECIMAL: ("Decimal mark", tuple(_DECIMAL_MARKS)),
    }
    with st.popover("Letters or prices look wrong?", type="tertiary", key="encoding-menu"):
        for name, (label, choices) in options.items():
            chosen, key = st.query_params.get(name), f"column-{name}"
            st.session_state[key] = chosen if chosen in choices else None
            st.selectbox(
                label,
                choices,
                index=None,
                format_func=lambda option: _DECIMAL_MARKS.get(option, option),
                placeholder="Detect it",
                key=key,
                on_change=_store_choice,
                args=(name, key),
            )


def confirmed(doubt: str, key: str) -> bool:
    """The second yes. It is never in the URL, and counts only for the doubt that was shown."""
    if not doubt:
        return False
    st.warning(plain(doubt), icon=":material/warning:")
    return st.checkbox("Yes, do it anyway", key=f"confirm-{key}-{doubt}")


@st.cache_resource(max_entries=2, ttl=KEEP_SECONDS, show_spinner="Cleaning the products")
def _review(file: Path, given: dict[str, str]) -> CheckedCatalog:
    catalog = loaded(file).read(given)
    return CheckedCatalog(catalog, check_health(catalog.products))


def _column_choices(table: CatalogFile, chosen: dict[str, Choice]) -> None:
    headers = list(table.cells.columns)
    places = [*st.columns(2), *st.columns(len(COLUMN_ROLES) - len(_JOINABLE))]
    for place, role in zip(places, sorted(COLUMN_ROLES, key=lambda role: role not in _JOINABLE), strict=True):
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


def ask(problem: ProdsimError, purpose: str) -> None:
    st.warning(plain(problem), icon=":material/help:")
    if isinstance(problem, RatesNeeded) or RATES in st.query_params:
        st.text_input(
            "What is one of each other currency worth in yours?",
            st.query_params.get(RATES, ""),
            placeholder=getattr(problem, "example", ""),
            key=f"rates-{purpose}",
            on_change=_store_choice,
            args=(RATES, f"rates-{purpose}"),
            width=420,
        )
    if isinstance(problem, ColumnChoiceNeeded):
        role, key = problem.role, f"choose-{purpose}-{problem.role}"
        st.selectbox(
            _QUESTIONS.get(role, f"Which column holds the {role}?"),
            problem.candidates,
            index=None,
            format_func=lambda option: _DECIMAL_MARKS.get(option, option or "None"),
            key=key,
            on_change=_store_choice,
            args=(role, key),
            width=420,
        )


def _preview(rows: pd.DataFrame) -> None:
    st.dataframe(
        rows.head(_PREVIEW_ROWS), hide_index=True, height=min(248, 38 + 35 * len(rows)), placeholder=""
    )


def _show_variants(catalog: Catalog) -> None:
    if len(variants := replace(catalog, products=catalog.products.head(_PREVIEW_ROWS)).variants):
        with st.expander("Their variants"):
            _preview(variants)


def _health(review: CheckedCatalog) -> None:
    products = review.catalog.products
    if not review.problems:
        st.success("No missing values, repeated titles or absurd prices.", icon=":material/check_circle:")
    absent = [problem for problem in review.problems if len(problem.rows) == len(products)]
    if absent:
        st.caption(f"In every product: {', '.join(problem.name.lower() for problem in absent)}.")
    for problem in review.problems:
        if (count := len(problem.rows)) < len(products):
            with st.expander(f"**{problem.name}**: {count:,} of {len(products):,}"):
                st.caption(problem.meaning)
                _preview(products[["title", "price", "category", "id"]].take(problem.rows[:_PREVIEW_ROWS]))

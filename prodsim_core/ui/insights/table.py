"""What the Insights lists share: waiting for the answer, sorting, paging, and opening a row in Compare."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from prodsim_core.insights.insights import Insights
from prodsim_core.ui import url
from prodsim_core.ui.choosers import segments
from prodsim_core.ui.job_progress import follow
from prodsim_core.ui.text import plain

_ROWS_A_PAGE = 20
_LISTS = {
    "duplicates": "Duplicates",
    "categories": "Wrong categories",
    "prices": "Odd prices",
    "contradictions": "Contradictions",
    "disagreement": "Disagreements",
}


@dataclass(frozen=True)
class Page:
    listed: pd.DataFrame
    """The rows of all pages, sorted."""
    start: int
    sort: str
    """A column's name, after "-" when descending."""

    @property
    def rows(self) -> pd.DataFrame:
        return self.listed.iloc[self.start : self.start + _ROWS_A_PAGE]

    @property
    def total(self) -> int:
        return len(self.listed)


def answered(insights: Insights, inquiry: tuple[str, ...]) -> bool:
    """Until it is, show why not or how far the work has come."""
    if insights.ready(inquiry):
        return True
    if obstacle := insights.obstacle(inquiry):
        st.info(plain(obstacle), icon=":material/info:")
    else:
        follow(insights.job(inquiry), lambda: insights.start(inquiry))
        st.caption("This is worked out once for each build. You can leave the page meanwhile.")
    return False


def choose_list() -> str:
    # Another list has other columns and another length.
    return str(segments("List", "list", _LISTS, clears=lambda _: list(st.query_params)))


def page_of(rows: pd.DataFrame, sortable: Collection[str], given_order: str) -> Page:
    """The rows that the URL asks for. They come sorted by `given_order`."""
    sort = st.query_params.get("sort", "")
    if sort.removeprefix("-") not in sortable:
        sort = given_order
    if sort != given_order:
        rows = rows.sort_values(sort.removeprefix("-"), ascending=not sort.startswith("-"), kind="stable")
    asked = st.query_params.get("from", "")[:9]
    start = min(int(asked) if asked.isdecimal() else 0, max(len(rows) - 1, 0)) // _ROWS_A_PAGE * _ROWS_A_PAGE
    return Page(rows, start, sort)


def navigate(page: Page, action: str, value: str, methods: Sequence[str] = ()) -> None:
    if action == "sort":
        url.change({"sort": value, "from": None})
    elif action in ("next", "previous"):
        url.change({"from": page.start + (_ROWS_A_PAGE if action == "next" else -_ROWS_A_PAGE) or None})
    elif action == "compare":
        st.switch_page("pages/compare.py", query_params={"id": value, "m": list(methods)})

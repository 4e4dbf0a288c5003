"""Duplicates, wrong categories and odd prices, to accept or dismiss."""

from dataclasses import dataclass, field
from typing import cast

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from prodsim_core import Decision, FindingKind, Findings, Insights
from prodsim_core.ui import url
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.html import show_html
from prodsim_core.ui.insights.table import answered, navigate, page_of
from prodsim_core.ui.review import show_review
from prodsim_core.ui.visit import Visit, writer

_VIEWS = ("open", "accepted", "dismissed", "all")
_SORTABLE = ("title", "field", "category", "suggested", "price", "estimate", "listings", "why", "score")
_KEPT = "insights-kept"
_OPENED = "insights-opened"
_LISTINGS_SHOWN, _LISTINGS_WHEN_OPEN = 4, 200


@dataclass
class _Opened:
    """The group of duplicates that is being looked into."""

    finding: str = ""
    survivor: str | None = None
    ticked: set[str] = field(default_factory=set)


def show_findings(visit: Visit, insights: Insights, kind: str, bar: DeltaGenerator) -> None:
    if not answered(insights, (kind,)):
        return
    views = (*_VIEWS, "review") if kind == "duplicates" else _VIEWS
    with bar:
        view = st.selectbox(
            "Show",
            views,
            format_func=lambda name: "Pairs to review" if name == "review" else name.capitalize(),
            label_visibility="collapsed",
            width=160,
            **url.choice("show", views),
        )
    if view == "review":
        currency = insights.build.manifest.catalog.currency
        queue, sides = insights.doubtful_pairs().index.tolist(), ("One listing", "Another")
        show_review(
            visit, insights.build.name, queue, insights.pair, insights.answer, sides, (currency, currency)
        )
        return
    # What was on screen at a decision stays in its place, so that it can be undone and no row slides away.
    kept = st.session_state.setdefault(_KEPT, {}).setdefault(view, set())
    findings = insights.findings(cast(FindingKind, kind), keep=kept)
    heads = findings.heads
    listed = heads if view == "all" else heads[(heads["decision"] == view) | heads["finding"].isin(kept)]
    page = page_of(listed, [column for column in _SORTABLE if column in heads], "-score")
    with bar:
        download_table(lambda: _rows_of(findings, page.listed, view), kind, label="This list")
        if len(findings.overlaps):
            download_table(findings.overlaps, "overlapping-categories", label="Overlaps")

    opened = st.session_state.setdefault(_OPENED, _Opened())

    def acted(action: str, value: str) -> None:
        if action in _VIEWS:
            kept.update(page.rows["finding"])
            survivor = opened.survivor if value == opened.finding else None
            insights.decide(findings, value, cast(Decision, action), writer("labeler").person or "", survivor)
        elif action == "split":
            insights.split(findings, value, opened.ticked, writer("labeler").person or "")
            st.session_state[_OPENED] = _Opened()
        elif action == "group":
            st.session_state[_OPENED] = _Opened("" if value == opened.finding else value)
        elif action == "show":
            url.change({"show": value})
        elif action == "survivor":
            opened.survivor = value
        elif action == "tick":
            opened.ticked ^= {value}
        else:
            navigate(page, action, value)

    show_html(
        "insight_list",
        "insight-list",
        acted,
        kind=kind,
        page=page,
        members=_members(insights, findings, page.rows, opened.finding),
        opened=opened,
        to_review=len(insights.doubtful_pairs()) if kind == "duplicates" else 0,
        counts=heads["decision"].value_counts().to_dict(),
        view=view,
        notes=findings.notes,
        overlaps=findings.overlaps,
        may_decide=visit.may_write("labeler"),
        currency=insights.build.manifest.catalog.currency,
    )


def show_corrections(insights: Insights) -> None:
    corrections = insights.corrections()
    if len(corrections):
        download_table(corrections, "corrections", label=f"Corrections ({len(corrections):,})")


def _rows_of(findings: Findings, heads: pd.DataFrame, view: str) -> pd.DataFrame:
    """Every product of the findings that the filter lets through, in the order on screen."""
    shown = heads if view == "all" else heads[heads["decision"] == view]
    return (
        shown[["finding"]]
        .merge(findings.table, on="finding")
        .drop(columns=["row", "finding", "pattern"], errors="ignore")
    )


def _members(
    insights: Insights, findings: Findings, heads: pd.DataFrame, opened: str
) -> dict[str, list[dict]]:
    """Finding -> its first products, with their pictures. The one that is kept comes first."""
    rows = findings.table[findings.table["finding"].isin(heads["finding"])]
    rows = rows.sort_values("survivor", ascending=False, kind="stable") if "survivor" in rows else rows
    most = (rows["finding"] == opened).map({True: _LISTINGS_WHEN_OPEN, False: _LISTINGS_SHOWN})
    rows = rows[rows.groupby("finding").cumcount() < most]
    members: dict[str, list[dict]] = {}
    for finding, product in zip(
        rows["finding"], insights.build.take(rows["row"]).to_dict("records"), strict=True
    ):
        members.setdefault(finding, []).append(product)
    return members

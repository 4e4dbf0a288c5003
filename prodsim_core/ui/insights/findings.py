"""Duplicates, wrong categories and odd prices, to accept or dismiss."""

from typing import cast

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from prodsim_core.insights.findings import Findings, Kind
from prodsim_core.insights.insights import Insights
from prodsim_core.labels.decisions import Decision
from prodsim_core.ui import url
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.html import show_html
from prodsim_core.ui.insights.table import answered, navigate, page_of
from prodsim_core.ui.visit import Visit, writer

_VIEWS = ("open", "accepted", "dismissed", "all")
_SORTABLE = ("title", "category", "suggested", "price", "estimate", "listings", "why", "score")
_KEPT = "insights-kept"
_LISTINGS_SHOWN = 4


def show_findings(visit: Visit, insights: Insights, kind: str, bar: DeltaGenerator) -> None:
    if not answered(insights, (kind,)):
        return
    with bar:
        view = st.selectbox(
            "Show",
            _VIEWS,
            format_func=str.capitalize,
            label_visibility="collapsed",
            width=130,
            **url.choice("show", _VIEWS),
        )
    # What was on screen at a decision stays in its place, so that it can be undone and no row slides away.
    kept = st.session_state.setdefault(_KEPT, {}).setdefault(view, set())
    findings = insights.findings(cast(Kind, kind), keep=kept)
    heads = findings.heads
    listed = heads if view == "all" else heads[(heads["decision"] == view) | heads["finding"].isin(kept)]
    page = page_of(listed, [column for column in _SORTABLE if column in heads], "-score")
    with bar:
        download_table(lambda: _rows_of(findings, page.listed, view), kind, label="This list")
        if len(findings.overlaps):
            download_table(findings.overlaps, "overlapping-categories", label="Overlaps")

    def acted(action: str, value: str) -> None:
        if action in _VIEWS:
            kept.update(page.rows["finding"])
            insights.decide(findings, value, cast(Decision, action), writer("labeler").person or "")
        else:
            navigate(page, action, value)

    show_html(
        "insight_list",
        "insight-list",
        acted,
        kind=kind,
        page=page,
        members=_members(insights, findings, page.rows),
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
    return shown[["finding"]].merge(findings.table, on="finding").drop(columns=["row", "finding"])


def _members(insights: Insights, findings: Findings, heads: pd.DataFrame) -> dict[str, list[dict]]:
    """Finding -> its first products, with their pictures."""
    rows = findings.table[findings.table["finding"].isin(heads["finding"])]
    rows = rows.groupby("finding").head(_LISTINGS_SHOWN)
    members: dict[str, list[dict]] = {}
    for finding, product in zip(
        rows["finding"], insights.build.take(rows["row"]).to_dict("records"), strict=True
    ):
        members.setdefault(finding, []).append(product)
    return members

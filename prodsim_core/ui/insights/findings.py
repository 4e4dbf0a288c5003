"""Duplicates, wrong categories and odd prices, to accept or dismiss."""

from typing import cast

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from prodsim_core.insights.decisions import Verdict
from prodsim_core.insights.findings import Findings, Kind
from prodsim_core.insights.insights import Insights
from prodsim_core.ui import url
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.html import show_html
from prodsim_core.ui.insights.table import answered, navigate, page_of
from prodsim_core.ui.visit import Visit, writer

_VIEWS = ("open", "accepted", "dismissed", "all")
_SORTABLE = ("title", "category", "suggested", "price", "estimate", "listings", "why", "score")
_DECIDED = "insights-decided"
_LISTINGS_SHOWN = 4


def show_findings(visit: Visit, insights: Insights, kind: str, bar: DeltaGenerator) -> None:
    if not answered(insights, (kind,)):
        return
    findings = insights.findings(cast(Kind, kind))
    heads = insights.with_verdicts(findings.heads)
    with bar:
        view = st.selectbox(
            "Show",
            _VIEWS,
            format_func=str.capitalize,
            label_visibility="collapsed",
            width=130,
            **url.choice("show", _VIEWS),
        )
        download_table(
            lambda: insights.with_verdicts(findings.table).drop(columns=["row", "finding"]),
            kind,
            label="This list",
        )
    # What was just decided stays in its place, so that it can be undone and no row slides under the pointer.
    decided = st.session_state.setdefault(_DECIDED, {}).setdefault(view, set())
    listed = heads if view == "all" else heads[(heads["verdict"] == view) | heads["finding"].isin(decided)]
    page = page_of(listed, [column for column in _SORTABLE if column in heads], "-score")

    def acted(action: str, value: str) -> None:
        if action in _VIEWS:
            insights.decide(findings, value, cast(Verdict, action), writer("labeler").person or "")
            decided.add(value)
        else:
            navigate(page, action, value)

    show_html(
        "insight_list",
        "insight-list",
        acted,
        kind=kind,
        page=page,
        members=_members(insights, findings, page.rows),
        counts=heads["verdict"].value_counts().to_dict(),
        view=view,
        notes=findings.notes,
        may_decide=visit.may_write("labeler"),
        currency=insights.build.manifest.catalog.currency,
    )


def show_corrections(insights: Insights) -> None:
    corrections = insights.corrections()
    if len(corrections):
        download_table(corrections, "corrections", label=f"Corrections ({len(corrections):,})")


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

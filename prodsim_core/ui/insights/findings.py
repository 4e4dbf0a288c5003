"""Duplicates, wrong categories and odd prices, to accept or dismiss."""

from dataclasses import dataclass, field
from typing import cast

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from prodsim_core.insights.findings import FindingKind, Findings
from prodsim_core.insights.insights import Insights
from prodsim_core.labels.answers.decisions import Decision
from prodsim_core.ui import url
from prodsim_core.ui.choosers import select
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.html import show_html
from prodsim_core.ui.insights.table import answered, navigate, page_of
from prodsim_core.ui.review import asked_precision, offer_tuning, precision_control, show_answers, show_review
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit, writer

_VIEWS = ("open", "accepted", "dismissed", "all")
_REVIEW_VIEWS = {"review": "Pairs to review", "answers": "Answers"}
_SIDES = ("One listing", "Another")
_SORTABLE = ("title", "field", "category", "suggested", "price", "estimate", "listings", "why", "score")
_LISTINGS_SHOWN, _LISTINGS_WHEN_OPEN = 4, 200


@dataclass
class _GroupChoices:
    """What was chosen within a group of duplicates. It holds, and shows, also when the group is closed."""

    survivor: str | None = None
    ticked: set[str] = field(default_factory=set)


@dataclass
class _Desk:
    """What was on screen at a decision stays in its place, so that it can be undone and no row slides away."""

    kept: dict[str, set[str]] = field(default_factory=dict)
    """By view."""
    split: dict[str, pd.DataFrame] = field(default_factory=dict)
    choices: dict[str, _GroupChoices] = field(default_factory=dict)
    opened: str = ""


def show_findings(visit: Visit, insights: Insights, kind: str, bar: DeltaGenerator) -> None:
    if not answered(insights, (kind,)):
        return
    is_duplicates = kind == "duplicates"
    views = {name: name.capitalize() for name in _VIEWS} | (_REVIEW_VIEWS if is_duplicates else {})
    with bar:
        view = select("Show", "show", views, 160, clears=["from"])
    currency, precision = insights.build.manifest.catalog.currency, asked_precision()
    if view in _REVIEW_VIEWS:
        review = insights.review(precision=precision)
        if view == "answers":
            show_answers(visit, insights.build.name, review, _SIDES)
            return
        show_review(visit, insights.build.name, review, _SIDES, (currency, currency))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            precision_control()
            offer_tuning(visit)
        st.caption(plain(" ".join(review.notes)))
        return

    desk = st.session_state.setdefault(f"insights-{insights.build.name}", _Desk())
    kept = desk.kept.setdefault(view, set())
    if is_duplicates:
        findings = insights.duplicates(precision=precision)
        shown = findings.with_split_groups(list(desk.split.values()))
    else:
        shown = findings = insights.findings(cast(FindingKind, kind), keep=kept)
    heads = shown.heads
    listed = heads if view == "all" else heads[(heads["decision"] == view) | heads["finding"].isin(kept)]
    page = page_of(listed, [column for column in _SORTABLE if column in heads], "-score")
    with bar:
        download_table(lambda: _rows_of(findings, page.listed, view), kind, label="This list")
        if len(findings.overlaps):
            download_table(findings.overlaps, "overlapping-categories", label="Overlaps")

    def decide(action: str, finding: str) -> None:
        person, chosen = writer("labeler").person or "", desk.choices.get(finding, _GroupChoices())
        leaving = chosen.ticked if action in ("accepted", "split") else set()
        kept.update(page.rows["finding"])
        if action == "rejoin":
            insights.rejoin(shown.rows_of(finding)["id"].tolist())
        elif action == "split":
            insights.split(findings, finding, leaving, person)
        else:
            insights.decide(findings, finding, cast(Decision, action), person, chosen.survivor, leaving)
        if leaving:
            desk.split[finding] = rows = findings.rows_of(finding)
            after = insights.duplicates(precision=precision).table
            kept.update(after["finding"][after["id"].isin(rows["id"])])
            desk.choices.pop(finding)
            desk.opened = ""

    def acted(action: str, value: str) -> None:
        if action in (*_VIEWS, "split", "rejoin"):
            decide(action, value)
        elif action == "group":
            desk.opened = "" if value == desk.opened else value
        elif action == "show":
            url.change({"show": value, "from": None})
        elif action == "survivor":
            chosen = desk.choices.setdefault(desk.opened, _GroupChoices())
            chosen.survivor = value
            chosen.ticked.discard(value)
        elif action == "tick":
            chosen = desk.choices.setdefault(desk.opened, _GroupChoices())
            chosen.survivor = None if chosen.survivor == value else chosen.survivor
            chosen.ticked ^= {value}
        else:
            navigate(page, action, value)

    show_html(
        "insight_list",
        "insight-list",
        acted,
        kind=kind,
        page=page,
        members=_members(insights, shown, page.rows, desk),
        desk=desk,
        review=insights.review(precision=precision) if is_duplicates else None,
        counts=findings.heads["decision"].value_counts().to_dict(),
        view=view,
        notes=findings.notes,
        overlaps=findings.overlaps,
        may_decide=visit.may_write("labeler"),
        currency=currency,
    )
    if is_duplicates and (precision or insights.review(precision=precision).audit):
        precision_control()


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
    insights: Insights, findings: Findings, heads: pd.DataFrame, desk: _Desk
) -> dict[str, list[dict]]:
    """Finding -> its first products with their pictures, and any that were chosen. The one that was kept leads."""
    rows = findings.table[findings.table["finding"].isin(heads["finding"])]
    rows = rows.sort_values("survivor", ascending=False, kind="stable") if "survivor" in rows else rows
    most = (rows["finding"] == desk.opened).map({True: _LISTINGS_WHEN_OPEN, False: _LISTINGS_SHOWN})
    chosen = [id for one in desk.choices.values() for id in (one.survivor, *one.ticked)]
    rows = rows[(rows.groupby("finding").cumcount() < most) | rows["id"].isin(chosen)]
    members: dict[str, list[dict]] = {}
    for finding, product in zip(
        rows["finding"], insights.build.take(rows["row"]).to_dict("records"), strict=True
    ):
        members.setdefault(finding, []).append(product)
    return members

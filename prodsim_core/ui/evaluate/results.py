"""The conclusion, the leaderboard, its breakdowns and the mistakes."""

import pandas as pd
import streamlit as st

from prodsim_core.evaluation.results import EvaluationResults
from prodsim_core.evaluation.triplet_scores import Evaluation
from prodsim_core.labels.tasks.content import STREAMS
from prodsim_core.methods.registry import method_label
from prodsim_core.ui import url
from prodsim_core.ui.choosers import method_labels, select
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.html import show_html
from prodsim_core.ui.visit import Visit

_MISTAKES_A_PAGE = 20
_MOST_CATEGORIES = 60


def show_conclusion(results: EvaluationResults, evaluation: Evaluation) -> None:
    derived = evaluation.triplets.origin == "derived"
    basis = f"Measured on {evaluation.basis}. A triplet asks which of two products is closer to a third, the anchor."
    basis = " ".join([basis, *results.campaign_notes]) if evaluation is results.triplets else basis
    show_html(
        "evaluate",
        "conclusion",
        part="conclusion",
        sentence=evaluation.conclusion,
        basis=basis,
        derived=derived,
    )


def show_leaderboard(visit: Visit, evaluation: Evaluation) -> None:
    show_html(
        "leaderboard",
        "leaderboard",
        lambda action, method: _open_mistakes(method),
        board=evaluation.board,
        caveats=visit.workspace.evaluator.caveats(evaluation),
        style="page",
        guessing=True,
    )
    with st.container(horizontal=True):
        download_table(lambda: evaluation.board.table, "leaderboard", label="Leaderboard")
        download_table(lambda: evaluation.score_table, "scores", label="Each triplet's scores")


def show_other(results: EvaluationResults) -> None:
    """Groups, pairs or search ratings."""
    basis = " ".join(results.notes)
    show_html(
        "evaluate", "conclusion", part="conclusion", sentence=results.conclusion, basis=basis, derived=False
    )
    if retrieval := results.groups:
        show_html(
            "leaderboard",
            "top-1",
            board=retrieval.board,
            caveats=[],
            style="plain",
            guessing=False,
        )
        show_html("evaluate", "measures", part="measures", rows=retrieval.measures.values.tolist())
        download_table(retrieval.measures, "same-product")
        return
    board, searches = results.table.to_dict("records"), results.judgments
    if results.pairs:
        cases = results.pairs.mistakes
    elif searches:
        methods = results.table["method"].tolist()
        cases = searches.worst(st.query_params["m"] if st.query_params.get("m") in methods else None)
    show_html(
        "scores",
        "scores",
        lambda action, method: url.change({"m": method}),
        of_pairs=bool(results.pairs),
        board=board,
        cases=cases.head(_MISTAKES_A_PAGE).to_dict("records"),
    )
    with st.container(horizontal=True):
        download_table(results.table, "leaderboard", label="Leaderboard")
        download_table(results.score_table, "scores", label="All scores")
        download_table(cases, "worst", label="All mistakes" if results.pairs else "Queries, worst first")


def show_kinds(visit: Visit, evaluation: Evaluation) -> None:
    table = evaluation.by_kind
    names = table["words"]
    if len(evaluation.streams) > 1:
        names = table["stream"].str.capitalize() + ", " + names.str.lower()
    legend = [
        "When the three titles share no word, spelling cannot help: a method has to know what the products are.",
        *(f"{stream.capitalize()}: {STREAMS[stream]}" for stream in evaluation.streams if stream in STREAMS),
    ]
    _show_breakdown(evaluation, table.assign(name=names), "Kind", legend)
    download_table(table, "by-kind")


def show_categories(visit: Visit, evaluation: Evaluation) -> None:
    table = evaluation.by_category
    legend = ["By the anchor's category. Click a figure to see the mistakes behind it."]
    if len(table) > _MOST_CATEGORIES:
        legend.append(f"The {_MOST_CATEGORIES} largest of {len(table):,}; the download has all.")
    _show_breakdown(
        evaluation, table.assign(name=table["category"]).head(_MOST_CATEGORIES), "Category", legend
    )
    download_table(table, "by-category")


def _show_breakdown(evaluation: Evaluation, table: pd.DataFrame, heading: str, legend: list[str]) -> None:
    def clicked(action: str, value: str) -> None:
        method, _, category = value.partition(" ")
        _open_mistakes(method, category)

    rows = table.to_dict("records")
    for row in rows:
        whole = (
            name for name in evaluation.methods if row.get(f"{name}_triplets") in (None, row["triplets"])
        )
        row["best"] = max((row[name] for name in whole), default=None)
    show_html(
        "evaluate",
        heading,
        clicked,
        part="breakdown",
        heading=heading,
        rows=rows,
        shown=evaluation.methods,
        legend=legend,
    )


def _open_mistakes(method: str, category: str | None = None) -> None:
    url.change({"view": "mistakes", "m": method, "in": category, "from": None})


def show_mistakes(visit: Visit, evaluation: Evaluation) -> None:
    if evaluation.with_model and evaluation.with_model.alone:
        st.info("Mistakes would show the model's answers, which people must not see before they give theirs.")
        return
    methods, categories = evaluation.methods, {name: name for name in evaluation.by_category["category"]}
    with st.container(horizontal=True, vertical_alignment="center"):
        method = select("Method", "m", method_labels(methods), 220)
        category = select("Category", "in", categories, 280, None, index=None, placeholder="All categories")
        mistakes = evaluation.mistakes(method, category)
        download_table(mistakes.rename_axis("triplet").reset_index(), "mistakes")
    start = url.read_number("from", 0, high=max(len(mistakes) - 1, 0))

    def clicked(action: str, value: str) -> None:
        if action == "page":
            url.change({"from": value})
        elif value.isdecimal() and int(value) in mistakes.index:
            anchor = mistakes.loc[int(value)]
            query = {"id": anchor["anchor_id"]} if anchor["anchor_id"] else {"q": anchor["anchor"]}
            st.switch_page(
                "pages/compare.py", query_params=query | {"m": list(dict.fromkeys([method, *methods]))[:2]}
            )

    show_html(
        "evaluate",
        "mistakes",
        clicked,
        part="mistakes",
        rows=mistakes.iloc[start : start + _MISTAKES_A_PAGE].to_dict("index"),
        start=start,
        step=_MISTAKES_A_PAGE,
        total=len(mistakes),
        others=len(methods) - 1,
        label=method_label(method),
    )

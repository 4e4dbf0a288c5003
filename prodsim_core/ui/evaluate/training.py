"""Tuning and the published experiment. Both train in a worker process, which the page follows."""

import pandas as pd
import streamlit as st

from prodsim_core.evaluation.experiment import EXPERIMENT_DIMENSIONS, EXPERIMENT_METHODS, published_claims
from prodsim_core.evaluation.triplet_scores import Evaluation
from prodsim_core.evaluation.tuning import FEWEST_TRIPLETS, TUNED, TUNING_FIGURES
from prodsim_core.methods.registry import METHODS
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.html import show_html
from prodsim_core.ui.job_progress import is_at_work, start_job
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit
from prodsim_core.workspace import background

_OFFERED_DIMENSIONS = (10, 25, 50, 100, 200, 300)
_COLOURS = {"cbow": "#0072b2", "sg": "#e69f00"}


def show_tuning(visit: Visit, evaluation: Evaluation) -> None:
    workspace = visit.workspace
    build = workspace.current
    st.caption(
        "Tuning adapts Hybrid to what your team calls similar, and adds it as the method Tuned hybrid. It keeps a "
        "fifth of the labels, and their products, unseen to test on. Frozen test sets are never tuned on."
    )
    if TUNED.adapts not in build.methods:
        st.info("Tuning starts from Hybrid, which this build lacks.", icon=":material/tune:")
        return
    if TUNED.name in build.methods:
        training = build.manifest.methods[TUNED.name].training
        show_html("evaluate", "tuning", part="tuning", training=training, figures=TUNING_FIGURES)
    if is_at_work(background.job_of(workspace, "tune")):
        return
    labelled = workspace.evaluator.tunable()
    if labelled < FEWEST_TRIPLETS:
        st.info(
            f"Tuning needs {FEWEST_TRIPLETS} labelled triplets or more, and works best with a few hundred. "
            f"There are {labelled} so far, not counting frozen ones.",
            icon=":material/checklist:",
        )
    elif visit.may_write("lead"):
        label = f"Tune {'again ' if TUNED.name in build.methods else ''}on the team's {labelled:,} triplets"
        st.button(label, type="primary", icon=":material/tune:", on_click=start_job, args=("tune",))


def show_experiment(visit: Visit, evaluation: Evaluation) -> None:
    experiment = visit.workspace.evaluator.experiment
    st.caption(
        "Tokopedia compared two ways to learn word vectors (CBOW, skip-gram) and two ways to combine them (the "
        "average, Avg; weighted and corrected, WC) at several dimensions, the numbers in a vector. They found that "
        "WC beats Avg, that CBOW weighted wins most often, and that more than 100 dimensions do not help. "
        "Does that hold here?"
    )
    trained = experiment.dimensions
    if trained:
        with st.spinner("Scoring the triplets"):
            table = experiment.table(evaluation)
        figures, chart = st.columns(2, gap="large")
        with figures:
            accuracy = table.pivot(index="method", columns="dimension", values="accuracy")
            rows = accuracy.to_dict("index")
            show_html("evaluate", "experiment", part="experiment", rows=rows, best=accuracy.max())
            st.caption(plain(" ".join([*published_claims(table), "The chart's whiskers are 95% intervals."])))
            download_table(table, "experiment")
        chart.plotly_chart(_chart(table), height=250, config={"displayModeBar": False})
    if is_at_work(background.job_of(visit.workspace, "experiment")):
        return
    untrained = [dimension for dimension in _OFFERED_DIMENSIONS if dimension not in trained]
    if untrained and visit.may_write("lead"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            default = () if trained else EXPERIMENT_DIMENSIONS
            chosen = st.pills("Dimensions to train", untrained, selection_mode="multi", default=default)
            label, kind = ("Add them", "secondary") if trained else ("Run the experiment", "primary")
            st.button(label, type=kind, disabled=not chosen, on_click=start_job, args=("experiment", chosen))  # type: ignore[arg-type]
    elif not trained:
        st.info("Nobody has run the experiment on this catalog yet. A lead can.", icon=":material/science:")


def _chart(table: pd.DataFrame) -> dict[str, object]:
    traces = []
    for name in EXPERIMENT_METHODS:
        own = table[table["method"] == name]
        model, _, pooling = name.partition("-")
        whiskers = {"array": own["high"] - own["accuracy"], "arrayminus": own["accuracy"] - own["low"]}
        traces.append(
            {
                "name": METHODS[name].label,
                "x": own["dimension"].astype(str),
                "y": own["accuracy"],
                "mode": "lines+markers",
                "line": {"color": _COLOURS[model], "dash": "solid" if pooling == "wc" else "dot"},
                "error_y": whiskers | {"thickness": 0.7, "width": 2},
            }
        )
    span = [table["low"].min() - 0.01, table["high"].max() + 0.01]
    layout = {
        "xaxis": {"title": {"text": "Dimensions"}, "type": "category"},
        "yaxis": {"title": {"text": "Right"}, "tickformat": ".0%", "hoverformat": ".1%", "range": span},
        "scattermode": "group",
        "scattergap": 0.85,
        "margin": {"t": 10, "b": 0, "l": 0, "r": 0},
    }
    return {"data": traces, "layout": layout}

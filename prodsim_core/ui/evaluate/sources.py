"""What the Evaluate page scores on: the team's labels, derived triplets, or an uploaded file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from prodsim_core import SUFFIXES, Evaluation, EvaluationResults, NothingToScore, Triplets
from prodsim_core.runtime.progress import Progress
from prodsim_core.ui import url
from prodsim_core.ui.text import plain
from prodsim_core.ui.uploads import remembered, saved_upload
from prodsim_core.ui.visit import Visit

T = TypeVar("T")
OTHER_SOURCES = {
    "answers": "The team's same-product answers",
    "ratings": "The team's search ratings",
    "groups": "A file of same-product groups",
    "pairs": "A file of same-product pairs",
    "judgments": "A file of search ratings",
}
_FILES = {
    "groups": "A table with the columns id and group. Products in one group are the same product.",
    "pairs": "A table with two ids in the columns left and right, and 1 or 0 in the column same.",
    "judgments": "A table with the columns query (or query_id, for a product), id and relevance.",
}
_MOST_MEGABYTES = 200


def choose_source(visit: Visit) -> str:
    labels = visit.workspace.labels
    campaigns = [campaign.name for campaign in labels.campaigns() if campaign.plan.kind == "triplet"]
    names = {
        "labels": "The team's labels",
        **{f"campaign:{name}": f"Campaign: {name}" for name in campaigns},
        **{f"set:{name}": f"Test set: {name}" for name in labels.test_sets().query("triplets > 0")["name"]},
        "derived": "Derived from categories",
    }
    names |= {name: label for name, label in OTHER_SOURCES.items() if name not in _FILES}
    if visit.may_write("lead"):
        names |= {"file": "A file of triplets"} | OTHER_SOURCES
    default = "labels" if visit.workspace.evaluator.has_fair_labels else "derived"
    st.caption("Score on", width="content")
    source: str = st.selectbox(
        "Score on",
        list(names),
        format_func=names.__getitem__,
        label_visibility="collapsed",
        width=280,
        **url.choice("on", list(names), default),
    )
    return source


def evaluation_of(visit: Visit, source: str) -> Evaluation:
    """It stops the page where there is nothing to score."""
    try:
        triplets = _triplets_of(visit, source)
        with st.spinner("Scoring the triplets"):
            return visit.workspace.evaluator.score(triplets)
    except NothingToScore as reason:
        st.info(plain(reason), icon=":material/checklist:")
        if visit.may_write("labeler"):
            st.page_link("pages/label.py", label="Label some triplets", icon=":material/arrow_forward:")
        st.stop()


def choose_stream(evaluation: Evaluation) -> Evaluation:
    streams = evaluation.streams
    if len(streams) == 1:
        return evaluation.of_stream(streams[0])
    stream = st.selectbox(
        "Stream",
        streams,
        format_func=lambda name: f"{name.capitalize()} triplets",
        label_visibility="collapsed",
        width=220,
        **url.choice("stream", streams, evaluation.stream or streams[0]),
    )
    return evaluation.of_stream(stream)


def other_results(visit: Visit, source: str) -> EvaluationResults:
    """For one of `OTHER_SOURCES`. It stops the page where there is nothing to score."""
    workspace = visit.workspace

    def evaluate(given: Any, progress: Progress) -> EvaluationResults:
        kind = {"answers": "pairs", "ratings": "judgments"}.get(source, source)
        return workspace.evaluate(**{kind: given}, progress=progress)

    try:
        if source in _FILES:
            return _upload(visit, source, _FILES[source], evaluate)
        key = source, workspace.current.name, workspace.labels.revision(), workspace.synonyms.all()
        return remembered("evaluated", key, partial(evaluate, True))
    except NothingToScore as reason:
        st.info(plain(reason), icon=":material/checklist:")
        st.stop()


def _triplets_of(visit: Visit, source: str) -> Triplets:
    evaluator = visit.workspace.evaluator
    kind, _, name = source.partition(":")
    if kind == "derived":
        return evaluator.derived
    if kind == "file":
        label = (
            "A table of titles in the columns anchor, positive and negative. They need not be in the catalog."
        )
        return _upload(visit, kind, label, lambda path, _: evaluator.read(path))
    return evaluator.labelled(name if kind == "campaign" else None, name if kind == "set" else None)


def _upload(visit: Visit, kind: str, label: str, read: Callable[[Path, Progress], T]) -> T:
    """Read once for each file and build; the page stops until there is a file."""
    file = st.file_uploader(label, type=list(SUFFIXES), key=f"upload-{kind}", max_upload_size=_MOST_MEGABYTES)
    if file is None:
        st.stop()

    def work(progress: Progress) -> T:
        with saved_upload(file) as path:
            return read(path, progress)

    return remembered("evaluated", (file.file_id, visit.workspace.current.name), work)

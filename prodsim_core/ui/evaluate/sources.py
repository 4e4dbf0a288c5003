"""What the Evaluate page scores on: the team's labels, derived triplets, or an uploaded file."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import streamlit as st

from prodsim_core.catalog.tables import SUFFIXES
from prodsim_core.catalog.uploads import safe_file_name
from prodsim_core.evaluation.evaluation import Evaluation, headline_stream
from prodsim_core.evaluation.retrieval import Retrieval
from prodsim_core.evaluation.sources import read_triplets
from prodsim_core.evaluation.triplets import NothingToScore, Triplets
from prodsim_core.ui import url
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit

T = TypeVar("T")
GROUPS = "groups"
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
    if visit.may_write("lead"):
        names |= {"file": "A file of triplets", GROUPS: "A file of same-product groups"}
    default = "labels" if headline_stream(visit.workspace.evaluator.labelled()) else "derived"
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


def uploaded_groups(visit: Visit) -> Retrieval:
    label = "A table with the columns id and group. Products in one group are the same product."
    retrieval = _upload(visit, GROUPS, label, lambda path: visit.workspace.evaluate(groups=path).groups)
    assert retrieval
    return retrieval


def _triplets_of(visit: Visit, source: str) -> Triplets:
    evaluator = visit.workspace.evaluator
    kind, _, name = source.partition(":")
    if kind == "derived":
        return evaluator.derived
    if kind == "file":
        label = (
            "A table of titles in the columns anchor, positive and negative. They need not be in the catalog."
        )
        return _upload(visit, kind, label, lambda path: read_triplets(evaluator.build, path))
    return evaluator.labelled(name if kind == "campaign" else None, name if kind == "set" else None)


def _upload(visit: Visit, kind: str, label: str, read: Callable[[Path], T]) -> T:
    """Read once for each file and build; the page stops until there is a file."""
    file = st.file_uploader(label, type=list(SUFFIXES), key=f"upload-{kind}", max_upload_size=_MOST_MEGABYTES)
    if file is None:
        st.stop()
    identity = file.file_id, visit.workspace.current.name
    if st.session_state.get("evaluated-file", (None,))[0] != identity:
        with st.spinner("Working through the file"), TemporaryDirectory() as scratch:
            path = Path(scratch) / safe_file_name(file.name)
            path.write_bytes(file.getvalue())
            st.session_state["evaluated-file"] = identity, read(path)
    result: T = st.session_state["evaluated-file"][1]
    return result

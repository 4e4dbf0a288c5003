"""What the Evaluate page scores on: the team's labels of any kind, derived triplets, or an uploaded file."""

from typing import Any, NamedTuple

import streamlit as st

from prodsim_core.catalog.formats.any_file import SUFFIXES
from prodsim_core.evaluation.results import EvaluationResults
from prodsim_core.evaluation.triplet_scores import Evaluation
from prodsim_core.evaluation.triplets import NothingToScore
from prodsim_core.labels.tasks.kinds import TASK_KINDS
from prodsim_core.runtime.progress import Progress
from prodsim_core.ui.choosers import select
from prodsim_core.ui.text import plain
from prodsim_core.ui.uploads import remembered, saved_upload
from prodsim_core.ui.visit import Visit

_MOST_MEGABYTES = 200


class LabelSource(NamedTuple):
    label: str
    arguments: dict[str, Any]
    """Of `Workspace.evaluate`. For a file, the one argument that takes it and what the file must hold."""
    is_file: bool = False


_FILES = {
    "file": LabelSource(
        "A file of triplets",
        {"triplets": "titles in the columns anchor, positive and negative. They need not be in the catalog"},
        True,
    ),
    "groups": LabelSource(
        "A file of same-product groups",
        {"groups": "the columns id and group. Products in one group are the same product"},
        True,
    ),
    "pairs": LabelSource(
        "A file of same-product pairs",
        {"pairs": "two ids in the columns left and right, and 1 or 0 in the column same"},
        True,
    ),
    "judgments": LabelSource(
        "A file of search ratings",
        {"judgments": "the columns query (or query_id, for a product), id and relevance"},
        True,
    ),
}


def choose_source(visit: Visit) -> LabelSource:
    sources = _sources(visit)
    default = "labels" if visit.workspace.evaluator.has_fair_labels else "derived"
    st.caption("Score on", width="content")
    key = select("Score on", "on", {key: source.label for key, source in sources.items()}, 280, default)
    source, store = sources[key], visit.workspace.labels
    campaign = source.arguments.get("campaign")
    if campaign and len(store.model_answers):
        models = sorted(store.model_labels(campaign))
        if len(models) > 1:
            named = {name: f"With the model {name}" if name else "People alone" for name in models}
            model = select("Model", "model", named, 280)
            source.arguments["judge"] = model or None
    return source


def _sources(visit: Visit) -> dict[str, LabelSource]:
    store = visit.workspace.labels
    sources = {
        "labels": LabelSource("The team's triplets", {"stream": visit.workspace.evaluator.team_stream})
    }
    for name in store.campaign_names():
        sources[f"campaign:{name}"] = LabelSource(f"Campaign: {name}", {"campaign": name})
    for frozen in store.test_sets().to_dict("records"):
        kinds = [kind for kind in TASK_KINDS.values() if frozen[kind.plural]]
        for place, kind in enumerate(kinds):
            key = f"set-{kind.plural}:{frozen['name']}" if place else f"set:{frozen['name']}"
            arguments = {"test_set": frozen["name"]} | ({kind.scored_as: True} if place else {})
            sources[key] = LabelSource(f"Test set: {frozen['name']} ({kind.plural})", arguments)
    sources["derived"] = LabelSource("Derived from categories", {"derived": True})
    sources["answers"] = LabelSource("The team's same-product answers", {"pairs": True})
    sources["ratings"] = LabelSource("The team's search ratings", {"judgments": True})
    return sources | (_FILES if visit.may_write("lead") else {})


def score(visit: Visit, source: LabelSource) -> EvaluationResults:
    """It stops the page where there is nothing to score."""
    try:
        return _upload(visit, source) if source.is_file else results_of(visit, **source.arguments)
    except NothingToScore as reason:
        st.info(plain(reason), icon=":material/checklist:")
        if visit.may_write("labeler"):
            st.page_link("pages/label.py", label="Label some", icon=":material/arrow_forward:")
        st.stop()


def results_of(visit: Visit, **arguments: Any) -> EvaluationResults:
    """Scored again only when something that it rests on has changed."""
    workspace, store = visit.workspace, visit.workspace.labels
    key = (
        arguments,
        workspace.current.name,
        store.revision(),
        len(store.model_answers),
        workspace.synonyms.all(),
    )
    return remembered("evaluated", key, lambda progress: workspace.evaluate(**arguments, progress=progress))


def choose_stream(evaluation: Evaluation) -> Evaluation:
    streams = evaluation.streams
    if len(streams) == 1:
        return evaluation.of_stream(streams[0])
    named = {name: f"{name.capitalize()} triplets" for name in streams}
    stream = select("Stream", "stream", named, 220, evaluation.stream or streams[0])
    return evaluation.of_stream(stream)


def _upload(visit: Visit, source: LabelSource) -> EvaluationResults:
    """Read once for each file and build; the page stops until there is a file."""
    [(argument, holds)] = source.arguments.items()
    file = st.file_uploader(
        f"A table with {holds}.", list(SUFFIXES), key=f"upload-{argument}", max_upload_size=_MOST_MEGABYTES
    )
    if file is None:
        st.stop()

    def work(progress: Progress) -> EvaluationResults:
        with saved_upload(file) as path:
            given: dict[str, Any] = {argument: path}
            return visit.workspace.evaluate(**given, progress=progress)

    return remembered("evaluated", (file.file_id, visit.workspace.current.name), work)

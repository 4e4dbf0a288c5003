"""Test sets, exports and imports."""

from functools import partial

import streamlit as st

from prodsim_core.catalog.exports import TableFormat
from prodsim_core.catalog.formats.any_file import SUFFIXES
from prodsim_core.labels.campaigns import Campaign
from prodsim_core.labels.tasks.content import ROLES
from prodsim_core.labels.tasks.kinds import TASK_KINDS
from prodsim_core.runtime.names import LONGEST_NAME
from prodsim_core.ui import url
from prodsim_core.ui.downloads import download_table
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.uploads import saved_upload
from prodsim_core.ui.visit import Visit, writer

_FORMATS: dict[TableFormat, str] = {"csv": "CSV", "jsonl": "JSON Lines"}
_LARGEST_UPLOAD_MB = 500


def show_files(visit: Visit, campaign: Campaign | None) -> None:
    name = campaign.name if campaign else None
    exports, test_sets, imports = st.columns(3, border=True)
    with exports:
        format = _show_exports(visit, name)
    with test_sets:
        _show_test_sets(visit, name, format)
    with imports:
        st.subheader("Import", anchor=False)
        st.caption(
            "One of these exports, or a table of triplets (anchor, positive, negative), pairs (left, right, same) "
            "or ratings (query, id, relevance). "
            "Labels that are already here add nothing, and one bad row stops the whole import."
        )
        if visit.may_write("lead"):
            _show_import()


def _show_exports(visit: Visit, campaign: str | None) -> TableFormat:
    store = visit.workspace.labels
    st.subheader("Export", anchor=False)
    choices = list(_FORMATS)
    format: TableFormat = st.radio(
        "Format",
        choices,
        format_func=_FORMATS.__getitem__,
        horizontal=True,
        label_visibility="collapsed",
        **url.choice("format", choices),
    )
    download_table(store.export_answers, "answers", format, "Raw answers, complete")
    st.caption(
        "Who answered what in all campaigns, with plans, rulings, test sets and decisions on findings. "
        "Use it as a backup, or to move the labels."
    )
    if len(store.model_answers):
        download_table(store.model_answers.table, "model-labelled", format, "Models' answers")
    if campaign and not st.toggle(f"Limit the files below to {plain(campaign)}", **url.flag("only", False)):
        campaign = None
    consensus = partial(store.export_consensus, campaign)
    download_table(consensus, "consensus", format, "Consensus")
    st.caption("One row for each triplet that has a closer side, with its stream and its products' fields.")
    download_table(lambda: consensus()[list(ROLES)], "triplets", format, "Titles only")
    st.caption("The same rows in three columns, ready for sentence-transformers.")
    download_table(partial(store.export_pairs, campaign), "pairs", format, "Same-product pairs")
    st.caption("One row for each pair that is the same product or a different one.")
    download_table(partial(store.ratings, campaign), "judgments", format, "Search ratings")
    st.caption("One row for each rated result: the query, the product and its relevance from 0 to 3.")
    return format


def _show_test_sets(visit: Visit, campaign: str | None, format: TableFormat) -> None:
    store = visit.workspace.labels
    st.subheader("Test sets", anchor=False)
    st.caption(
        f"Freeze today's consensus of {plain(campaign) if campaign else 'all campaigns'}, "
        "to score every later build on the same labels. "
        "A test set never changes, leaves out open conflicts and half-rated searches, and is never used for tuning."
    )
    if visit.may_write("lead"):
        with st.form("freeze", border=False), friendly_errors():
            name = st.text_input("Name of the test set", max_chars=LONGEST_NAME)
            if st.form_submit_button("Freeze", icon=":material/ac_unit:"):
                count = writer("lead").workspace.labels.freeze(name, campaign)
                st.success(f"Froze {count:,} labels. Choose this set on the Evaluate page.")
    for frozen in store.test_sets().to_dict("records"):
        for kind in TASK_KINDS:
            if frozen[plural := TASK_KINDS[kind].plural]:
                label = (
                    f"{plain(frozen['name'])} · {frozen[plural]:,} {plural} · {frozen['created_at']:%d %b %Y}"
                )
                name = f"test-{plural}-{frozen['created_at']:%Y%m%d-%H%M%S%f}"
                download_table(partial(store.export, kind, None, frozen["name"]), name, format, label)


@friendly_errors()
def _show_import() -> None:
    upload = st.file_uploader(
        "Labels file", SUFFIXES, max_upload_size=_LARGEST_UPLOAD_MB, label_visibility="collapsed"
    )
    if st.button("Import", type="primary", icon=":material/upload:", disabled=upload is None) and upload:
        with saved_upload(upload) as path, st.spinner("Importing"):
            st.success(str(writer("lead").workspace.labels.import_file(path)))

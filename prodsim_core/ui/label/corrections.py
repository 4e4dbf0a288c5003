"""One click on Explore or Compare turns a wrong ranking into a triplet."""

import streamlit as st

from prodsim_core.labels.tasks.content import UNNAMED, TaskContent, snapshots
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.search.query import Query
from prodsim_core.ui.label.person import labeler_name
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import writer


def record_correction(query: Query, closer_row: int, further_row: int, method: str) -> None:
    """`method` ranked `further_row` above `closer_row`."""
    visit = writer("labeler")
    build = visit.workspace.current
    if not all(0 <= row < len(build) for row in (closer_row, further_row)):
        raise ProdsimError("That ranking is out of date. Search again.")
    closer, further = snapshots(build.take([closer_row, further_row]))
    triplet = TaskContent(snapshots(query.products)[0], closer, further, "correction", method)
    name = labeler_name(visit) or UNNAMED
    visit.workspace.labels.history(name).add(triplet)
    st.toast(
        f"Saved as **{plain(name)}**: “{plain(closer.title[:60])}” is closer. "
        "To take it back, open Label › History under that name.",
        icon=":material/check:",
    )

"""The team's synonyms, on Explore and Compare."""

import streamlit as st

from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.visit import Visit, writer


def synonyms_button(visit: Visit) -> None:
    lines = [", ".join(group) for group in visit.workspace.synonyms.all()]
    may_write = visit.may_write("labeler")
    if not (lines or may_write):
        return
    # The box is filled anew whenever the saved groups have changed.
    key = f"synonyms-{hash(tuple(lines))}"
    with (
        st.popover("Synonyms", icon=":material/translate:", key="synonyms"),
        st.form("edit-synonyms", border=False),
    ):
        st.caption("Words that shoppers use for each other. A search for one also finds the rest.")
        st.text_area(
            "One group a line, with commas between its words",
            "\n".join(lines),
            height=200,
            placeholder="sofa, couch, settee",
            disabled=not may_write,
            key=key,
        )
        st.form_submit_button(
            "Save synonyms", type="primary", disabled=not may_write, on_click=_save, args=(lines, key)
        )


@friendly_errors()
def _save(shown: list[str], key: str) -> None:
    """Only what was edited changes, so a colleague's new groups stay."""
    edited = [line for line in st.session_state[key].splitlines() if line.strip()]
    removed, added = (
        [line for line in one if line not in other] for one, other in ((shown, edited), (edited, shown))
    )
    writer("labeler").workspace.synonyms.change(removed, added)

"""The search of Explore and Compare, with its block sliders and the team's synonyms."""

from collections.abc import Sequence
from contextlib import nullcontext

import streamlit as st

from prodsim_core import Build, Comparison, Query, Rules
from prodsim_core.ui import filters, url
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit, writer

_WEIGHT = "w_"
_MOST_WEIGHT = 3.0


def search(visit: Visit, query: Query, methods: Sequence[str], rules: Rules) -> Comparison:
    filters.show_rules(rules)
    k, collapse = url.read_number("k", filters.RESULTS, 1, 100), st.query_params.get("collapse") == "1"
    weights = _block_sliders(visit.workspace.current, methods)
    with st.spinner("Looking at the photo") if query.is_photo else nullcontext():
        return visit.workspace.similar(
            query, methods=methods, k=k, rules=rules, weights=weights, collapse=collapse, explain=True
        )


def synonyms_button(visit: Visit) -> None:
    if not visit.may_write("labeler"):
        return
    with st.popover("Synonyms", icon=":material/translate:", key="synonyms"):
        groups = [", ".join(group) for group in visit.workspace.synonyms.all()]
        st.caption("Words that shoppers use for each other. A search for one also finds the rest.")
        with st.form("add-synonyms", clear_on_submit=True, border=False):
            st.text_input("Add a group", placeholder="sofa, couch, settee", max_chars=500, key="new-synonyms")
            st.multiselect("Remove groups", groups, select_all=False, key="old-synonyms")
            st.form_submit_button("Save synonyms", type="primary", on_click=_save_synonyms)


@friendly_errors()
def _save_synonyms() -> None:
    synonyms = writer("labeler").workspace.synonyms
    for group in st.session_state["old-synonyms"]:
        synonyms.remove(group)
    if st.session_state["new-synonyms"].strip():
        synonyms.add(st.session_state["new-synonyms"])


def _block_sliders(build: Build, methods: Sequence[str]) -> dict[str, float]:
    blocks = {key: label for name in methods for key, label in build.method(name).blocks.items()}
    if not blocks:
        return {}
    bound = {key: url.number(_WEIGHT + key, 1.0, 0, _MOST_WEIGHT) for key in blocks}
    weights = {key: url.value(binding) for key, binding in bound.items() if url.value(binding) != 1}
    panel = st.expander(
        "Reweight the concatenated layer",
        icon=":material/tune:",
        type="compact",
        key="blocks",
        on_change="rerun",
    )
    if panel.open:
        with panel:
            for column, (key, label) in zip(st.columns(len(blocks)), blocks.items(), strict=True):
                column.slider(plain(label), 0.0, _MOST_WEIGHT, step=0.25, format="%g", **bound[key])
            reset = dict.fromkeys(_WEIGHT + key for key in blocks)
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption("Each block is one view of a listing. 0 switches it off; 2 doubles its weight.")
                st.button(
                    "Reset", on_click=url.change, args=(reset,), type="tertiary", icon=":material/undo:"
                )
    elif weights:
        st.caption(
            plain("Weights: " + ", ".join(f"{blocks[key]} × {weight:g}" for key, weight in weights.items()))
        )
    return weights

"""Choosing, saving and deleting rules for lists, and taking that back."""

import streamlit as st

from prodsim_core.runtime.names import LONGEST_NAME, checked_name
from prodsim_core.ui import url
from prodsim_core.ui.list_choice import ListChoice, changes
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit, writer


def saved_controls(visit: Visit, choice: ListChoice) -> None:
    saved = visit.workspace.rules
    st.selectbox("Use saved rules", saved.names(), index=None, placeholder="None", **choice.saved)
    if not visit.may_write("lead"):
        return
    # A field keeps its text for as long as it keeps its key, and would save over the rules chosen before.
    key = f"rules-name-{choice.name or ''}"
    with st.form("save-rules", border=False):
        st.text_input("Save all that is on now as", choice.name or "", LONGEST_NAME, key)
        with st.container(horizontal=True):
            st.form_submit_button("Save", type="primary", on_click=_save, args=(choice, key))
            st.form_submit_button("Delete", disabled=not choice.name, on_click=_delete, args=(choice.name,))
    if change := saved.last_change:
        label = plain(f"Undo {change.action} “{change.name}”")
        st.button(label, icon=":material/undo:", type="tertiary", on_click=_undo, args=(change.name,))


@friendly_errors()
def _save(choice: ListChoice, key: str) -> None:
    name = checked_name(st.session_state[key], "set of rules")
    writer("lead").workspace.rules.save(name, choice.rules)
    url.change(dict.fromkeys(changes()) | {"rules": name} | ({"m": None} if len(choice.methods) == 1 else {}))
    st.toast(plain(f"Saved “{name}”."), icon=":material/check:")


@friendly_errors()
def _delete(name: str) -> None:
    writer("lead").workspace.rules.delete(name)
    url.change({"rules": None})


@friendly_errors()
def _undo(name: str) -> None:
    saved = writer("lead").workspace.rules
    saved.undo(name)
    url.change(dict.fromkeys([*changes(), "m"]) | {"rules": name if name in saved.names() else None})

"""Starting a campaign, and changing its plan."""

from typing import Any

import streamlit as st

from prodsim_core import Plan
from prodsim_core.access.roster import Role
from prodsim_core.labels.campaigns import (
    LARGEST_GOLD_SHARE,
    LONGEST_GUIDELINES,
    MOST_PEOPLE_A_TASK,
    MOST_PRACTICE,
    MOST_TRIPLETS,
    Campaign,
)
from prodsim_core.labels.tasks.kinds import TASK_KINDS
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.names import LONGEST_NAME
from prodsim_core.ui import url
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.visit import Visit, writer

_SHARES = {
    "overlap_share": (
        "Tasks that several people answer",
        "They show how well people agree. Each costs extra answers.",
        1.0,
    ),
    "gold_share": (
        "Gold checks",
        "Hidden tasks with a known answer, which show who is not paying attention.",
        LARGEST_GOLD_SHARE,
    ),
    "no_shared_word_share": (
        "Tasks whose titles share no word",
        "The published benchmark's rule: it tests meaning, not spelling. Accuracy is reported for both kinds.",
        1.0,
    ),
    "disagreement_share": (
        "Tasks where methods disagree",
        "They find faults and feed tuning, but stay out of the headline accuracy.",
        1.0,
    ),
}
_OF_TRIPLETS = ("no_shared_word_share", "disagreement_share")


def show_plan(visit: Visit, campaign: Campaign | None) -> None:
    plan = campaign.plan if campaign else Plan(kind=_choose_kind())
    kind = TASK_KINDS[plan.kind]
    form = f"plan-{campaign.id if campaign else plan.kind}"
    shown: dict[str, Any] = _as_shown(plan) | {"is_open": bool(campaign and campaign.is_open), "name": ""}
    # A field starts afresh when its stored value changes; the others keep what was typed.
    keys = {name: f"{form}-{name}-{hash(value)}" for name, value in shown.items()}
    with st.form(form, enter_to_submit=False, border=False):
        words, numbers = st.columns(2, gap="large")
        with words:
            st.subheader("Plan" if campaign else "New campaign", anchor=False)
            if campaign is None:
                suggested = f"Campaign {len(visit.workspace.labels.campaigns()) + 1}"
                st.text_input("Name", suggested, LONGEST_NAME, keys["name"])
            if kind.has_query:
                label = "The searches to rate, one a line. Each gives about 25 results to rate."
                st.text_area(label, shown["queries"], 150, key=keys["queries"])
            label = "Guidelines, shown under every task"
            st.text_area(label, plan.guidelines, 230, LONGEST_GUIDELINES, keys["guidelines"])
            if campaign:
                st.toggle("Open for answers", campaign.is_open, keys["is_open"])
                st.caption("New shares apply to the tasks that are made from now on.")
            st.form_submit_button(
                "Save the plan" if campaign else "Start the campaign",
                type="primary",
                disabled=not visit.may_write("lead"),
                on_click=_save,
                args=(keys, campaign, plan),
            )
        with numbers:
            with st.container(horizontal=True):
                for name, label, least, most in (
                    ("target", f"Target, in {kind.unit}", 1, MOST_TRIPLETS),
                    ("practice", "Practice tasks", 0, MOST_PRACTICE),
                    ("people_a_task", "People on a shared task", 2, MOST_PEOPLE_A_TASK),
                ):
                    st.number_input(label, least, most, shown[name], key=keys[name])
            if kind.has_query:
                st.caption(
                    "People rate that many of the searches, or all: in random order, and each one whole."
                )
            for name, (label, meaning, largest) in _SHARES.items():
                if kind.has_anchor or name not in _OF_TRIPLETS:
                    label = f"{label}  \n:small[:gray[{meaning}]]"
                    st.slider(label, 0, round(100 * largest), shown[name], format="%d%%", key=keys[name])


def _as_shown(plan: Plan) -> dict[str, Any]:
    percents = {name: round(100 * getattr(plan, name)) for name in _SHARES}
    return dict(plan) | percents | {"queries": "\n".join(plan.queries)}


def _choose_kind() -> str:
    kinds = list(TASK_KINDS)
    chosen: str = st.radio(
        "What to ask",
        kinds,
        format_func=lambda name: TASK_KINDS[name].title,
        horizontal=True,
        **url.choice("kind", kinds),
    )
    return chosen


@friendly_errors()
def _save(keys: dict[str, str], campaign: Campaign | None, shown_plan: Plan) -> None:
    given = {name: st.session_state[key] for name, key in keys.items() if key in st.session_state}
    edited = {name: given[name] for name, was in _as_shown(shown_plan).items() if given.get(name, was) != was}
    plan = Plan(
        **dict(shown_plan) | edited | {name: edited[name] / 100 for name in _SHARES if name in edited}
    )
    if campaign is None:
        url.change({"c": start_once(given["name"], plan).id, "view": None})
        return
    try:
        writer("lead").workspace.labels.change_campaign(campaign, plan, given["is_open"])
    except ProdsimError:
        for name in edited.keys() & {"guidelines", "queries"}:
            st.caption(f"The {name} that you typed:")
            st.code(edited[name], language=None, wrap_lines=True)
        raise
    st.toast("Saved.", icon=":material/check:")


def start_once(name: str, plan: Plan, role: Role = "lead") -> Campaign:
    """A second click finds the campaign that the first one started."""
    store = writer(role).workspace.labels
    try:
        return store.start_campaign(name, plan)
    except ProdsimError:
        for campaign in store.campaigns():
            if (campaign.name, campaign.plan, campaign.is_open) == (" ".join(name.split()), plan, True):
                return campaign
        raise

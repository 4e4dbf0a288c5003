"""Starting a campaign, and changing its plan."""

import streamlit as st

from prodsim_core import (
    LARGEST_GOLD_SHARE,
    LONGEST_GUIDELINES,
    MOST_PEOPLE_A_TASK,
    MOST_PRACTICE,
    MOST_TRIPLETS,
    TASK_KINDS,
    Campaign,
    Plan,
)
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
    prefix = f"plan-{campaign.id if campaign else plan.kind}-"
    with st.form(prefix, enter_to_submit=False, border=False):
        words, numbers = st.columns(2, gap="large")
        with words:
            st.subheader("Plan" if campaign else "New campaign", anchor=False)
            if campaign is None:
                suggested = f"Campaign {len(visit.workspace.labels.campaigns()) + 1}"
                st.text_input("Name", suggested, LONGEST_NAME, prefix + "name")
            if kind.has_query:
                label = "The searches to rate, one a line. Each gives about 25 results to rate."
                st.text_area(label, "\n".join(plan.queries), 150, key=prefix + "queries")
            st.text_area(
                "Guidelines, shown under every task",
                plan.guidelines,
                230,
                LONGEST_GUIDELINES,
                prefix + "guidelines",
            )
            if campaign:
                st.toggle("Open for answers", campaign.is_open, prefix + "open")
                st.caption("New shares apply to the tasks that are made from now on.")
            st.form_submit_button(
                "Save the plan" if campaign else "Start the campaign",
                type="primary",
                disabled=not visit.may_write("lead"),
                on_click=_save,
                args=(prefix, campaign, plan.kind),
            )
        with numbers:
            with st.container(horizontal=True):
                st.number_input(
                    f"Target, in {kind.plural}",
                    1,
                    MOST_TRIPLETS,
                    plan.target,
                    100,
                    key=prefix + "target",
                )
                st.number_input("Practice tasks", 0, MOST_PRACTICE, plan.practice, key=prefix + "practice")
                st.number_input(
                    "People on a shared task",
                    2,
                    MOST_PEOPLE_A_TASK,
                    plan.people_a_task,
                    key=prefix + "people_a_task",
                )
            for name, (label, meaning, most) in _SHARES.items():
                if name in _OF_TRIPLETS and not kind.has_anchor:
                    continue
                percent = round(100 * getattr(plan, name))
                st.slider(
                    f"{label}  \n:small[:gray[{meaning}]]",
                    0,
                    round(100 * most),
                    percent,
                    format="%d%%",
                    key=prefix + name,
                )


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
def _save(prefix: str, campaign: Campaign | None, kind: str) -> None:
    store = writer("lead").workspace.labels
    given = {
        name: st.session_state[prefix + name]
        for name in Plan.model_fields
        if prefix + name in st.session_state
    }
    plan = Plan(kind=kind, **given | {name: given[name] / 100 for name in _SHARES if name in given})
    if campaign:
        store.change_campaign(campaign.name, plan, st.session_state[prefix + "open"])
        st.toast("Saved.", icon=":material/check:")
    else:
        url.change({"c": store.start_campaign(st.session_state[prefix + "name"], plan).id, "view": None})

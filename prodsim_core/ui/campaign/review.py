"""What a lead looks over: progress and people, conflicts, and the checks."""

import streamlit as st

from prodsim_core.labels.campaigns import Campaign
from prodsim_core.labels.tasks.content import DERIVED, STREAMS
from prodsim_core.ui.campaign.verdict import link_to_leaderboard, show_verdict
from prodsim_core.ui.label.parts import as_number, show_part
from prodsim_core.ui.label.person import labeler_name
from prodsim_core.ui.visit import Visit, writer

_SETTLED = "settled-conflicts"
_PUT_OFF = "conflicts-put-off"


def show_progress(visit: Visit, campaign: Campaign | None) -> None:
    store = visit.workspace.labels
    quality, searches = store.oversight(campaign).quality(), store.oversight(campaign).searches()
    has_labels = quality.streams["labels"].any()
    verdict = st.container()
    show_part(
        visit,
        "campaign_progress",
        lambda action, name: writer("lead").workspace.labels.oversight().exclude(name, action == "exclude"),
        campaign=campaign,
        done=store.labels_made(campaign) if campaign else 0,
        searches={state: own.index.tolist() for state, own in searches.groupby(searches)},
        quality=quality,
        streams=quality.streams.to_dict("index"),
        meanings=STREAMS,
        people=quality.people.to_dict("records"),
        may_write=visit.may_write("lead"),
    )
    with st.container(horizontal=True):
        if visit.may_write("labeler"):
            where = {"campaign": campaign.name} if campaign else {}
            st.page_link("pages/label.py", label="Label", icon=":material/checklist:", query_params=where)
        model = next(iter(store.model_labels(campaign.name))) if campaign and len(store.model_answers) else ""
        if has_labels or model:
            link_to_leaderboard(campaign, model)
    if campaign and (has_labels or model):
        with verdict:
            show_verdict(visit, campaign, model)


def show_conflicts(visit: Visit, campaign: Campaign | None) -> None:
    oversight = visit.workspace.labels.oversight(campaign)
    settled, put_off = (st.session_state.setdefault(key, []) for key in (_SETTLED, _PUT_OFF))
    queue = oversight.conflicts()
    queue.sort(key=lambda task: put_off.index(task) if task in put_off else -1)
    case = oversight.case(queue[0]) if queue else None
    show_part(
        visit,
        "campaign_conflicts",
        _settle,
        case=case,
        waiting=len(queue),
        may_undo=bool(settled),
        settled=oversight.settled(),
        may_write=visit.may_write("lead"),
    )


def show_checks(visit: Visit, campaign: Campaign | None) -> None:
    store = visit.workspace.labels
    if campaign and campaign.is_open and visit.may_write("lead"):
        store.supply(campaign, visit.workspace.current, most=0)
    show_part(
        visit,
        "campaign_checks",
        lambda action, task: _rule(as_number(task), None if action == "retire" else action),
        cases=store.oversight(campaign).checks(),
        retired=store.oversight(campaign).retired_checks(),
        derived=DERIVED,
        may_write=visit.may_write("lead"),
    )
    if campaign and campaign.is_open and visit.may_write("lead") and campaign.kind.has_anchor:
        where = {"mode": "compose", "campaign": campaign.name}
        st.page_link(
            "pages/label.py", label="Write a check of your own", icon=":material/edit:", query_params=where
        )


def _settle(action: str, value: str) -> None:
    settled, put_off = st.session_state[_SETTLED], st.session_state[_PUT_OFF]
    if action == "undo" and not settled:
        return
    # The page may be a key press behind, so it cannot say which ruling is the last.
    task = settled[-1] if action == "undo" else as_number(value)
    reopens = action in ("undo", "reopen")
    if action != "later":
        _rule(task, None if reopens else action)
    for listed, belongs in ((settled, not reopens and action != "later"), (put_off, action == "later")):
        listed[:] = [other for other in listed if other != task] + [task] * belongs


def _rule(task: int, choice: str | None) -> None:
    visit = writer("lead")
    visit.workspace.labels.oversight().rule(task, choice, labeler_name(visit) or "lead")

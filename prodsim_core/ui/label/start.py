"""The Label page's way in: a name, a campaign, and a way to work."""

import streamlit as st

from prodsim_core import Plan
from prodsim_core.labels.campaigns import Campaign
from prodsim_core.ui.campaign.plan import start_once
from prodsim_core.ui.label.compose import show_compose
from prodsim_core.ui.label.history import show_history
from prodsim_core.ui.label.judge import show_judge
from prodsim_core.ui.label.parts import show_tabs
from prodsim_core.ui.label.person import ask_name, labeler_name, show_name
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.visit import Visit

_MODES = {"judge": "Judge", "compose": "Compose", "history": "History"}
_FIRST_CAMPAIGN = "First campaign"


def show_labelling(visit: Visit) -> None:
    name = labeler_name(visit)
    if not name:
        ask_name()
        return
    campaigns = visit.workspace.labels.campaigns()
    running = {campaign.name: campaign for campaign in campaigns if campaign.is_open}
    # A new campaign waits for those who are in the middle of another.
    unfinished = visit.workspace.labels.history(name).unfinished_campaign()
    chosen = unfinished or next(iter(running), "")
    with st.container(horizontal=True, vertical_alignment="center"):
        mode = show_tabs(visit, "mode", _MODES, "judge", keyed=True)
        if len(running) > 1 and mode != "history":
            # Not a select box, which would keep the focus and so the answer keys.
            chosen = show_tabs(visit, "campaign", {name: name for name in running}, chosen)
        show_name(visit, name)
    campaign = running.get(chosen)
    if mode == "history":
        show_history(visit, name)
    elif mode == "compose":
        show_compose(visit, name, campaign if campaign and campaign.kind.has_anchor else None)
    elif campaign:
        show_judge(campaign.id, name)
    else:
        _offer_campaign(visit, campaigns)


def _offer_campaign(visit: Visit, closed: list[Campaign]) -> None:
    if any(campaign.name == _FIRST_CAMPAIGN for campaign in closed) or (
        closed and not visit.has_role("lead")
    ):
        st.info(
            "No campaign is open, so there is nothing to judge. A lead can open one.", icon=":material/flag:"
        )
    else:
        plan = Plan()
        st.markdown(
            f"You will see a product and two candidates, and pick the closer one. The first campaign collects "
            f"{plan.target:,} such triplets and begins with {plan.practice} for practice. "
            "Every answer counts on the Evaluate page at once.",
            width=680,
        )
        st.button("Start labelling", type="primary", icon=":material/play_arrow:", on_click=_start_first)
    if visit.has_role("lead"):
        st.page_link("pages/campaign.py", label="Plan a campaign of your own", icon=":material/flag:")


@friendly_errors()
def _start_first() -> None:
    start_once(_FIRST_CAMPAIGN, Plan(), "labeler")

"""What a campaign has shown so far, and whether its people can stop."""

import streamlit as st

from prodsim_core.evaluation.triplets import NothingToScore
from prodsim_core.labels.campaigns import Campaign
from prodsim_core.ui.evaluate.sources import results_of
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit


def show_verdict(visit: Visit, campaign: Campaign, model: str) -> None:
    try:
        results = results_of(visit, campaign=campaign.name, judge=model or None)
    except NothingToScore:
        return
    if stopping := results.stopping:
        show, icon = (st.success, "check_circle") if stopping.settled else (st.info, "hourglass_top")
        is_full = not stopping.settled and visit.workspace.labels.labels_made(campaign) >= campaign.goal
        advice = f"{stopping.reason} Raise the target under Plan." if is_full else stopping.reason
        show(f"**{plain(advice)}** {plain(results.conclusion)}", icon=f":material/{icon}:")


def link_to_leaderboard(campaign: Campaign | None, model: str) -> None:
    where = {"on": f"campaign:{campaign.name}"} if campaign else {}
    st.page_link(
        "pages/evaluate.py",
        label="See which method is best",
        icon=":material/leaderboard:",
        query_params=where | ({"model": model} if model else {}),
    )

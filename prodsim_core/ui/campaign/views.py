"""The Campaign page's frame: which campaign, and which view of it."""

import streamlit as st

from prodsim_core.ui import url
from prodsim_core.ui.campaign.files import show_files
from prodsim_core.ui.campaign.model import show_model
from prodsim_core.ui.campaign.plan import show_plan
from prodsim_core.ui.campaign.review import show_checks, show_conflicts, show_progress
from prodsim_core.ui.choosers import select
from prodsim_core.ui.label.parts import show_tabs
from prodsim_core.ui.visit import Visit

_VIEWS = {
    "progress": ("Progress", show_progress),
    "conflicts": ("Conflicts", show_conflicts),
    "checks": ("Gold and practice", show_checks),
    "model": ("Language model", show_model),
    "files": ("Test sets and files", show_files),
    "plan": ("Plan", show_plan),
}
_ALL = "all"


def show_campaigns(visit: Visit) -> None:
    campaigns = {str(campaign.id): campaign for campaign in visit.workspace.labels.campaigns()}
    names = {
        key: campaign.name + ("" if campaign.is_open else " (closed)") for key, campaign in campaigns.items()
    }
    names[_ALL] = "All labels"
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = select("Campaign", "c", names, 240)
        tabs = {view: label for view, (label, _) in _VIEWS.items()}
        view = show_tabs(visit, "view", tabs, "progress" if campaigns else "plan")
        if campaigns and visit.may_write("lead"):
            st.button(
                "New campaign",
                icon=":material/add:",
                on_click=url.change,
                args=({"c": _ALL, "view": "plan"},),
            )
    _VIEWS[view][1](visit, campaigns.get(chosen))

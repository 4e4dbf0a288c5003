"""Letting a language model answer a campaign. It is asked in a worker process, which the page follows."""

import streamlit as st

from prodsim_core.labels.campaigns import Campaign
from prodsim_core.ui.campaign.verdict import link_to_leaderboard
from prodsim_core.ui.job_progress import is_at_work
from prodsim_core.ui.judge_control import ask_a_model
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import Visit, writer
from prodsim_core.workspace import background

_ASKED = "asked-campaign"


def show_model(visit: Visit, campaign: Campaign | None) -> None:
    if campaign is None:
        st.info("A model answers the tasks of one campaign. Choose or start one.", icon=":material/flag:")
        return
    asking, answers = st.columns(2, gap="large")
    job = background.job_of(visit.workspace, "ask")
    with asking:
        st.subheader("Ask a language model", anchor=False)
        st.caption(
            "It answers this campaign's tasks under your guidelines, and people check a random few on the Label "
            "page. They never see its answers, and its answers never count as theirs."
        )
        if request := ask_a_model(visit, "campaign", busy=job.running):
            judge = request.judge.model, request.judge.url
            background.start(writer("lead").workspace, "ask", campaign.name, judge=judge, ask=request.ask)
            st.session_state[_ASKED] = campaign.id
            st.rerun()
        if is_at_work(job):
            if visit.may_write("lead"):
                st.button("Stop", icon=":material/stop:", on_click=job.cancel)
        elif (
            st.session_state.get(_ASKED) == campaign.id and (status := job.status) and status.state == "done"
        ):
            st.success(plain(status.message), icon=":material/check:")
    with answers:
        for model, labels in visit.workspace.labels.model_labels(campaign.name).items():
            if model:
                with st.container(border=True):
                    st.markdown(f"**{plain(model)}**")
                    if labels.is_chance:
                        st.warning("This model is no better than chance.", icon=":material/casino:")
                    st.caption(plain(labels))
                    link_to_leaderboard(campaign, model)

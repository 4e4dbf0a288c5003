"""Preparing the tour, and the presenter's controls."""

from functools import partial

import streamlit as st

from prodsim_core.tour.scenes import Story
from prodsim_core.tour.slides import Slide
from prodsim_core.tour.views import LONGEST_HEADING, SavedView
from prodsim_core.ui.job_progress import follow, is_at_work, start_job
from prodsim_core.ui.shell import as_lead
from prodsim_core.ui.tour.report import report_button
from prodsim_core.ui.visit import Visit
from prodsim_core.workspace import background


def story_when_ready(visit: Visit) -> Story:
    """The first visit prepares it; the page stops until then."""
    workspace = visit.workspace
    if story := workspace.tour.prepared():
        return story
    st.title("Preparing the tour", anchor=False)
    st.caption("This happens once for each build. After it, nothing is computed while your audience waits.")
    if workspace.read_only:
        bar = st.progress(0.0)

        def show(stage: str, done: float) -> None:
            bar.progress(done, stage)

        workspace.tour.prepare(show)
        st.rerun()
    follow(background.job_of(workspace, "tour"), lambda: background.start(workspace, "tour"))
    st.stop()


def show_tools(visit: Visit, story: Story, slide: Slide) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="tour-tools"):
        if slide.view:
            _saved_view_tools(visit, slide.view)
        elif slide.kind == "conclusion":
            report_button(visit)
            st.page_link("pages/vote.py", label="Let the room vote", icon=":material/how_to_vote:")
            st.page_link("pages/evaluate.py", label="See the evidence", icon=":material/leaderboard:")
        elif slide.kind != "picture":
            _offer_changes(visit, story, slide)


def _offer_changes(visit: Visit, story: Story, slide: Slide) -> None:
    workspace = visit.workspace
    if not visit.may_write("lead") or is_at_work(background.job_of(workspace, "tour")):
        return
    if slide.kind == "question" and (branches := workspace.current.facets.branches):
        with st.popover("Categories", icon=":material/category:", type="tertiary"):
            chosen = st.multiselect(
                "Take the examples, the maps and the vote's queries from",
                list(branches),
                story.chosen_categories,
                placeholder="Any that suit a projector",
                width=520,
            )
            st.button("Prepare the tour with these", on_click=partial(start_job, "tour", categories=chosen))
    if slide.kind == "question" and not workspace.tour.is_up_to_date(story):
        st.button("Update the conclusion", icon=":material/refresh:", on_click=start_job, args=("tour",))
        st.caption("The labels have changed since this tour was prepared.")
    if slide.examples:
        st.button(
            "Another example",
            key="tour-another",
            icon=":material/shuffle:",
            type="tertiary",
            on_click=partial(start_job, "tour", pass_over=list(slide.examples)),
        )


def _saved_view_tools(visit: Visit, view: SavedView) -> None:
    st.page_link(
        f"pages/{view.page}.py",
        label="Open it live",
        icon=":material/open_in_new:",
        query_params=view.parameters,
    )
    if not visit.may_write("lead"):
        return
    key = f"heading-{view.key}"
    rename = as_lead(lambda workspace: workspace.views.rename(view, st.session_state[key]))
    remove = as_lead(lambda workspace: workspace.views.remove(view))
    with st.popover("Edit", icon=":material/edit:", type="tertiary"):
        st.text_input("Heading", view.heading, max_chars=LONGEST_HEADING, key=key, on_change=rename)
        st.button("Remove from the tour", icon=":material/delete:", on_click=remove)

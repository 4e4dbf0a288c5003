"""The frame around every page: navigation, the guards, and errors without tracebacks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import streamlit as st

from prodsim_core import Workspace
from prodsim_core.access.roster import Role
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.resources import APP_FOLDER, ASSETS
from prodsim_core.ui import sign_in, url
from prodsim_core.ui.text import plain
from prodsim_core.ui.unfinished import build_name, follow_build
from prodsim_core.ui.visit import Visit, current_visit, writer

_NAVIGATED = "navigated"
_PERSON = "signed-in-person"
_LAST_VIEW = "last-view"
_OF_ONE_LIST = ("explore", "compare", "lists")


@dataclass(frozen=True)
class _Entry:
    section: str
    title: str
    icon: str
    purpose: str
    role: Role = "viewer"
    writes: bool = False
    needs_build: bool = True


_PAGES = {
    "explore": _Entry(
        "", "Explore", "travel_explore", "Find a product's nearest neighbours, and why they match."
    ),
    "compare": _Entry("", "Compare", "compare_arrows", "One query, ranked by several methods side by side."),
    "map": _Entry(
        "", "Map", "scatter_plot", "The catalog as a picture: similar products lie close together."
    ),
    "insights": _Entry("Act", "Insights", "lightbulb", "Duplicates, wrong categories, odd prices and more."),
    "match": _Entry(
        "Act", "Match", "join_inner", "Which of another shop's products do we sell, and at what price?"
    ),
    "lists": _Entry("Act", "Lists", "list_alt", "Every product's neighbours, ready for a storefront."),
    "label": _Entry(
        "Judge", "Label", "checklist", "Say which products are closer, or the same.", "labeler", writes=True
    ),
    "campaign": _Entry("Judge", "Campaign", "flag", "Plan the labelling, and follow its quality.", "lead"),
    "evaluate": _Entry(
        "Judge", "Evaluate", "leaderboard", "Which method is right most often, and how sure that is."
    ),
    "tour": _Entry("Present", "Tour", "co_present", "A ten-minute story of this catalog, for a projector."),
    "vote": _Entry("Present", "Vote", "how_to_vote", "Two unnamed rankings: the room chooses."),
    "catalog": _Entry(
        "Manage", "Catalog", "inventory_2", "Bring a catalog, build it, switch builds.", "lead", True, False
    ),
    "team": _Entry(
        "Manage", "Team", "group", "Who may open this app when it is shared.", "lead", True, False
    ),
}


def run_app(home: Callable[[], None]) -> None:
    with friendly_errors():
        person = current_visit().person
        if st.session_state.setdefault(_PERSON, person) != person:
            st.session_state.clear()  # What one person left in a tab is not the next one's.
            st.session_state[_PERSON] = person
        _navigation(home).run()


def start_page(name: str, heading: bool = True) -> Visit:
    """Every page's first call. It stops the page unless the visitor may see it."""
    if _NAVIGATED not in st.session_state:
        # The page was run by itself, without app.py.
        _navigation(lambda: None)
        st.rerun()
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(ASSETS / "app.css")
    history = (ASSETS / "scripts" / "history.js").read_text(encoding="utf-8")
    st.html(f"<i class='unseen'></i><script>{history}</script>", unsafe_allow_javascript=True)
    visit = current_visit()
    if visit.role is None:
        sign_in.show_door()
        st.stop()
    if visit.person:
        sign_in.stay_signed_in(visit.person)
    _carry_view(name)
    if entry := _PAGES.get(name):
        if heading:
            with st.container(horizontal=True, vertical_alignment="bottom", key="page-heading"):
                st.title(entry.title, anchor=False, width="content")
                st.caption(entry.purpose)
        if refusal := _refusal(visit, entry):
            st.info(refusal, icon=":material/lock:")
            st.stop()
        if entry.needs_build:
            require_build(visit)
    return visit


def carried_parameters(source: str, target: str, parameters: dict[str, list[str]]) -> dict[str, list[str]]:
    """The query and the rules go along between Explore, Compare and Lists. Compare has methods of its own."""
    left = {"view", "since", *["m"] * ("compare" in (source, target))}
    return {name: values for name, values in parameters.items() if name not in left}


def _carry_view(page: str) -> None:
    """The top bar's links have no parameters."""
    source, parameters = st.session_state.get(_LAST_VIEW, (page, {}))
    if source != page and source in _OF_ONE_LIST and page in _OF_ONE_LIST and not st.query_params:
        url.change(carried_parameters(source, page, parameters))
    st.session_state[_LAST_VIEW] = page, url.parameters()


def require_build(visit: Visit) -> None:
    """Stops the page if there is none. Of one that is under way, it shows the progress."""
    is_built = visit.workspace.is_built
    if not is_built or visit.workspace.current.manifest.untrained:
        follow_build(visit, build_name(visit.workspace) if is_built else "")
    if not is_built:
        st.stop()


@contextmanager
def friendly_errors() -> Iterator[None]:
    """Show a user's mistake as a message and carry on. Also a decorator, for callbacks and fragments."""
    try:
        yield
    except ProdsimError as error:
        st.error(plain(error), icon=":material/error:")


def as_lead(change: Callable[[Workspace], object]) -> Callable[[], None]:
    """A widget's callback, for a change that only a lead may make."""

    @friendly_errors()
    def callback() -> None:
        change(writer("lead").workspace)

    return callback


def _refusal(visit: Visit, entry: _Entry) -> str:
    if not visit.has_role(entry.role):
        return f"This page is for {entry.role}s. Ask your lead if you need it."
    if entry.writes and visit.workspace.read_only:
        return "This app is read-only, and this page is for making changes."
    return ""


def _navigation(home: Callable[[], None]) -> st.Page:
    # Without an icon of ours, the browser would fetch each page's from Google.
    st.set_page_config(page_icon=str(ASSETS / "icon.svg"), layout="wide")
    visit = current_visit()
    sections = {"": [st.Page(home, title="Home", icon=":material/home:", default=True)]}
    for name, entry in _PAGES.items():
        page = st.Page(
            APP_FOLDER / "pages" / f"{name}.py",
            title=entry.title,
            icon=f":material/{entry.icon}:",
            visibility="hidden" if _refusal(visit, entry) else "visible",
        )
        sections.setdefault(entry.section, []).append(page)
    st.session_state[_NAVIGATED] = True
    return st.navigation(sections, position="top" if visit.role else "hidden")

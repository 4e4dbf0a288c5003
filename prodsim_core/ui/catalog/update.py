"""The Catalog page's way to change the catalog in use: what a file would do to it, and then doing it."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from prodsim_core import Workspace
from prodsim_core.builds.update_plan import UpdatePlan
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.search.outside import precedent_of
from prodsim_core.ui import url
from prodsim_core.ui.catalog.job import start_build
from prodsim_core.ui.catalog.review import KEEP_SECONDS, ask, confirmed, given_columns, loaded, show_notes
from prodsim_core.ui.text import plain


def can_update(workspace: Workspace, file: Path) -> bool:
    with suppress(ProdsimError):
        return bool(_plan(workspace, workspace.current.name, file, given_columns(), True))
    return False


def show_update(workspace: Workspace, file: Path, busy: bool) -> None:
    build, given, removal = workspace.current, given_columns(), url.flag("remove")
    st.markdown(f"**Update {plain(build.manifest.catalog.name)}**")
    try:
        plan = _plan(workspace, build.name, file, given, not url.value(removal))
    except ProdsimError as problem:
        ask(problem, "update")
        st.checkbox("Remove the products that the file lacks", **removal)
        return
    st.write(plain(plan))
    st.caption("It is quick, as nothing is trained again. Columns that the file lacks stay as they are.")
    if plan.missing:
        st.checkbox(f"Remove the {plan.missing:,} that the file lacks", **removal)
    with st.expander("How the update reads the file"):
        show_notes("As the catalog's own file was read, unless you chose otherwise.", plan.notes)
    confirm = confirmed(plan.doubt, "update")
    options = {"columns": given, "keep_missing": not url.value(removal), "confirm": confirm}
    arguments, busy = ("update", file, options), busy or bool(plan.doubt and not confirm)
    st.button("Update", icon=":material/sync:", disabled=busy, on_click=start_build, args=arguments)


@st.cache_resource(max_entries=2, ttl=KEEP_SECONDS, show_spinner="Comparing the file with the catalog")
def _plan(
    _workspace: Workspace, build: str, file: Path, given: dict[str, str], keep_missing: bool
) -> UpdatePlan:
    """`build` is there for the cache's key."""
    catalog = loaded(file).read(given, precedent=precedent_of(_workspace.current, is_update=True))
    return _workspace.plan_update(catalog, keep_missing=keep_missing)

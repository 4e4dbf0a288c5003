"""Starting a job from a page, and following it."""

from collections.abc import Callable

import streamlit as st

from prodsim_core.runtime.jobs import Job
from prodsim_core.ui.shell import friendly_errors
from prodsim_core.ui.text import plain
from prodsim_core.ui.visit import writer
from prodsim_core.workspace import background

_STARTED = "jobs-started"


def follow(job: Job, start: Callable[[], object]) -> None:
    """Start the job, show its progress, and run the page again when it ends.

    A failure that this visitor has seen waits for a click; one left by an earlier server does not.
    """
    started = st.session_state.setdefault(_STARTED, set())
    status = job.status
    if job.path in started and status and status.state == "failed":
        st.error(plain(status.message), icon=":material/error:")
        st.button("Try again", on_click=started.discard, args=(job.path,), key=f"again-{job.path.stem}")
        return
    started.add(job.path)
    start()
    drawn = False

    @st.fragment(run_every=0.4)
    def progress() -> None:
        nonlocal drawn
        status = job.status
        if status and status.state == "running":
            st.progress(min(status.done, 1.0), plain(f"{status.stage}…"))
        elif drawn:  # Not on the first call, which would cut the rest of the page short.
            st.rerun()
        drawn = True

    progress()


def is_at_work(job: Job) -> bool:
    """Shows its progress, or why its last run failed."""
    status = job.status
    if status and status.state == "running":
        follow(job, start=lambda: None)
        return True
    if status and status.state == "failed":
        st.error(plain(f"The last attempt failed. {status.message}"), icon=":material/error:")
    return False


@friendly_errors()
def start_job(work: background.Work, *arguments: object, **options: object) -> None:
    background.start(writer("lead").workspace, work, *arguments, **options)

"""A job that a button starts."""

import streamlit as st

from prodsim_core.runtime.jobs import Job
from prodsim_core.ui.job_progress import follow
from prodsim_core.ui.text import plain


def is_at_work(job: Job) -> bool:
    """Shows its progress, or why its last run failed."""
    status = job.status
    if status and status.state == "running":
        follow(job, start=lambda: None)
        return True
    if status and status.state == "failed":
        st.error(plain(f"The last attempt failed. {status.message}"), icon=":material/error:")
    return False

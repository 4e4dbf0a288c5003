"""Tuning in a worker process."""

from pathlib import Path

from prodsim_core.evaluation import tuning
from prodsim_core.evaluation.tuning import Tuning
from prodsim_core.runtime.errors import require_writable
from prodsim_core.runtime.jobs import Job
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.workspace.workspace import Workspace


def tune(
    workspace: Workspace,
    triplets: str | Path | None = None,
    *,
    campaign: str | None = None,
    progress: Progress = silent,
) -> Tuning:
    return tuning.tune(workspace.current, workspace.labels, workspace._store, triplets, campaign, progress)


def tuning_job(workspace: Workspace) -> Job:
    return Job(workspace.folder / "jobs" / "tune.json")


def start_tuning(workspace: Workspace) -> None:
    require_writable(workspace.read_only)
    tuning_job(workspace).start(
        f"{__name__}:_tune", folder=str(workspace.folder), labels=workspace.labels_url
    )


def _tune(folder: str, labels: str | None, progress: Progress) -> str:
    return str(Workspace(folder, labels).tune(progress=progress))

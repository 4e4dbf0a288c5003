"""Tuning in a worker process."""

from pathlib import Path

from prodsim_core.evaluation import tuning
from prodsim_core.evaluation.tuning import Tuning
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

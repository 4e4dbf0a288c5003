"""A workspace's long calls in a process of their own, which outlives the page that asked."""

from operator import attrgetter
from typing import Any, Literal, NamedTuple

from prodsim_core.builds.remote import is_milvus_lite
from prodsim_core.judges.chat import ChatJudge
from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.jobs import Job
from prodsim_core.runtime.progress import Progress
from prodsim_core.workspace.workspace import Workspace

Work = Literal["build", "update", "tune", "tour", "experiment", "maps", "umaps", "ask"]


class _Call(NamedTuple):
    method: str
    """Of `Workspace`."""
    job: str
    """Calls that share a job run one at a time."""
    message: str = ""
    """Formatted with what the call returns."""


_CALLS: dict[Work, _Call] = {
    "build": _Call("build", "build", "Built {0:,} products with {1} methods."),
    "update": _Call("update", "build", "Updated: {}."),
    "tune": _Call("tune", "tune", "{}"),
    "tour": _Call("tour.prepare", "tour"),
    "experiment": _Call("evaluator.experiment.train", "experiment"),
    "ask": _Call("labels.ask", "ask", "{}"),
    "maps": _Call("maps.prepare_defaults", "maps"),
    "umaps": _Call("maps.prepare_default_umaps", "umaps"),
}


def job_of(workspace: Workspace, work: Work) -> Job:
    """To follow, wait for or cancel it."""
    return Job(workspace.folder / "jobs" / f"{_CALLS[work].job}.json")


def start(workspace: Workspace, work: Work, *arguments: object, **options: object) -> Job:
    """Make the call with these arguments, which travel as JSON. A second click joins the running job."""
    require_writable(workspace.read_only)
    # Milvus Lite's file is open in this process, which sends it a new build at the first search.
    index_uri = None if is_milvus_lite(workspace.index_uri) else workspace.index_uri
    opening = {"folder": workspace.folder, "labels_url": workspace.labels_url, "index_uri": index_uri}
    job = job_of(workspace, work)
    started = job.start(f"{__name__}:_run", opening=opening, work=work, arguments=arguments, options=options)
    if not started and _CALLS[work].job == "build":
        raise ProdsimError("A build is running already. Wait for it, or cancel it.")
    return job


def _run(
    opening: dict[str, Any], work: Work, arguments: list[Any], options: dict[str, Any], progress: Progress
) -> str:
    call = _CALLS[work]
    if "judge" in options:  # Its model and address.
        options["judge"] = ChatJudge(*options["judge"])
    result = attrgetter(call.method)(Workspace(**opening))(*arguments, **options, progress=progress)
    return call.message.format(*((len(result), len(result.methods)) if work == "build" else [result]))

"""Work on a Ray cluster, whose nodes share the workspace's folder."""

import logging
import os
import socket
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from prodsim_core.runtime import inheritance
from prodsim_core.runtime.errors import MissingExtra, ProdsimError
from prodsim_core.runtime.workers import T, Workers, in_order, run_task

_CONNECT_SECONDS, _RETRIES = 10, 10


class RayWorkers(Workers):
    is_remote = True

    def map(
        self, function: Callable[[Any, Any], T], shared: Any, tasks: Iterable[Any], threads: bool = False
    ) -> Iterator[T]:
        import ray

        remote, given = ray.remote(max_retries=_RETRIES)(run_task), ray.put((function, shared))
        sent = inheritance.to_send()
        references = (remote.remote(sent, given, task) for task in tasks)
        with _explained():
            results = (lambda reference=reference: ray.get(reference) for reference in references)
            yield from in_order(results, 2 * int(ray.cluster_resources().get("CPU", 1)))


@contextmanager
def _explained() -> Iterator[None]:
    import ray

    try:
        yield
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), ProdsimError):
            raise cause from None
        raise ProdsimError(
            f"The work on the cluster failed: {str(error).strip().splitlines()[-1]}"
        ) from error


def ray_workers(address: str, workspace: Path) -> RayWorkers:
    _connect(address)
    _check_nodes(workspace)
    return RayWorkers()


def _connect(address: str) -> None:
    if address.startswith("ray://"):
        raise ProdsimError(
            "An address with ray:// is for Ray Client, which drives a cluster from outside. prodsim shares files with "
            "the nodes, so run it on one of them, or through `ray job submit`, and give --ray auto or HEAD:6379."
        )
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError as error:
        raise MissingExtra("ray", "Work on a Ray cluster") from error
    if ray.is_initialized():
        return
    try:
        if address != "auto":
            # Left to itself, Ray retries a dead address for many minutes.
            parts = urlsplit(f"//{address}")
            socket.create_connection((parts.hostname, parts.port or 0), _CONNECT_SECONDS).close()
    except (OSError, ValueError) as error:
        raise ProdsimError(
            f"No Ray cluster answers at '{address}'. Start one with `ray start --head`, and give its HOST:PORT."
        ) from error
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError) as error:
        raise ProdsimError(
            f"The Ray cluster at '{address}' cannot be joined: {' '.join(str(error).split())} Run prodsim on a machine "
            "where `ray start` has run, with the cluster's versions of Python and Ray."
        ) from error


def _check_nodes(workspace: Path) -> None:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    def look(path: str) -> tuple[str, bool]:  # Nested, so that it travels whole to a node that lacks prodsim.
        from importlib.metadata import distributions

        return next((found.version for found in distributions(name="prodsim")), "none"), Path(path).exists()

    workspace.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=workspace, prefix=".prodsim-") as mark, _explained():
        nodes = [node for node in ray.nodes() if node["Alive"]]
        asked = [
            ray.remote(num_cpus=0, scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], True))(
                look
            ).remote(mark.name)
            for node in nodes
        ]
        for node, (theirs, shared) in zip(nodes, ray.get(asked), strict=True):
            name, ours = node["NodeManagerAddress"], version("prodsim")
            if theirs != ours:
                raise ProdsimError(f"The node {name} needs prodsim {ours}, as this one has. It has {theirs}.")
            if not shared:
                raise ProdsimError(
                    f"The node {name} does not see {workspace}. Share the folder at that same path."
                )

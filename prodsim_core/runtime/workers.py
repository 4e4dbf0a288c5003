"""Where the shards of a job are worked on: in this process, in several, or on a Ray cluster."""

import logging
import os
import socket
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from prodsim_core.runtime import inheritance
from prodsim_core.runtime.errors import MissingExtra, ProdsimError

T = TypeVar("T")
_CONNECT_SECONDS = 10
_MOST_CORES = 8
_PROCESSES_FROM = 8_000
_RETRIES = 10


class Workers:
    """This process."""

    is_remote = False
    """Whether the work, and all that it needs, is sent to another process."""

    def __reduce__(self) -> tuple[type["Workers"], tuple[()]]:
        """A worker does its own share itself."""
        return Workers, ()

    def map(
        self, function: Callable[[Any, Any], T], shared: Any, tasks: Iterable[Any], threads: bool = False
    ) -> Iterator[T]:
        """`function(shared, task)` for each task, in their order. It may be called twice for one.

        `threads` suits work that NumPy and its like do without Python's lock.
        """
        if not threads:
            yield from (function(shared, task) for task in tasks)
            return
        from threadpoolctl import threadpool_limits

        count = min(os.cpu_count() or 1, _MOST_CORES)
        # OpenMP has a setting for each thread, and BLAS one for the process.
        with (
            ThreadPoolExecutor(count, initializer=threadpool_limits, initargs=(1, "openmp")) as pool,
            threadpool_limits(1, "blas"),
        ):
            yield from _in_order((pool.submit(function, shared, task).result for task in tasks), 2 * count)


LOCAL = Workers()


def _in_order(started: Iterator[Callable[[], T]], at_once: int) -> Iterator[T]:
    """Only a few run ahead, so that results do not pile up."""
    running: deque[Callable[[], T]] = deque()
    for result in started:
        running.append(result)
        if len(running) >= at_once:
            yield running.popleft()()
    yield from (result() for result in running)


class Processes(Workers):
    """One for each of this machine's cores. They take seconds to start, and share no lock."""

    is_remote = True

    def map(
        self, function: Callable[[Any, Any], T], shared: Any, tasks: Iterable[Any], threads: bool = False
    ) -> Iterator[T]:
        import joblib

        pool, sent = self._pool, inheritance.to_send()
        with tempfile.TemporaryDirectory(prefix="prodsim-", ignore_cleanup_errors=True) as folder:
            joblib.dump((function, shared), work := Path(folder, "work"))
            try:
                yield from _in_order(
                    (pool.submit(_run_saved, sent, work, task).result for task in tasks), 2 * _cores()
                )
            except BrokenProcessPool as error:
                raise ProdsimError("A worker process died, perhaps for lack of memory. Try again.") from error

    @cached_property
    def _pool(self) -> ProcessPoolExecutor:
        """It ends with this object.

        Loky's way of starting does not run the user's script again. Its own pool takes mapped files for a leak.
        """
        from joblib.externals.loky.backend import get_context

        return ProcessPoolExecutor(_cores(), get_context("loky"), _start_worker, (os.getpid(),))


def _start_worker(parent: int) -> None:
    import psutil
    from threadpoolctl import threadpool_limits

    def end_with_parent() -> None:
        psutil.Process(parent).wait()
        os._exit(1)

    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    threadpool_limits(1)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _run_saved(sent: dict[str, str], work: Path, task: Any) -> Any:
    return _run(sent, _loaded(work), task)


@lru_cache(1)
def _loaded(work: Path) -> Any:
    import joblib

    return joblib.load(work, mmap_mode="c")


def _cores() -> int:
    import joblib

    return int(min(joblib.cpu_count(), _MOST_CORES))


class RayWorkers(Workers):
    is_remote = True

    def map(
        self, function: Callable[[Any, Any], T], shared: Any, tasks: Iterable[Any], threads: bool = False
    ) -> Iterator[T]:
        import ray

        remote, given = ray.remote(max_retries=_RETRIES)(_run), ray.put((function, shared))
        sent = inheritance.to_send()
        references = (remote.remote(sent, given, task) for task in tasks)
        with _explained():
            results = (lambda reference=reference: ray.get(reference) for reference in references)
            yield from _in_order(results, 2 * int(ray.cluster_resources().get("CPU", 1)))


def _run(sent: dict[str, str], work: tuple[Callable[[Any, Any], T], Any], task: Any) -> T:
    inheritance.receive(sent)
    return work[0](work[1], task)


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


def workers_at(address: str | None, workspace: Path, searches: int = 0) -> Workers:
    """Without an address, this process, or several for many `searches`. A cluster is checked for all that it needs."""
    if not address:
        return Processes() if searches >= _PROCESSES_FROM and _cores() > 1 else LOCAL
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

"""Where the shards of a job are worked on: in this process, in several, or on a Ray cluster."""

import os
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from prodsim_core.runtime import inheritance
from prodsim_core.runtime.errors import ProdsimError

T = TypeVar("T")
_MOST_CORES = 8
_PROCESSES_FROM = 8_000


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

        count = _cores()
        # OpenMP has a setting for each thread, and BLAS one for the process.
        with (
            ThreadPoolExecutor(count, initializer=threadpool_limits, initargs=(1, "openmp")) as pool,
            threadpool_limits(1, "blas"),
        ):
            yield from in_order((pool.submit(function, shared, task).result for task in tasks), 2 * count)


LOCAL = Workers()


def in_order(started: Iterator[Callable[[], T]], at_once: int) -> Iterator[T]:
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
                yield from in_order(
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
    return run_task(sent, _loaded(work), task)


@lru_cache(1)
def _loaded(work: Path) -> Any:
    import joblib

    return joblib.load(work, mmap_mode="c")


def _cores() -> int:
    import joblib

    return int(min(joblib.cpu_count(), _MOST_CORES))


def run_task(sent: dict[str, str], work: tuple[Callable[[Any, Any], T], Any], task: Any) -> T:
    inheritance.receive(sent)
    return work[0](work[1], task)


def workers_at(address: str | None, workspace: Path, searches: int = 0) -> Workers:
    """Without an address, this process, or several for many `searches`. A cluster is checked for all that it needs."""
    if not address:
        return Processes() if searches >= _PROCESSES_FROM and _cores() > 1 else LOCAL
    from prodsim_core.runtime.cluster import ray_workers

    return ray_workers(address, workspace)

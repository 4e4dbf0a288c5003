"""Long work in another process, which outlives the page that asked and cannot take the app down."""

import gc
import json
import os
import queue
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any, Literal

import psutil
from filelock import FileLock

from prodsim_core.runtime import inheritance
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.files import when_free, write_text
from prodsim_core.runtime.progress import Progress, silent

_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class JobStatus:
    state: Literal["running", "done", "failed", "cancelled"]
    pid: int
    born: float
    """When the process started. With the pid it tells this job from a later process."""
    stage: str = "Starting"
    done: float = 0.0
    message: str = ""
    """What the work returned, or why it failed."""


class Worker:
    """A warm process that does jobs one after another, so that only the first pays for imports.

    It starts with the first job, and ends when it has been idle for long or when this process ends.
    """

    def __init__(self, idle_seconds: float = 600, low_priority: bool = False) -> None:
        self.idle_seconds = idle_seconds
        self.low_priority = low_priority
        self._process: psutil.Popen | None = None
        self._last_job: Job | None = None
        self._last_asked = 0.0
        self._lock = threading.Lock()

    def take(self, job: "Job", function: str, arguments: dict[str, object]) -> None:
        with self._lock:
            # Not `poll`, to which a crashed process is alive until the last of its threads has gone.
            alive = self._process is not None and _is_alive(self._process)
            busy = alive and self._last_job is not None and self._last_job.running
            # One that is about to end for idleness might drop the job.
            fresh = alive and time.monotonic() - self._last_asked < 0.9 * self.idle_seconds
            self._last_job, self._last_asked = job, time.monotonic()
            if busy or fresh:
                with suppress(BrokenPipeError):  # It has died this moment.
                    job._hand_to(
                        self._process, function, arguments, "Waiting its turn" if busy else "Starting"
                    )
                    return
            self.stop()
            self._process = _spawn(subprocess.DEVNULL, str(self.idle_seconds))
            if self.low_priority:
                self._process.nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
            job._hand_to(self._process, function, arguments, "Starting")

    def stop(self) -> None:
        if self._process is not None:
            with suppress(OSError):
                self._process.stdin.close()
            self._process.wait()
            self._process = None


class Job:
    """One piece of work at a time, known by the file that holds its status."""

    def __init__(self, path: Path, worker: Worker | None = None) -> None:
        """Without a `worker`, the job gets a process of its own, which outlives this one."""
        self.path = path
        self.worker = worker

    def start(self, function: str, **arguments: object) -> bool:
        """Run "module:function"(**arguments, progress=...). False if the job is running already.

        The arguments travel as JSON; a path arrives as text.
        """
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock():
            if self.running:
                return False
            if self.worker:
                self.worker.take(self, function, arguments)
                return True
            with self.path.with_suffix(".log").open("wb") as log:
                process = _spawn(log)
            self._hand_to(process, function, arguments, "Starting")
            process.stdin.close()
        return True

    @property
    def status(self) -> JobStatus | None:
        status = self._read()
        if status and status.state == "running" and not _process_of(status):
            status = self._read()  # It may have ended well since the first look.
            if status and status.state == "running":
                return replace(
                    status, state="failed", message="It stopped early, perhaps for lack of memory."
                )
        return status

    @property
    def running(self) -> bool:
        status = self.status
        return status is not None and status.state == "running"

    def wait(self, progress: Progress = silent) -> None:
        """Raises `ProdsimError` unless the job ends well."""
        while (status := self.status) and status.state == "running":
            progress(status.stage, status.done)
            time.sleep(_POLL_SECONDS)
        if status and status.state != "done":
            raise ProdsimError(status.message or "The work was cancelled.")

    def cancel(self) -> None:
        """In a warm worker, the jobs queued behind this one fail with it."""
        with self._lock():
            status = self.status
            if status and status.state == "running" and (process := _process_of(status)):
                with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                    process.kill()
                    process.wait(5)
                self._write(replace(status, state="cancelled"))

    def clear(self) -> None:
        """Forget a job that has ended."""
        if not self.running:
            self.path.unlink(missing_ok=True)

    def _lock(self) -> FileLock:
        return FileLock(self.path.with_suffix(".lock"))

    def _read(self) -> JobStatus | None:
        try:
            return JobStatus(**json.loads(when_free(self.path.read_bytes)))
        except (FileNotFoundError, ValueError, TypeError):  # A damaged status must not block the next job.
            return None

    def _write(self, status: JobStatus) -> None:
        write_text(self.path, json.dumps(asdict(status)))

    def _hand_to(
        self, process: psutil.Popen, function: str, arguments: dict[str, object], stage: str
    ) -> None:
        # The order goes through a pipe: no file in a workspace names code to run.
        order = {"path": self.path, "function": function, "arguments": arguments}
        line = json.dumps(order | {"inherited": inheritance.to_send()}, default=os.fspath)
        self._write(JobStatus("running", process.pid, process.create_time(), stage))
        process.stdin.write(f"{line}\n".encode())
        process.stdin.flush()

    def _work(self, function: str, arguments: dict[str, Any]) -> None:
        status = JobStatus("running", os.getpid(), psutil.Process().create_time())
        reported = 0.0

        def progress(stage: str, done: float) -> None:
            nonlocal status, reported
            if stage != status.stage or time.monotonic() - reported > 0.25:
                status, reported = replace(status, stage=stage, done=float(done)), time.monotonic()
                self._write(status)

        try:
            result = resolve_name(function)(**arguments, progress=progress)
        except ProdsimError as error:
            self._write(replace(status, state="failed", message=str(error)))
        except Exception as error:
            with self.path.with_suffix(".log").open("a", encoding="utf-8") as log:
                traceback.print_exc(file=log)
            message = f"It failed with {type(error).__name__}. See {self.path.stem}.log in the workspace."
            self._write(replace(status, state="failed", message=message))
        else:
            self._write(
                replace(status, state="done", done=1.0, message="" if result is None else str(result))
            )


def _spawn(log: IO[bytes] | int, *arguments: str) -> psutil.Popen:
    command = [sys.executable, "-P", "-m", __name__, *arguments]
    # A group of its own escapes Ctrl+C. A session of its own would too, but Linux would then ignore its priority.
    return psutil.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, process_group=0)


def _process_of(status: JobStatus) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(status.pid)
        if abs(process.create_time() - status.born) < 2 and _is_alive(process):
            return process
    return None


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(process.status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD))
    return False


def _do(line: str) -> None:
    order = json.loads(line)
    inheritance.receive(order["inherited"])
    Job(Path(order["path"]))._work(order["function"], order["arguments"])


def _stay_warm(idle_seconds: float) -> None:
    orders: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            orders.put(line)
        os._exit(0)  # The pipe closes when the parent goes, however it goes.

    threading.Thread(target=listen, daemon=True).start()
    with suppress(queue.Empty):
        while True:
            _do(orders.get(timeout=idle_seconds))
    os._exit(0)  # A plain exit would wait on the listener's read.


if __name__ == "__main__":
    gc.set_threshold(100_000)  # As in the command.
    if len(sys.argv) > 1:
        _stay_warm(float(sys.argv[1]))
    else:
        _do(sys.stdin.readline())

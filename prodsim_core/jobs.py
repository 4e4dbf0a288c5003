"""Long work in a process of its own, which outlives the page that asked and cannot take the app down."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal

import psutil
from filelock import FileLock

from prodsim_core.errors import ProdsimError
from prodsim_core.files import write_text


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


class Job:
    """One piece of work at a time, known by the file that holds its status."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def start(self, function: str, **arguments: object) -> bool:
        """Run "module:function"(**arguments, progress=...). False if the job is running already."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock():
            if self.running:
                return False
            with self.path.with_suffix(".log").open("wb") as log:
                worker = psutil.Popen(
                    [sys.executable, "-P", "-m", __name__, str(self.path), function],
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            self._write(JobStatus("running", worker.pid, worker.create_time()))
            worker.stdin.write(json.dumps(arguments).encode())
            worker.stdin.close()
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

    def cancel(self) -> None:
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
            return JobStatus(**json.loads(self.path.read_text(encoding="utf-8")))
        except FileNotFoundError:
            return None

    def _write(self, status: JobStatus) -> None:
        write_text(self.path, json.dumps(asdict(status)))

    def _work(self, function: str) -> None:
        arguments = json.load(sys.stdin)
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
            message = f"It failed with {type(error).__name__}. See {self.path.stem}.log in the workspace."
            self._write(replace(status, state="failed", message=message))
            raise
        else:
            self._write(
                replace(status, state="done", done=1.0, message="" if result is None else str(result))
            )


def _process_of(status: JobStatus) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(status.pid)
        if abs(process.create_time() - status.born) < 2 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


if __name__ == "__main__":
    Job(Path(sys.argv[1]))._work(sys.argv[2])

import subprocess
import sys
import textwrap
import time
from contextlib import suppress

import psutil
import pytest

from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.jobs import Job, Worker


@pytest.fixture(autouse=True)
def chores(tmp_path, monkeypatch):
    source = """
        import os, time

        def pid(progress):
            return os.getpid()

        def sleep(progress):
            time.sleep(600)

        def crash(progress):
            os._exit(134)

        def fail(progress):
            raise KeyError("lost")
    """
    (tmp_path / "chores.py").write_text(textwrap.dedent(source))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")


@pytest.fixture
def worker():
    started = Worker()
    yield started
    started.stop()


def run(path, worker, chore):
    job = Job(path / "job.json", worker)
    job.start(f"chores:{chore}")
    job.wait()
    return int(job.status.message)


def ends(pid):
    with suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 30
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
    return True


def test_a_worker_stays_warm_through_an_error_and_is_replaced_after_a_crash(tmp_path, worker):
    first = run(tmp_path, worker, "pid")
    with pytest.raises(ProdsimError, match="KeyError"):
        run(tmp_path, worker, "fail")
    assert "lost" in (tmp_path / "job.log").read_text()
    assert run(tmp_path, worker, "pid") == first
    with pytest.raises(ProdsimError, match="stopped early"):
        run(tmp_path, worker, "crash")
    assert run(tmp_path, worker, "pid") != first


def test_an_idle_worker_ends(tmp_path):
    worker = Worker(idle_seconds=0.3)
    first = run(tmp_path, worker, "pid")
    assert ends(first)
    assert run(tmp_path, worker, "pid") != first
    worker.stop()


def test_a_busy_worker_ends_with_its_parent(tmp_path):
    script = (
        "import os, pathlib, sys; from prodsim_core.runtime.jobs import Job, Worker;"
        "job = Job(pathlib.Path(sys.argv[1]), Worker()); job.start('chores:sleep'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "job.json"], check=True)
    assert "chores" not in (tmp_path / "job.json").read_text()
    assert ends(Job(tmp_path / "job.json").status.pid)


def test_the_job_after_a_crash_never_goes_to_the_dying_process(tmp_path, worker, monkeypatch):
    first = run(tmp_path, worker, "pid")
    with pytest.raises(ProdsimError, match="stopped early"):
        run(tmp_path, worker, "crash")
    # This is what `poll` says until the last thread of a crashed process has gone.
    monkeypatch.setattr(subprocess.Popen, "poll", lambda self: None)
    assert run(tmp_path, worker, "pid") != first


def test_a_damaged_status_does_not_block_the_next_job(tmp_path, worker):
    (tmp_path / "job.json").write_text('{"state": "runn')
    assert run(tmp_path, worker, "pid") > 0

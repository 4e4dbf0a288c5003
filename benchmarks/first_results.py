"""How soon a new user sees something: python -m benchmarks.first_results CATALOG [--pictures FOLDER]

It times a default build of CATALOG until its preview and its whole are in use, and `prodsim demo` in a browser.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.browser import chromium, free_port, running
from prodsim_core import Workspace
from prodsim_core.workspace.background import job_of

_COMMAND = [sys.executable, "-m", "prodsim_core.cli"]
_PATIENCE = 600_000


def time_demo(folder: Path, pictures: Path | None) -> None:
    with chromium() as browser:
        page, port, started = browser.new_page(), free_port(), time.perf_counter()
        steps = {
            "the app is open": page.get_by_text("Which products are alike?"),
            "Home shows the catalog": page.get_by_text("Try one"),
            "Home shows every method": page.get_by_text("The skip-gram average with rare words"),
        }
        try:
            with running(
                [*_COMMAND, "demo", "-w", str(folder), "--no-browser", "--port", str(port)], port
            ) as server:
                page.goto(server.url)
                for number, (step, sign) in enumerate(steps.items()):
                    sign.first.wait_for(timeout=_PATIENCE)
                    print(f"demo: {step} after {time.perf_counter() - started:.1f} s", flush=True)
                    if pictures:
                        page.wait_for_timeout(1_000)
                        page.screenshot(path=pictures / f"demo-{number}.png")
        finally:
            job_of(Workspace(folder), "build").wait()
            for work in ("tour", "maps", "umaps"):
                job_of(Workspace(folder), work).cancel()


def time_build(catalog: Path, folder: Path) -> None:
    workspace, seen, started = Workspace(folder), None, time.perf_counter()
    process = subprocess.Popen(
        [*_COMMAND, "build", str(catalog), "-w", str(folder)], stderr=subprocess.DEVNULL
    )
    ended = False
    while not ended:
        ended = process.poll() is not None
        if workspace.is_built and (build := workspace.current).name != seen:
            seen = build.name
            print(
                f"build: {', '.join(build.methods)} after {time.perf_counter() - started:.1f} s", flush=True
            )
        time.sleep(0.05)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Path)
    parser.add_argument("--pictures", type=Path, help="Keep a screenshot of each step here.")
    given = parser.parse_args()
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        time_build(given.catalog, Path(scratch, "built"))
        time_demo(Path(scratch, "demo"), given.pictures)


if __name__ == "__main__":
    main()

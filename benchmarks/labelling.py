"""A crowd of simulated labelers with a crash midway, then key presses in a real browser on what they left.

python -m benchmarks.labelling DATA_FOLDER [--workspace DIR] [--labels URL] [--answers N]
"""

import argparse
import multiprocessing
import random
import tempfile
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.browser import chromium, serving
from prodsim_core import Workspace
from prodsim_core.labels.campaigns import Campaign, Plan
from prodsim_core.labels.store import LabelStore
from prodsim_core.labels.tasks.content import NO_SIDE

BUTTONS = ("left", "right", *NO_SIDE)
LABELERS = [f"labeler-{number}" for number in range(1, 21)]
PLAN = Plan(target=100_000, overlap_share=0.2, people_a_task=3, practice=0)
_PROCESSES = 4
_PRESSES = 200
_PATIENCE_SECONDS = 900

# From the key's own timestamp to the first frame after the next task is in the page.
_WATCH = """desk => {
  const root = desk.getRootNode();
  const shown = () => root.querySelector(".desk").dataset.task;
  document.addEventListener("keydown", event => {
    const before = shown();
    window.took = new Promise(resolve => {
      const observer = new MutationObserver(() => {
        if (shown() === before) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - event.timeStamp)));
      });
      observer.observe(root, {childList: true, subtree: true});
    });
  }, true);
}"""


@dataclass(frozen=True)
class Crowd:
    stored: int
    acknowledged: int
    acknowledged_before_kill: int
    repeated: int
    lost: int
    doubled: int
    over_cap: int
    seconds: float


def simulate(folder: Path, labels: str, answers_each: int, receipts: Path) -> Crowd:
    """Each answer is written to `receipts` once the store has acknowledged it."""
    store = LabelStore(labels)
    campaign = store.start_campaign(f"Simulated {uuid.uuid4().hex[:8]}", PLAN)
    receipts.write_text("")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["prodsim_core.labels.store", "prodsim_core.workspace.workspace"])
    started = time.monotonic()
    before_kill = 0
    for is_killed in (True, False):
        jobs = [
            (folder, labels, campaign, LABELERS[n::_PROCESSES], answers_each, receipts)
            for n in range(_PROCESSES)
        ]
        workers = [context.Process(target=_work, args=job) for job in jobs]
        for worker in workers:
            worker.start()
        while any(worker.is_alive() for worker in workers) and time.monotonic() < started + _PATIENCE_SECONDS:
            if (
                is_killed
                and (before_kill := receipts.read_text().count("\n")) >= answers_each * len(LABELERS) / 2
            ):
                break
            time.sleep(0.1)
        for worker in workers:
            worker.kill()
            worker.join()
    seconds = time.monotonic() - started

    lines = [line.split() for line in receipts.read_text().splitlines()]
    kept = {
        (name, task.id): task.answer
        for name in LABELERS
        for task in store.history(name).latest(2 * answers_each)
    }
    rows = store.export_answers(campaign.name)
    given = Counter(task for _, task in kept)
    caps = _caps(store)
    return Crowd(
        stored=len(rows),
        acknowledged=len(lines),
        acknowledged_before_kill=before_kill,
        repeated=sum(int(repeats) for *_, repeats in lines),
        lost=sum(kept.get((name, int(task))) != button for name, task, button, _ in lines),
        doubled=len(lines) - len({(name, task) for name, task, *_ in lines}) + len(rows) - len(kept),
        over_cap=sum(count > caps[task] for task, count in given.items() if task in caps),
        seconds=seconds,
    )


def _caps(store: LabelStore) -> dict[int, int]:
    with store._database.reading() as connection:
        return dict(connection.exec_driver_sql("SELECT id, wanted FROM prodsim_tasks WHERE wanted > 0").all())


def _work(
    folder: Path, labels: str, campaign: Campaign, names: list[str], answers: int, receipts: Path
) -> None:
    with ThreadPoolExecutor(len(names)) as threads:
        list(threads.map(partial(_label, Workspace(folder, labels), campaign, answers, receipts), names))


def _label(workspace: Workspace, campaign: Campaign, answers: int, receipts: Path, name: str) -> None:
    desk, dice = workspace.labels.desk(campaign, name), random.Random(name)
    left = answers - desk.tally().answers
    with receipts.open("a", buffering=1) as file:
        while left and (task := workspace.labels.next_task(desk, workspace.current)):
            button = dice.choices([*BUTTONS, "skip"], [44, 44, 4, 4, 1, 3])[0]
            if not desk.answer(task.id, button):
                raise RuntimeError("A first submission was refused.")
            if button != "skip":
                repeats = dice.random() < 0.25
                print(name, task.id, button, int(repeats), file=file)
                left -= 1
                if repeats:
                    desk.answer(task.id, dice.choice(BUTTONS))


def time_key_presses(folder: Path, labels: str) -> np.ndarray:
    with serving(folder, "--labels", labels) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(f"{server.url}/label?labeler=timed")
        page.locator(".desk").evaluate(_WATCH, timeout=120_000)
        took = []
        for press in range(_PRESSES):
            page.wait_for_timeout(100)
            page.keyboard.press(("ArrowLeft", "ArrowRight")[press % 2])
            took.append(page.evaluate("window.took"))
    return np.array(took)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--workspace", type=Path, help="Built already. Its own labels are left alone.")
    parser.add_argument("--labels", help="An empty PostgreSQL database, instead of a temporary SQLite file.")
    parser.add_argument("--answers", type=int, default=10_000, help="From the simulated labelers, in all.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        workspace = Workspace(arguments.workspace or scratch / "workspace")
        if not workspace.is_built:
            workspace.build(arguments.data / "catalogs" / "mercari_10k.tsv")
        own = LabelStore(scratch / "generation.sqlite")
        campaign = own.start_campaign("Generation")
        for count in (16, 60, 60):
            started = time.perf_counter()
            own.supply(campaign, workspace.current, count)
            print(
                f"{count} tasks from {len(workspace.current):,} products: {time.perf_counter() - started:.2f} s"
            )
        labels = arguments.labels or str(scratch / "labels.sqlite")
        print(simulate(workspace.folder, labels, arguments.answers // len(LABELERS), scratch / "receipts"))
        median, high = np.percentile(time_key_presses(workspace.folder, labels), [50, 95])
        print(f"Key press to next task: median {median:.0f} ms, p95 {high:.0f} ms")


if __name__ == "__main__":
    main()

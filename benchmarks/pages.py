"""Time the app in a real browser: first results, clicks, Insights, every page's first view, and many people.

python -m benchmarks.pages WORKSPACE [--people 20]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, Page

from benchmarks.browser import Server, chromium, serving
from benchmarks.scale import spread
from prodsim_core import Workspace
from prodsim_core.runtime.resources import APP_FOLDER

_RESULT = "section button.title"
_CLICKS = 40
_CLICKS_A_PERSON = 8
_PAUSE_MS = 5_000
# Timed inside the page, from the click to the frame that shows the new list.
_WALK = """async (results, [clicks, pause]) => {
  const root = results.closest(".root"), times = [];
  for (let click = 0; click < clicks; click++) {
    await new Promise(done => setTimeout(done, 150 + pause * 2 * Math.random()));
    const titles = root.querySelectorAll("section button.title"), started = performance.now();
    await new Promise((done, failed) => {
      new MutationObserver((_, observer) => { observer.disconnect(); requestAnimationFrame(done); })
        .observe(root, { childList: true });
      setTimeout(failed, 60000);
      titles[(click * 7 + 3) % titles.length].click();
    });
    times.push(performance.now() - started);
  }
  return times;
}"""


def opened(browser: Browser, url: str, ready: str = _RESULT) -> Page:
    page = browser.new_context(viewport={"width": 1280, "height": 720}).new_page()
    page.goto(url)
    page.wait_for_selector(ready, timeout=120_000)
    return page


def start_walking(page: Page, clicks: int, pause_ms: int) -> None:
    page.locator(".rankings").evaluate(f"(r, a) => {{ window.walk = ({_WALK})(r, a); }}", [clicks, pause_ms])


def many_people(browser: Browser, server: Server, ids: list[str]) -> None:
    pages = [
        opened(browser, f"{server.url}/{('explore', 'compare')[person % 2]}?id={product}")
        for person, product in enumerate(ids)
    ]
    for page in pages:
        start_walking(page, _CLICKS_A_PERSON, _PAUSE_MS)
    times = np.concatenate([page.evaluate("window.walk") for page in pages])
    errors = sum(page.get_by_test_id("stException").count() for page in pages)
    print(f"{len(ids)} people, each clicking every {_PAUSE_MS / 1000:g} s: {spread(times)}, {errors} errors")
    for page in pages:
        page.context.close()


def insights(browser: Browser, server: Server) -> None:
    for name in ("categories", "prices"):
        for visit in ("first", "second"):
            started = time.perf_counter()
            opened(browser, f"{server.url}/insights?list={name}", "section .lead").context.close()
            print(f"Insights' {name}, {visit} visit: {time.perf_counter() - started:.1f} s", flush=True)


def memory(server: Server) -> str:
    used = psutil.Process(server.process.pid).memory_info()
    return f"{used.rss / 2**30:.2f} GB resident, of which {used.shared / 2**30:.2f} GB is mapped files"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--people", type=int, default=20)
    arguments = parser.parse_args()
    build = Workspace(arguments.workspace).current
    known = np.logical_and.reduce([build.encoding(name).known for name in build.methods])
    ids = build.take(np.random.default_rng(0).choice(np.flatnonzero(known), arguments.people + 1))[
        "id"
    ].tolist()
    with chromium() as browser:
        started = time.perf_counter()
        with serving(arguments.workspace) as server:
            opened(browser, f"{server.url}/explore?id={ids[0]}").context.close()
            print(f"first results after starting the server: {time.perf_counter() - started:.1f} s")
            for name in ("explore", "compare"):
                page = opened(browser, f"{server.url}/{name}?id={ids[0]}")
                start_walking(page, _CLICKS, 0)
                print(
                    f"{name}, click to results: {spread(np.array(page.evaluate('window.walk')))}", flush=True
                )
                page.context.close()
            if arguments.people:
                many_people(browser, server, ids[1:])
            print("serving:", memory(server))
            insights(browser, server)
            for name in ["", *sorted(path.stem for path in (APP_FOLDER / "pages").glob("*.py"))]:
                started = time.perf_counter()
                page = opened(
                    browser, f"{server.url}/{name}", "[data-test-script-state=notRunning] :is(h1, .root)"
                )
                print(
                    f"{name or 'home'}, in a new browser tab: {time.perf_counter() - started:.1f} s",
                    flush=True,
                )
                page.context.close()
            print("after every page:", memory(server))


if __name__ == "__main__":
    main()

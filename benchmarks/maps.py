"""A map of a whole catalog: its time, memory and purity, the peers on the same products, and the page.

python -m benchmarks.maps WORKSPACE [--only PART]...

The workspace needs the methods cbow-wc and cbow-avg.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from scipy.spatial import KDTree

from benchmarks.browser import chromium, serving
from prodsim_core import MapSpec, Workspace, side_by_side
from prodsim_core.maps.maps import Maps
from prodsim_core.maps.product_map import ProductMap
from prodsim_core.maps.reduction import Reduction, spots_of
from prodsim_core.maps.scope import SAMPLE_SIZE, vectors_of

METHODS = ["cbow-wc", "cbow-avg"]
PEERS = {
    "tsne": "from openTSNE import TSNE; project = lambda points: TSNE().fit(points)",
    "umap": "from umap import UMAP; project = lambda points: UMAP().fit_transform(points)",
}
PEER_SECONDS = 200
# The small run lets the peer compile before its time starts.
PEER_RUN = f"""
import resource, time, numpy as np
points = np.load("points.npy")
project(points[:4_200])
start = time.process_time()
resource.setrlimit(resource.RLIMIT_CPU, [int(start) + {PEER_SECONDS}] * 2)
np.save("peer", project(points))
print(time.process_time() - start)
"""
PARTS = [*PEERS, "peers", "browser"]
DRAWN = "document.querySelector('.map-chart[aria-busy=false][data-points]')"
PAINTED = "new Promise(painted => requestAnimationFrame(() => setTimeout(painted)))"


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} s ({self.cpu:.2f} s of CPU)"


def timing(work: Callable[[], object]) -> Timing:
    def cpu() -> float:
        own = psutil.Process()
        return sum(sum(process.cpu_times()[:4]) for process in (own, *own.children(recursive=True)))

    wall_before, cpu_before = time.perf_counter(), cpu()
    work()
    return Timing(time.perf_counter() - wall_before, cpu() - cpu_before)


def median(timings: Sequence[Timing]) -> Timing:
    return Timing(*np.median([(one.wall, one.cpu) for one in timings], axis=0))


def purity(positions: np.ndarray, categories: np.ndarray) -> float:
    """The share of the 10 nearest in the picture that have a product's category. A shared dot counts once."""
    _, firsts = np.unique(positions.round(4), axis=0, return_index=True)
    positions, categories = positions[firsts], categories[firsts]
    asked = np.random.default_rng(0).permutation(len(positions))[:SAMPLE_SIZE]
    nearest = KDTree(positions).query(positions[asked], 11)[1][:, 1:]
    return float((categories[nearest] == categories[asked, None]).mean())


def ours(workspace: Workspace, projection: str, scratch: Path) -> ProductMap:
    """The whole request, with the start of the worker."""
    maps, spec = Maps(workspace.current, scratch, read_only=False), MapSpec(METHODS[0], projection)
    taken, shown = timing(lambda: maps.get(spec)), maps.get(spec)
    worker = Path(f"/proc/{psutil.Process().children()[-1].pid}/status").read_text()
    gigabytes = int(worker.split("VmHWM:")[1].split()[0]) / 1e6
    categories = shown.build.facets.category[shown.rows]
    whole, alone = (purity(shown.positions[:end], categories[:end]) for end in (None, SAMPLE_SIZE))
    print(
        f"{projection}, {len(shown):,} products: {taken}, {gigabytes:.1f} GB with mapped files; "
        f"purity {whole:.3f}, and {alone:.3f} on the sample alone",
        flush=True,
    )
    return shown


def peer(shown: ProductMap, scratch: Path) -> None:
    """With its defaults. It is handed the distinct rows, already reduced to 50 dimensions."""
    vectors, projection = vectors_of(shown.build.encoding(METHODS[0]), shown.rows), shown.spec.projection
    firsts, _ = spots_of(vectors)
    np.save(scratch / "points.npy", Reduction.of(vectors[firsts]).apply(vectors[firsts]))
    command = [sys.executable, "-W", "ignore", "-c", PEERS[projection] + PEER_RUN]
    done = subprocess.run(command, cwd=scratch, stdout=subprocess.PIPE, text=True)
    if done.returncode < 0:
        return print(f"  the peer: stopped after {PEER_SECONDS} s of CPU", flush=True)
    share = purity(np.load(scratch / "peer.npy"), shown.build.facets.category[shown.rows[firsts]])
    print(f"  the peer: {float(done.stdout):.0f} s of CPU; purity {share:.3f}", flush=True)


def in_the_browser(workspace: Workspace) -> None:
    for spec in side_by_side(METHODS):
        workspace.maps.get(spec)
    with serving(workspace.folder) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})

        def until_drawn(act: Callable[[str], object], given: str) -> Timing:
            return timing(lambda: (act(given), page.wait_for_function(DRAWN), page.evaluate(PAINTED)))

        for label, beside in ("one map", "none"), ("two maps", METHODS[1]):
            link = f"{server.url}/map?category=&m={METHODS[0]}&beside={beside}"
            first, *later = (until_drawn(page.goto, link) for _ in range(4))
            presses = [
                f"document.querySelector('[aria-label=\"Zoom {way}\"]').click()" for way in ("in", "out")
            ]
            zooms = [until_drawn(page.evaluate, press) for press in presses for _ in range(6)]
            print(f"{label}: opening its link {first}, then {median(later)}; a zoom {median(zooms)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--only", choices=PARTS, action="append")
    given = parser.parse_args()
    workspace, parts = Workspace(given.workspace), given.only or PARTS
    with tempfile.TemporaryDirectory() as scratch:
        for projection in filter(parts.__contains__, PEERS):
            shown = ours(workspace, projection, Path(scratch))
            if "peers" in parts:
                peer(shown, Path(scratch))
    if "browser" in parts:
        in_the_browser(workspace)


if __name__ == "__main__":
    main()

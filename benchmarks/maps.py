"""t-SNE and UMAP of 20,000 real products against their peers' defaults, and the time to draw the result.

python -m benchmarks.maps DATA_FOLDER [--workspace DIR] [--only PART]...
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from benchmarks.browser import chromium, serving
from prodsim_core import Workspace
from prodsim_core.maps.maps import Maps
from prodsim_core.maps.product_map import MapSpec, side_by_side
from prodsim_core.maps.reduction import nearest, principal_components, spots_of
from prodsim_core.maps.sample import draw_sample, vectors_of

METHODS = ["cbow-wc", "cbow-avg"]
PEERS = {"tsne": "from sklearn.manifold import TSNE as Peer", "umap": "from umap import UMAP as Peer"}
PEER_RUN = "import numpy as np; np.save('peer', Peer().fit_transform(np.load('points.npy')))"
PARTS = ["tsne", "umap-first", "umap-later", "browser"]


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:.1f} s ({self.cpu:.1f} s of CPU)"


def timing(work: Callable[[], object]) -> Timing:
    def cpu() -> float:
        own = psutil.Process()
        return sum(sum(process.cpu_times()[:4]) for process in (own, *own.children()))

    wall_before, cpu_before = time.perf_counter(), cpu()
    work()
    return Timing(time.perf_counter() - wall_before, cpu() - cpu_before)


def kept(points: np.ndarray, positions: np.ndarray) -> float:
    before, after = (nearest(space, 11)[0][:, 1:] for space in (points, positions))
    return float((before[:, :, None] == after[:, None, :]).any(axis=2).mean())


def against_peer(workspace: Workspace, part: str, scratch: Path) -> None:
    """Ours is the whole request, through the worker. The peer is handed the distinct rows, already reduced."""
    build, projection, compiled = workspace.current, part.partition("-")[0], workspace.folder / "compiled"
    _, vectors = vectors_of(build, draw_sample(build, ()), METHODS[0])
    firsts, _ = spots_of(vectors)
    points = principal_components(vectors[firsts])
    np.save(scratch / "points.npy", points)
    os.environ["NUMBA_CACHE_DIR"] = str(compiled / "ours")
    if part == "umap-first":
        shutil.rmtree(compiled, ignore_errors=True)
    elif part == "umap-later":  # The app has drawn another map before.
        Maps(build, scratch / "earlier", False).get(MapSpec(METHODS[1], "umap", build.facets.categories[0]))
    maps, spec = Maps(build, scratch / part, read_only=False), MapSpec(METHODS[0], projection)
    ours = timing(lambda: maps.get(spec))
    command = [sys.executable, "-W", "ignore", "-c", f"{PEERS[projection]}; {PEER_RUN}"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(compiled / "peer")}
    theirs = timing(lambda: subprocess.run(command, check=True, cwd=scratch, env=environment))
    our_share = kept(points, maps.get(spec).points[["x", "y"]].to_numpy()[firsts])
    their_share = kept(points, np.load(scratch / "peer.npy"))
    print(
        f"{part}, {vectors.shape[0]:,} products, {len(points):,} distinct: {ours} against {theirs}, "
        f"{theirs.wall / ours.wall:.1f}x; keeps {our_share:.3f} against {their_share:.3f}",
        flush=True,
    )


def in_the_browser(workspace: Workspace) -> None:
    for spec in side_by_side(METHODS):
        workspace.maps.get(spec)
    with serving(workspace.folder) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        for label, beside in ("one map", "none"), ("two maps", METHODS[1]):
            seconds = []
            for _ in range(4):
                start = time.perf_counter()
                page.goto(f"{server.url}/map?category=&m={METHODS[0]}&beside={beside}", wait_until="commit")
                page.wait_for_function("document.querySelector('.map-chart')?.dataset.points")
                page.evaluate("new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")
                seconds.append(time.perf_counter() - start)
            print(
                f"{label}, opening its link: first {seconds[0]:.2f} s, then {statistics.median(seconds[1:]):.2f} s"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--workspace", type=Path, help="Keep the build here, for the next run.")
    parser.add_argument("--only", choices=PARTS, action="append")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(given.workspace or Path(scratch) / "workspace")
        if not workspace.is_built:
            workspace.build(given.data / "catalogs" / "mercari_women_68k.csv.gz", methods=METHODS)
        for part in given.only or PARTS:
            if part == "browser":
                in_the_browser(workspace)
            else:
                against_peer(workspace, part, Path(scratch))


if __name__ == "__main__":
    main()

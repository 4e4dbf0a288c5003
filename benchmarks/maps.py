"""t-SNE and UMAP of 20,000 real products against their peers' defaults, and the time to draw the result.

python -m benchmarks.maps DATA_FOLDER [--workspace DIR] [--only peers|browser]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.browser import chromium, serving
from prodsim_core import Workspace
from prodsim_core.maps.maps import Maps
from prodsim_core.maps.product_map import MapSpec, side_by_side
from prodsim_core.maps.reduction import nearest, principal_components, spots_of
from prodsim_core.maps.sample import draw_sample, vectors_of

METHODS = ["cbow-wc", "cbow-avg"]
PEERS = {"tsne": "from sklearn.manifold import TSNE as Peer", "umap": "from umap import UMAP as Peer"}
PEER_RUN = "import numpy as np; np.save('peer', Peer().fit_transform(np.load('points.npy')))"
RUNS = [("tsne", "first run"), ("umap", "first run"), ("umap", "later")]


def kept(points: np.ndarray, positions: np.ndarray) -> float:
    before, after = (nearest(space, 11)[0][:, 1:] for space in (points, positions))
    return float((before[:, :, None] == after[:, None, :]).any(axis=2).mean())


def against_peers(workspace: Workspace, scratch: Path) -> None:
    """Ours is the whole request, through the worker. A peer is handed the distinct rows, already reduced."""
    build = workspace.current
    _, vectors = vectors_of(build, draw_sample(build, ()), METHODS[0])
    firsts, _ = spots_of(vectors)
    points = principal_components(vectors[firsts])
    np.save(scratch / "points.npy", points)
    print(f"{vectors.shape[0]:,} products, {len(points):,} distinct")
    # Empty caches of compiled code, as after installing.
    os.environ["NUMBA_CACHE_DIR"] = str(scratch / "our-numba")
    peer_environment = os.environ | {"NUMBA_CACHE_DIR": str(scratch / "peer-numba")}
    for number, (projection, when) in enumerate(RUNS):
        start = time.perf_counter()
        shown = Maps(build, scratch / str(number), read_only=False).get(MapSpec(METHODS[0], projection))
        ours = time.perf_counter() - start
        script = f"{PEERS[projection]}; {PEER_RUN}"
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-W", "ignore", "-c", script], check=True, cwd=scratch, env=peer_environment
        )
        theirs = time.perf_counter() - start
        our_share = kept(points, shown.points[["x", "y"]].to_numpy()[firsts])
        their_share = kept(points, np.load(scratch / "peer.npy"))
        print(
            f"{projection}, {when}: {ours:.1f} s against {theirs:.1f} s ({theirs / ours:.1f}x); "
            f"keeps {our_share:.3f} against {their_share:.3f} ({our_share / their_share:.0%})",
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
    parser.add_argument("--only", choices=["peers", "browser"])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(given.workspace or Path(scratch) / "workspace")
        if not workspace.is_built:
            workspace.build(given.data / "catalogs" / "mercari_women_68k.csv.gz", methods=METHODS)
        if given.only != "browser":
            against_peers(workspace, Path(scratch))
        if given.only != "peers":
            in_the_browser(workspace)


if __name__ == "__main__":
    main()

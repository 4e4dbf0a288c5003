"""Time a build, its searches and its commands.

python -m benchmarks.scale build FILE WORKSPACE
python -m benchmarks.scale search WORKSPACE
python -m benchmarks.scale commands WORKSPACE [--neighbours METHOD]
python -m benchmarks.scale changes WORKSPACE
python -m benchmarks.scale year WORKSPACE
python -m benchmarks.scale match FILE WORKSPACE
python -m benchmarks.scale vectors WORKSPACE
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from prodsim_core import Filter, Workspace
from prodsim_core.builds.build import Build
from prodsim_core.indexes.searcher import Neighbours, Searcher
from prodsim_core.indexes.setup import open_segments, recall
from prodsim_core.search.lookup import find_rows

_QUERIES = 100


def milliseconds(work: Callable[[Any], object], inputs: Iterable[Any]) -> np.ndarray:
    times = []
    for given in inputs:
        started = time.perf_counter()
        work(given)
        times.append(1000 * (time.perf_counter() - started))
    return np.array(times)


def spread(times: np.ndarray) -> str:
    return f"median {np.median(times):,.1f} ms, p95 {np.percentile(times, 95):,.1f} ms"


def run_command(*arguments: object, checkout: Path = Path()) -> str:
    """Wall time and peak memory of a process that runs `checkout`'s code. Its own memory includes its helpers'."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "prodsim_core.cli", *map(str, arguments)]
    environment = {**os.environ, "PYTHONPATH": str(checkout.resolve())}  # For its worker processes.
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=checkout, env=environment)
    watched, own = psutil.Process(process.pid), 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            memories = [each.memory_info() for each in (watched, *watched.children(recursive=True))]
            own = max(own, sum(memory.rss - memory.shared for memory in memories))
        time.sleep(0.02)
    if ended[1]:
        raise SystemExit(f"prodsim {arguments[0]} failed")
    seconds, resident = time.perf_counter() - started, ended[2].ru_maxrss / 2**20
    return f"{seconds:,.2f} s, {own / 2**30:.2f} GB of its own, {resident:.2f} GB with mapped files"


def price_band(build: Build, share: float) -> Filter:
    """Prices from the middle of the catalog's: a filter unrelated to the query."""
    values, counts = np.unique(build.facets.price, return_counts=True)
    totals = np.concatenate([[0], np.cumsum(counts)]) / len(build)
    low, high = np.unravel_index(np.abs(totals[None] - totals[:, None] - share).argmin(), (len(totals),) * 2)
    return Filter(min_price=values[low], max_price=values[high - 1])


def category_of_size(build: Build, share: float) -> Filter:
    """The hard case for an index: what is kept lies together, mostly far from the query."""
    counts = np.bincount(build.facets.category)
    branches = build.facets.branches
    return Filter(
        categories=[min(branches, key=lambda path: abs(counts[branches[path]].sum() / len(build) - share))]
    )


def exact_searcher(build: Build, name: str) -> Searcher:
    segments, layout = build.segments(name)
    indexes = [folder / "index" for folder in layout.folders(build.folder / "methods" / name)]
    return open_segments(indexes, build.method(name), segments, layout, None)


def timed_search(build: Build, name: str, rows: np.ndarray, wanted: Filter) -> tuple[np.ndarray, float]:
    """Each query's milliseconds, the filter's own work included, and the recall."""
    searcher = build.searcher(name)
    found: list[Neighbours] = []

    def ask(row: int) -> None:
        found.append(searcher.search_listed(np.array([row]), 10, wanted.select(build.facets)))

    exact = exact_searcher(build, name)
    truth = exact.search_listed(rows, 10, wanted.select(build.facets))
    times = milliseconds(ask, rows)
    together = Neighbours(
        np.repeat(np.arange(len(rows)), [len(one.rows) for one in found]),
        np.concatenate([one.rows for one in found]),
        np.concatenate([one.scores for one in found]),
    )
    return times, recall(together, truth)


def peer_milliseconds(vectors: np.ndarray, rows: np.ndarray) -> float:
    from sklearn.metrics.pairwise import cosine_similarity

    times = milliseconds(lambda row: np.argsort(-cosine_similarity(vectors[[row]], vectors)[0]), rows)
    return float(np.median(times))


def search(workspace: Workspace) -> None:
    """Exact search runs first, so the files are in the system's cache, as on a server in use."""
    build = workspace.current
    filters = {"none": Filter()} | {
        f"{kind.__name__} {share:.1%}": kind(build, share)
        for share in (0.1, 0.001)
        for kind in (price_band, category_of_size)
    }
    for name in build.methods:
        encoding = build.encoding(name)
        rows = np.random.default_rng(1).choice(np.flatnonzero(encoding.known), _QUERIES, replace=False)
        for label, wanted in filters.items():
            times, found = timed_search(build, name, rows, wanted)
            print(f"{name}, filter {label}: {spread(times)}, recall@10 {found:.3f}", flush=True)
            if label == "none" and not build.method(name).pool:
                peer = peer_milliseconds(encoding.vectors, rows[:3])
                print(f"  scikit-learn: {peer:,.0f} ms, {peer / np.median(times):,.0f}x")
    typed = [" ".join(title.split()[:2])[:-1] for title in build.take(rows)["title"]]
    print(f"shoppers' queries: {spread(milliseconds(workspace.similar, typed))}")
    print(f"product search: {spread(milliseconds(lambda text: find_rows(build, text), typed))}")


def commands(workspace: Workspace, neighbours: str | None) -> None:
    build = workspace.current
    product = build.take([len(build) // 2]).iloc[0]
    where = ("-w", workspace.folder)
    print("--help:", run_command("--help"))
    for name in build.methods:
        print(f"similar --id, {name}:", run_command("similar", *where, "--id", product["id"], "-m", name))
        print(
            f"similar TEXT, {name}:", run_command("similar", *where, product["title"], "-m", name), flush=True
        )
    with tempfile.TemporaryDirectory() as scratch:
        new, out = Path(scratch) / "new.csv", ("--out", Path(scratch) / "out.csv")
        build.take(np.arange(300))[["title", "brand", "category"]].to_csv(new, index=False)
        print("price, 300 listings:", run_command("price", new, *where, *out))
        print("match, 300 listings:", run_command("match", new, *where, *out))
        print("evaluate:", run_command("evaluate", *where))
        print("report:", run_command("report", *where, "--out", Path(scratch) / "report.html"))
        print("map:", run_command("map", *where, *out), flush=True)
        if neighbours:
            print(f"neighbours, {neighbours}:", run_command("neighbours", *where, "-m", neighbours, *out))


def write_changes(build: Build, folder: Path) -> dict[str, tuple[object, ...]]:
    """The arguments of an update and of two tunings, by what they do."""
    some = build.take(np.random.default_rng(0).choice(len(build), 1_500, replace=False))
    new, at_random, by_brand = (folder / f"{name}.csv" for name in ("new", "at_random", "by_brand"))
    added = some.head(300)[["title", "brand", "category", "price"]]
    added.assign(id=[f"new-{number}" for number in range(300)]).to_csv(new, index=False)
    titles = some["title"].to_numpy().reshape(-1, 3)
    pd.DataFrame(titles, columns=["anchor", "positive", "negative"]).to_csv(at_random, index=False)
    kin = some[some["brand"] != ""].groupby("brand")["title"].shift().dropna().head(500)
    sides = {"anchor": some["title"][kin.index], "positive": kin, "negative": titles[: len(kin), 2]}
    pd.DataFrame(sides).query("anchor != positive != negative != anchor").to_csv(by_brand, index=False)
    return {
        "update, 300 new listings": ("update", new),
        "tune, 500 random triplets": ("tune", "--triplets", at_random),
        f"tune, {len(kin)} triplets that teach the brand": ("tune", "--triplets", by_brand),
    }


def changes(workspace: Workspace) -> None:
    """Each makes a new build, which is deleted again."""
    build = workspace.current
    with tempfile.TemporaryDirectory() as scratch:
        for label, arguments in write_changes(build, Path(scratch)).items():
            print(f"{label}:", run_command(*arguments, "-w", workspace.folder), flush=True)
            made = workspace.current.name
            workspace.use(build.name)
            workspace.delete(made)


def year(workspace: Workspace) -> None:
    """365 updates of 300 listings: 100 new ones and 200 new prices. It changes the workspace for good."""
    random, seconds = np.random.default_rng(0), []
    for night in range(366):
        build = workspace.current
        if night % 73 == 0:
            files = {
                (stat := path.stat()).st_ino: stat.st_size for path in workspace.folder.glob("builds/**/*.*")
            }
            times, found = timed_search(
                build, build.default_method, random.choice(len(build), _QUERIES), Filter()
            )
            print(
                f"night {night}: {sum(files.values()) / 2**30:.2f} GB, {spread(times)}, recall {found:.3f}",
                flush=True,
            )
        some = build.take(random.choice(len(build), 300, replace=False))[["id", "title", "category", "price"]]
        some.loc[:99, "id"], some["price"] = [f"{night}-{number}" for number in range(100)], some["price"] + 1
        some.loc[:99, "title"] += " again"
        seconds += list(milliseconds(workspace.update, [some]) / 1_000)
    print(
        f"updates: median {np.median(seconds):.1f} s, mean {np.mean(seconds):.1f} s, longest {max(seconds):.0f} s"
    )


def match(file: Path, workspace: Workspace) -> None:
    """10,000 of a file's listings against 100,000 others."""
    products = pd.read_parquet(file)[:110_000]
    workspace.build(products[:100_000], methods="hybrid")
    with tempfile.TemporaryDirectory() as scratch:
        products[100_000:].to_csv(theirs := Path(scratch, "theirs.csv"), index=False)
        print(
            "match:", run_command("match", theirs, "-w", workspace.folder, "--out", Path(scratch, "out.csv"))
        )


def vectors(workspace: Workspace, width: int = 768) -> None:
    """Generated vectors: the catalog's own from `concat-layer`, turned into more dimensions, with some noise."""
    build, random = workspace.current, np.random.default_rng(0)
    own = build.encoding("concat-layer").vectors
    turn = random.standard_normal((own.shape[1], width), dtype=np.float32)
    with tempfile.TemporaryDirectory() as scratch:
        file, ids = Path(scratch, "vectors.npy"), Path(scratch, "ids.parquet")
        wide = np.lib.format.open_memmap(file, "w+", np.float32, (len(build), width))
        for start in range(0, len(build), 50_000):
            part = own[start : start + 50_000] @ turn
            wide[start : start + 50_000] = part + 0.2 * random.standard_normal(part.shape, dtype=np.float32)
        del wide
        build.column("id").to_frame().to_parquet(ids)
        print("add:", run_command("add", "wide", "--vectors", file, "--ids", ids, "-w", workspace.folder))
    times, found = timed_search(workspace.current, "wide", random.choice(len(build), _QUERIES), Filter())
    print(f"search: {spread(times)}, recall@10 {found:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "what", choices=["build", "search", "commands", "changes", "year", "match", "vectors"]
    )
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--neighbours", metavar="METHOD")
    arguments = parser.parse_args()
    workspace = Workspace(arguments.paths[-1])
    if arguments.what == "build":
        print("build:", run_command("build", arguments.paths[0], "-w", workspace.folder))
        for name, record in workspace.current.manifest.methods.items():
            print(
                f"  {name}: {record.seconds:,.0f} s, {record.dimensions} wide, recall {record.search.recall:.3f}"
            )
    elif arguments.what == "match":
        match(arguments.paths[0], workspace)
    elif arguments.what == "vectors":
        vectors(workspace)
    elif arguments.what == "search":
        search(workspace)
    elif arguments.what == "year":
        year(workspace)
    elif arguments.what == "changes":
        changes(workspace)
    else:
        commands(workspace, arguments.neighbours)


if __name__ == "__main__":
    main()

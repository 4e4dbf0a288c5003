"""`prodsim api` under wrk, on loopback, and a plain FastAPI service with MiniLM and faiss beside it.

python -m benchmarks.api WORKSPACE [--method NAME] [--peer FOLDER]

It saves rules called "benchmark" in the workspace, and deletes them at the end.
Products and queries are drawn at random from 20,000, and neither service keeps answers.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pandas as pd
import psutil
from fastapi import FastAPI, Response

from benchmarks.browser import Server, free_port, running
from prodsim_core import Build, Rules, Workspace

_NAME, _MODEL = "benchmark", "sentence-transformers/all-MiniLM-L6-v2"
_DRAWN, _TIMED_IN_PYTHON = 20_000, 300
_PEER_ENCODED, _PEER_CLUSTERS, _PEER_PROBES = 4_000, 1_024, 8
_WRK_SCRIPT = """
local paths = {}
for line in io.lines(os.getenv("PATHS")) do paths[#paths + 1] = line end
request = function() return wrk.format("GET", paths[math.random(#paths)]) end
done = function(summary, latency)
  local errors = summary.errors
  io.write(string.format("[%d, %d, %d, %d, %d]\\n", summary.requests, summary.duration, latency:percentile(50),
    latency:percentile(99), errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
"""


def storefront_rules(build: Build, method: str | None) -> Rules:
    """A condition that leaves out some products, two rules that follow the product, and a cap."""
    where = f"price>{np.nanpercentile(build.facets.price, 10)}" if build.facets.has_prices else "title~a"
    return Rules(where=where, same_category=True, other_brand=True, at_most={"brand": 2}, method=method)


def typed_queries(titles: Sequence[str], random: np.random.Generator) -> list[str]:
    """Two or three words in a row from each title."""
    queries = []
    for words in map(str.split, titles):
        length = int(random.integers(2, 4))
        start = int(random.integers(max(len(words) - length, 0) + 1))
        queries.append(" ".join(words[start : start + length]))
    return queries


def milliseconds(call: Callable[[int], object]) -> str:
    """Of CPU time, after the calls in which files are read."""
    times = []
    for number in range(_TIMED_IN_PYTHON + 20):
        started = time.process_time()
        call(number)
        times.append(1000 * (time.process_time() - started))
    return f"mean {np.mean(times[20:]):.2f} ms, p99 {np.percentile(times[20:], 99):.1f} ms"


def in_python(workspace: Workspace, rows: np.ndarray, ids: list[str], queries: list[str]) -> None:
    method = workspace.rules.get(_NAME).method or workspace.current.default_method
    searcher, similar = workspace.current.searcher(method), partial(workspace.similar, methods=method)
    for label, call in {
        "The search alone": lambda n: searcher.search_listed(rows[n : n + 1], 10),
        "similar(id=).table": lambda n: similar(id=ids[n]).table,
        "similar(id=, rules=).table": lambda n: similar(id=ids[n], rules=_NAME).table,
        "similar(text).table": lambda n: similar(queries[n]).table,
    }.items():
        print(f"{label}: {milliseconds(call)}", flush=True)


def under_wrk(server: Server, asked: Sequence[dict[str, str]], seconds: int, connections: int) -> str:
    processes = [top := psutil.Process(server.process.pid), *top.children()]

    def cpu_seconds() -> np.ndarray:
        return np.array([sum(process.cpu_times()[:2]) for process in processes])

    with tempfile.TemporaryDirectory() as scratch:
        paths, script = Path(scratch, "paths"), Path(scratch, "script.lua")
        paths.write_text("".join(f"/similar?{urlencode(each)}\n" for each in asked))
        script.write_text(_WRK_SCRIPT)
        for duration in (2, seconds):  # The first run warms up.
            command = ["wrk", "-t1", f"-c{connections}", f"-d{duration}s", "-s", script, server.url]
            before = cpu_seconds()
            printed = subprocess.check_output(command, text=True, env={**os.environ, "PATHS": str(paths)})
    requests, microseconds, median, p99, failed = json.loads(printed.splitlines()[-1])
    used = cpu_seconds() - before
    return (
        f"{1e6 * requests / microseconds:,.0f} a second, median {median / 1000:.1f} ms, p99 {p99 / 1000:.1f} ms, "
        f"{failed} failed; {1000 * used.sum() / requests:.2f} ms of CPU each, "
        f"{used.max() / used.sum():.0%} of it in one process"
    )


@contextmanager
def started(arguments: Sequence[str], environment: dict[str, str]) -> Iterator[Server]:
    port = free_port()
    with running([sys.executable, "-m", *arguments, "--port", str(port)], port, environment) as server:
        try:
            build_opener(ProxyHandler({})).open(f"{server.url}/similar?q=lamp", timeout=300).read()
            while any(child.cpu_percent(1) > 5 for child in psutil.Process(server.process.pid).children()):
                pass  # Another worker is still loading.
            yield server
        finally:
            server.process.terminate()  # Unlike a kill, this ends its workers.
            server.process.wait()


def write_peer(folder: Path, build: Build) -> None:
    """Encoding 1.5 million titles takes hours, so the index is filled with noisy copies of a sample's vectors.

    That gives the peer's speed, and says nothing of its results.
    """
    import faiss
    from sentence_transformers import SentenceTransformer

    random, titles = np.random.default_rng(0), build.column("title")
    sample = titles.sample(min(len(titles), _PEER_ENCODED), random_state=0).tolist()
    encoded = SentenceTransformer(_MODEL).encode(sample, normalize_embeddings=True)
    clusters = min(_PEER_CLUSTERS, len(titles) // 40 + 1)
    index = faiss.index_factory(encoded.shape[1], f"IVF{clusters},SQ8", faiss.METRIC_INNER_PRODUCT)
    for start in range(0, len(titles), 50_000):
        vectors = encoded[random.integers(len(encoded), size=min(50_000, len(titles) - start))]
        vectors += 0.02 * random.standard_normal(vectors.shape, dtype=np.float32)
        if not index.is_trained:
            index.train(vectors)
        index.add(vectors)
    folder.mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"id": build.column("id"), "title": titles}).to_parquet(folder / "products.parquet")
    faiss.write_index(index, str(folder / "index.faiss"))


def peer() -> FastAPI:
    import faiss
    from sentence_transformers import SentenceTransformer

    folder, app = Path(os.environ["PEER"]), FastAPI()
    model, index = SentenceTransformer(_MODEL), faiss.read_index(str(folder / "index.faiss"))
    ids, titles = (column.tolist() for _, column in pd.read_parquet(folder / "products.parquet").items())
    index.nprobe, answered = _PEER_PROBES, count(1)

    @app.get("/similar")
    async def similar(q: str, response: Response) -> list[dict[str, str | float]]:
        if next(answered) % 20 == 0:  # As ours does, or one process would take all the connections.
            response.headers["connection"] = "close"
        scores, rows = index.search(model.encode([q], normalize_embeddings=True), 10)
        found = zip(rows[0].tolist(), scores[0].tolist(), strict=True)
        return [{"id": ids[row], "title": titles[row], "score": score} for row, score in found]

    return app


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--method")
    parser.add_argument("--peer", type=Path, help="Time the peer too. Its index is kept in this folder.")
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--connections", type=int, default=4)
    parser.add_argument("--workers", default="2")
    given = parser.parse_args()
    workspace, random = Workspace(given.workspace), np.random.default_rng(0)
    build, load = workspace.current, partial(under_wrk, seconds=given.seconds, connections=given.connections)
    rows = random.integers(len(build), size=_DRAWN)
    ids, queries = (
        build.column("id")[rows].tolist(),
        typed_queries(build.column("title")[rows].tolist(), random),
    )
    rules = storefront_rules(build, given.method)
    method = {"method": rules.method or build.default_method}
    print(f"{len(build):,} products, {method['method']}; rules: {rules}")
    workspace.rules.save(_NAME, rules)
    try:
        in_python(workspace, rows, ids, queries)
        with started(
            ["prodsim_core.cli", "api", "-w", str(workspace.folder), "--workers", given.workers], {}
        ) as server:
            print("Lists with rules:", load(server, [{"id": id, "rules": _NAME} for id in ids]), flush=True)
            print("Typed queries:", load(server, [{"q": query} | method for query in queries]), flush=True)
    finally:
        workspace.rules.delete(_NAME)
    if given.peer:
        if not (given.peer / "index.faiss").exists():
            write_peer(given.peer, build)
        command = [
            "uvicorn",
            "benchmarks.api:peer",
            "--factory",
            "--log-level",
            "warning",
            "--workers",
            given.workers,
        ]
        command += ["--timeout-worker-healthcheck", "120"]
        with started(command, {"PEER": str(given.peer), "OMP_NUM_THREADS": "1"}) as server:
            print("The peer's typed queries:", load(server, [{"q": query} for query in queries]))


if __name__ == "__main__":
    main()

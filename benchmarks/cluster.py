"""Build, export and match on two Ray nodes on the loopback, losing one, and compare with a local run.

python -m benchmarks.cluster PARQUET_FOLDER SCRATCH [--methods A,B] [--matched N] [--duplicates]
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from prodsim_core import Workspace

LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


@contextmanager
def two_nodes() -> Iterator[tuple[Any, Callable[[], object]]]:
    """The cluster, and what adds a node to it."""
    os.environ |= LOOPBACK_ONLY
    import ray
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # The dashboard process asks cloud metadata addresses where it runs, even with usage statistics off.
    Node.start_api_server = lambda *arguments, **options: None
    small = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 500_000_000}
    quick_to_notice = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
    cluster = Cluster(
        True, head_node_args={**small, "include_dashboard": False, "_system_config": quick_to_notice}
    )
    try:
        yield cluster, lambda: cluster.add_node(**small)
    finally:
        ray.shutdown()
        cluster.shutdown()


def run(
    folder: Path, parts: Path, arguments: argparse.Namespace, address: str | None, progress: Any
) -> dict[str, Any]:
    workspace, results = Workspace(folder), {}

    def theirs() -> Any:
        listed = workspace.current.take(np.arange(arguments.matched))
        return listed[["id"]].assign(title=listed["title"].str.lower() + " new")

    steps = {
        "build": lambda: workspace.build(
            parts, methods=arguments.methods, ray_address=address, progress=progress
        ),
        "neighbours": lambda: workspace.lists(workspace.current.methods[-1], ray_address=address).table,
        "match": lambda: workspace.match(theirs(), ray_address=address).table,
        **(
            {"duplicates": lambda: workspace.insights.duplicates(ray_address=address).table}
            if arguments.duplicates
            else {}
        ),
    }
    for name, step in steps.items():
        started, own = time.perf_counter(), time.process_time()
        results[name] = step()
        seconds = f"{time.perf_counter() - started:,.0f} s, with {time.process_time() - own:,.0f} s of CPU"
        print(f"{'Ray' if address else 'Local'}, {name}: {seconds} in this process", flush=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--methods", default="hybrid,cbow-wc")
    parser.add_argument("--matched", type=int, default=2_000)
    parser.add_argument("--duplicates", action="store_true")
    arguments = parser.parse_args()
    with two_nodes() as (cluster, add_node):
        doomed = [add_node()]

        def losing_a_node(stage: str, done: float) -> None:
            if "storing" in stage and 0.2 < done < 0.8 and doomed:
                cluster.remove_node(doomed.pop(), allow_graceful=False)
                print("Lost a node.", flush=True)
                add_node()

        remote = run(arguments.scratch / "remote", arguments.parts, arguments, cluster.address, losing_a_node)
    local = run(arguments.scratch / "local", arguments.parts, arguments, None, lambda stage, done: None)
    print("Same products:", remote["build"].products.equals(local["build"].products))
    for name in local["build"].methods:
        ours, theirs = (each["build"].encoding(name).vectors for each in (remote, local))
        print(f"Largest gap in the vectors of {name}: {abs(ours - theirs).max():.1e}")
    for name in list(local)[1:]:
        columns = [
            column for column in ("query_id", "group", "rank", "id", "decision") if column in local[name]
        ]
        alike = len(remote[name][columns].merge(local[name][columns])) / max(
            len(local[name]), len(remote[name])
        )
        print(f"Rows of {name} that are the same: {alike:.4f}")


if __name__ == "__main__":
    main()

"""A real Ray cluster of two nodes on loopback."""

import importlib.util
import os
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.browser import free_port
from prodsim_core import ProdsimError, Workspace

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the 'ray' extra")

LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
BUILD_LOSING_A_NODE = """
import sys
import ray
from ray._private.node import Node
from ray.cluster_utils import Cluster
from prodsim_core import Workspace

# The dashboard process asks cloud metadata addresses where it runs, even with usage statistics off.
Node.start_api_server = lambda *arguments, **options: None
small = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100_000_000}
quick_to_notice = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
cluster = Cluster(True, head_node_args={**small, "include_dashboard": False, "_system_config": quick_to_notice})
try:
    workers = [cluster.add_node(**small)]

    def progress(stage, done):
        if "storing" in stage and 0.2 < done < 0.8 and workers:
            assert sum(node["Alive"] for node in ray.nodes()) == 2
            cluster.remove_node(workers.pop(), allow_graceful=False)

    methods = ["hybrid", "cbow-wc"]
    Workspace(sys.argv[1]).build(sys.argv[2], methods=methods, ray_address=cluster.address, progress=progress)
    assert not workers
finally:
    ray.shutdown()
    cluster.shutdown()
"""


def test_the_cluster_gives_the_same_vectors_though_a_node_dies(catalog, tmp_path):
    (parts := tmp_path / "parts").mkdir()
    for number, start in enumerate((0, 400)):
        rows = catalog.products.iloc[start : start + 400]
        rows[["id", "title", "brand", "category"]].to_parquet(parts / f"part-{number}.parquet")
    command = [sys.executable, "-c", BUILD_LOSING_A_NODE, tmp_path / "remote", parts]
    subprocess.run(command, env={**os.environ, **LOOPBACK_ONLY}, check=True, timeout=600)
    remote = Workspace(tmp_path / "remote").current
    local = Workspace(tmp_path / "local").build(parts, methods=remote.methods)
    assert len(remote) == 800
    for name in ("hybrid", "cbow-wc"):
        assert np.array_equal(remote.encoding(name).known, local.encoding(name).known)
        assert abs(remote.encoding(name).vectors - local.encoding(name).vectors).max() < 1e-3
        assert remote.neighbours(name, 3).scores == pytest.approx(local.neighbours(name, 3).scores, abs=1e-2)


def test_a_cluster_that_is_down_gives_a_clear_message(catalog, tmp_path, monkeypatch):
    for name, value in LOOPBACK_ONLY.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ProdsimError, match="No Ray cluster answers"):
        Workspace(tmp_path).build(catalog, ray_address=f"127.0.0.1:{free_port()}")

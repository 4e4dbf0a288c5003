"""A real Ray cluster of two nodes on loopback."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.browser import free_port
from benchmarks.cluster import LOOPBACK_ONLY
from prodsim_core import ProdsimError, Workspace

pytestmark = [
    pytest.mark.slow("Ray"),
    pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the 'ray' extra"),
]


def test_the_cluster_gives_the_local_results_though_a_node_dies(catalog, tmp_path):
    (parts := tmp_path / "parts").mkdir()
    for number, start in enumerate((0, 400)):
        rows = catalog.products.iloc[start : start + 400]
        rows[["id", "title", "brand", "category"]].to_parquet(parts / f"part-{number}.parquet")
    options = ["--methods", "hybrid,tfidf", "--matched", "60", "--duplicates"]
    command = [sys.executable, "-m", "benchmarks.cluster", parts, tmp_path, *options]
    said = subprocess.check_output(command, text=True, timeout=600, cwd=Path(__file__).parents[2])
    assert "Lost a node." in said and "Same products: True" in said
    assert [float(gap) < 1e-3 for gap in re.findall(r"Largest gap .*: (.*)", said)] == [True] * 2
    assert re.findall(r"that are the same: (.*)", said) == ["1.0000"] * 3


def test_ray_client_is_explained(catalog, tmp_path):
    with pytest.raises(ProdsimError, match="run it on one of them"):
        Workspace(tmp_path).build(catalog, ray_address="ray://127.0.0.1:1")


def test_a_cluster_that_is_down_gives_a_clear_message(catalog, tmp_path, monkeypatch):
    for name, value in LOOPBACK_ONLY.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ProdsimError, match="No Ray cluster answers"):
        Workspace(tmp_path).build(catalog, ray_address=f"127.0.0.1:{free_port()}")

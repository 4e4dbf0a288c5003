"""What Windows and macOS do otherwise, acted out on Linux."""

import os
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import psutil
import pytest

from prodsim_core import Workspace
from prodsim_core.runtime.jobs import Job

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it acts out other systems on Linux")


@pytest.fixture
def windows_locks(monkeypatch):
    rename = os.rename

    def refusing(source, target):
        mapped = (Path(region.path) for region in psutil.Process().memory_maps())
        if any(path.is_relative_to(source) for path in mapped):
            raise PermissionError(13, "Access is denied")
        rename(source, target)

    monkeypatch.setattr(os, "rename", refusing)


def test_builds_are_made_and_deleted_while_their_files_are_mapped(windows_locks, catalog, tmp_path):
    workspace = Workspace(tmp_path)
    first = workspace.build(catalog, methods=["tfidf", "cbow-avg"])
    held = first.encoding("tfidf")
    workspace.update(catalog.products[["id", "price"]][:3].assign(price=1.0))
    assert workspace.builds(verify=True)["whole"].tolist() == [True, True]
    assert sorted(path.name for path in (workspace.current.folder / "methods").iterdir()) == [
        "cbow-avg",
        "tfidf",
    ]
    workspace.delete(first.name)
    assert workspace.builds()["build"].tolist() == [workspace.current.name]
    assert held.known.all() and len(workspace.similar("speaker", k=3).table) == 3


def test_a_status_is_written_and_read_although_its_file_is_in_use_for_a_moment(monkeypatch, tmp_path):
    for name in "replace", "read_bytes":

        def refusing(*arguments, real=getattr(Path, name), turns=cycle([True, False])):  # noqa: B008
            if next(turns):
                raise PermissionError(13, "Access is denied")
            return real(*arguments)

        monkeypatch.setattr(Path, name, refusing)
    job = Job(tmp_path / "job.json")
    job._work("builtins:dict", {})
    assert job.status.state == "done"


def test_without_faiss_and_torch_a_large_catalog_builds_and_says_what_it_left_out(catalog_file, tmp_path):
    script = """
import sys
sys.modules.update(faiss=None, torch=None)
from prodsim_core import Workspace
from prodsim_core.indexes import index
index.EXACT_UP_TO = 100
shop = Workspace(sys.argv[2])
build = shop.build(sys.argv[1], methods=["hybrid", "concat-layer"])
print(len(shop.similar("speaker", k=3).table), build.manifest.left_out)
"""
    done = subprocess.run(
        [sys.executable, "-c", script, catalog_file, tmp_path], capture_output=True, text=True
    )
    assert done.stdout.startswith("3 {'concat-layer'") and "PyTorch" in done.stdout, done.stderr

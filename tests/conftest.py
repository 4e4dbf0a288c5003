"""A small generated catalog and its workspace, built once for all tests."""

import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from prodsim_core import Workspace
from prodsim_core.catalog.exports import write_table
from prodsim_core.cli.main import main
from prodsim_core.demo.generate import generate_catalog
from prodsim_core.methods.registry import METHODS
from prodsim_core.runtime import inheritance
from prodsim_core.runtime.jobs import Job
from tests.drawing import write_model

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

FILE_COLUMNS = ["id", "title", "description", "brand", "category", "price", "condition", "shipping"]


def generated_catalog():
    return generate_catalog(800, seed=1)


def build_once(catalog, folder):
    if not Workspace(folder).is_built:
        Workspace(folder).build(catalog)
    return Workspace(folder)


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    """A method that one test registers, such as the manual's example, must not enter another's builds."""
    monkeypatch.setattr(METHODS, "added", {})
    monkeypatch.setattr(inheritance, "senders", {})


@pytest.fixture(scope="module")
def jobs_in_this_process():
    """For modules that test a job's result, and not its process, which would take seconds to start."""

    def start(job, function, **arguments):
        job.path.parent.mkdir(parents=True, exist_ok=True)
        job._work(function, json.loads(json.dumps(arguments, default=os.fspath)))
        return True

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Job, "start", start)
        yield


@pytest.fixture(scope="session")
def catalog():
    return generated_catalog()


@pytest.fixture(scope="session")
def catalog_file(catalog, tmp_path_factory):
    path = tmp_path_factory.mktemp("catalog") / "catalog.csv"
    write_table(catalog.products[FILE_COLUMNS], path)
    return path


@pytest.fixture(scope="session")
def built_folder(catalog, tmp_path_factory):
    """Do not write here: take `workspace` for that. PRODSIM_TEST_WORKSPACE keeps it between runs."""
    folder = Path(os.environ.get("PRODSIM_TEST_WORKSPACE") or tmp_path_factory.mktemp("built"))
    build_once(catalog, folder)
    return folder


@pytest.fixture(scope="session")
def build(built_folder):
    return Workspace(built_folder).current


@pytest.fixture(scope="session")
def picture_model(tmp_path_factory):
    pytest.importorskip("transformers", reason="the 'picture' extra is not installed")
    return write_model(tmp_path_factory.mktemp("model"))


@pytest.fixture
def workspace(built_folder, tmp_path):
    """A copy of the built workspace, for one test to change."""
    return Workspace(shutil.copytree(built_folder, tmp_path / "workspace"))


@pytest.fixture
def prodsim(monkeypatch, capsys):
    """Run the command in this process: `prodsim("similar", ...)` gives `.code`, `.out` and `.err`."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["prodsim", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code or 0, out=printed.out, err=printed.err)

    return run

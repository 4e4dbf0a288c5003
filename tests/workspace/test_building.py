import errno
import json
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prodsim_core import ProdsimError, Workspace
from prodsim_core.catalog.schema import as_products
from prodsim_core.methods.registry import METHODS
from prodsim_core.runtime.jobs import Job
from prodsim_core.workspace.background import job_of, start
from prodsim_core.workspace.demo import needs_building

QUICK = ["tfidf", "cbow-avg"]
# Dies as `kill -9` would when the given stage is first reported.
DYING_BUILD = """
import os, sys
from prodsim_core import Workspace
def progress(stage, done):
    if sys.argv[3] in stage:
        os._exit(9)
Workspace(sys.argv[1]).build(sys.argv[2], methods=["tfidf", "cbow-avg"], progress=progress)
"""


def answers(folder):
    return Workspace(folder).similar("bluetooth speaker", methods=["tfidf"]).table


@pytest.mark.parametrize("stage", ["Preparing the catalog", "TF-IDF: storing", "CBOW average: storing"])
@pytest.mark.slow("builds in several processes")
def test_a_killed_build_leaves_the_previous_one_and_resumes(workspace, catalog_file, stage):
    before, expected = workspace.current.name, answers(workspace.folder)
    assert (
        subprocess.run([sys.executable, "-c", DYING_BUILD, workspace.folder, catalog_file, stage]).returncode
        == 9
    )
    assert workspace.builds()["build"].tolist() == [before]
    pd.testing.assert_frame_equal(answers(workspace.folder), expected)
    stages = []
    build = workspace.build(catalog_file, methods=QUICK, progress=lambda name, done: stages.append(name))
    assert ("TF-IDF: kept from the interrupted build" in stages) == stage.startswith("CBOW")
    assert sorted(build.methods) == sorted(QUICK)
    assert not list(build.folder.rglob("*.unfinished*"))


@pytest.mark.slow("builds in several processes")
def test_two_builds_at_once_take_turns(tmp_path, catalog_file):
    command = [
        sys.executable,
        "-m",
        "prodsim_core.cli",
        "build",
        catalog_file,
        "-w",
        tmp_path,
        "--methods",
        "tfidf",
    ]
    assert [build.wait() for build in [subprocess.Popen(command), subprocess.Popen(command)]] == [0, 0]
    assert Workspace(tmp_path).builds()["products"].tolist() == [800, 800]
    assert len(answers(tmp_path)) == 10


@pytest.mark.parametrize("failing", ["stages.save_encoding", "stages.write_manifest", "store.flush_to_disk"])
def test_a_full_disk_changes_nothing(workspace, catalog, monkeypatch, failing):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = workspace.current.name
    monkeypatch.setattr(f"prodsim_core.builds.{failing}", full)
    with pytest.raises(ProdsimError, match="No space left"):
        workspace.build(catalog, methods=["tfidf"])
    assert workspace.current.name == before
    assert not list((workspace.folder / "drafts").iterdir())


def test_any_damaged_file_gives_a_message_or_does_not_matter(workspace):
    build = workspace.current
    product_id = build.column("id")[0]
    refused = 0
    for path in [
        workspace.folder / "current.json",
        *(path for path in build.folder.rglob("*") if path.is_file()),
    ]:
        whole = path.read_bytes()
        path.write_bytes(whole[: len(whole) // 2])
        methods = [name for name in build.methods if name in path.parts] or ["tfidf"]
        try:
            Workspace(workspace.folder).similar(id=product_id, methods=methods)
            Workspace(workspace.folder).similar("bluetooth speaker", methods=methods, k=1)
        except ProdsimError as error:
            assert "damaged" in str(error)
            refused += 1
        path.write_bytes(whole)
    assert refused > 20


def test_a_newer_workspace_is_neither_read_nor_overwritten(workspace, catalog):
    pointer = workspace.folder / "current.json"
    pointer.write_text(json.dumps({"format": 99, "build": "x"}))
    for attempt in (lambda: workspace.similar("lamp"), lambda: workspace.build(catalog, methods=["tfidf"])):
        with pytest.raises(ProdsimError, match="newer prodsim"):
            attempt()


@pytest.mark.parametrize("size", [1, 2, 20])
def test_tiny_catalogs_build_what_they_can(tmp_path, catalog, size):
    workspace = Workspace(tmp_path)
    build = workspace.build(replace(catalog, products=catalog.products.head(size)))
    assert len(build.methods) + len(build.manifest.left_out) == 9
    assert workspace.similar(catalog.products["title"][0]).table["id"][0] == catalog.products["id"][0]
    assert workspace.neighbours(k=3)["query_id"].nunique() <= size


def test_titles_alone_leave_out_the_network_with_the_reason(tmp_path, catalog):
    titles = as_products(catalog.products[["id", "title"]])
    build = Workspace(tmp_path).build(replace(catalog, products=titles), methods=["tfidf", "concat-layer"])
    assert build.methods == ["tfidf"]
    with pytest.raises(ProdsimError, match=r"lacks 'concat-layer'.*categor"):
        build.method("concat-layer")


def test_going_back_and_deleting(workspace, catalog):
    first = workspace.current.name
    second = workspace.build(catalog, methods=["tfidf"]).name
    with pytest.raises(ProdsimError, match="in use"):
        workspace.delete(second)
    with pytest.raises(ProdsimError, match="no build"):
        workspace.delete("..")
    workspace.use(first)
    workspace.delete(second)
    assert workspace.builds()[["build", "current"]].values.tolist() == [[first, True]]


def test_read_only_refuses_every_change(workspace, catalog):
    opened = Workspace(workspace.folder, read_only=True)
    name = opened.current.name
    for change in (opened.build, opened.update, lambda _: opened.use(name), lambda _: opened.delete(name)):
        with pytest.raises(ProdsimError, match="read-only"):
            change(catalog)


def test_update_adds_changes_and_removes_without_training(workspace, catalog):
    base = workspace.current
    products = catalog.products.iloc[5:].copy()
    products.loc[5, "title"] = "JBL bluetooth speaker waterproof black"
    added = products.loc[[6]].assign(id="007")
    products = pd.concat([added, products.iloc[::-1]], ignore_index=True)
    changes = workspace.update(replace(catalog, products=products), keep_missing=False)
    assert (changes.added, changes.changed, changes.removed, changes.unchanged) == (1, 1, 5, 794)
    updated = workspace.current
    assert updated.column("id").tolist() == products["id"].tolist()
    assert set(updated.column("id")[updated.held_out]) <= set(base.column("id")[base.held_out])
    for name in base.methods:
        expected, stored = updated.method(name).encode(products), updated.encoding(name)
        assert np.array_equal(expected.known, stored.known)
        assert abs(expected.vectors[stored.known] - stored.vectors[stored.known]).max() < 1e-3, name
    assert catalog.products["id"][6] in workspace.similar(id="007", k=3).table["id"].tolist()
    kept = workspace.update(replace(catalog, products=added.assign(id="008")))
    assert (kept.added, kept.removed, len(workspace.current)) == (1, 0, 797)


def test_a_background_build_can_be_cancelled_and_run_again(workspace, catalog_file):
    before = workspace.current.name
    start(workspace, "build", catalog_file)
    with pytest.raises(ProdsimError, match="running already"):
        start(workspace, "build", catalog_file)
    job_of(workspace, "build").cancel()
    assert (job_of(workspace, "build").status.state, workspace.current.name) == ("cancelled", before)
    start(workspace, "build", catalog_file, methods=["tfidf"])
    while job_of(workspace, "build").running:
        time.sleep(0.1)
    assert (job_of(workspace, "build").status.state, workspace.current.methods) == ("done", ["tfidf"])


def test_browsing_by_id_imports_no_training_library(built_folder):
    script = """
import sys
from prodsim_core import Workspace
workspace = Workspace(sys.argv[1])
workspace.similar(id=workspace.current.column("id")[0], methods=workspace.current.methods, explain=True)
print([name for name in ("torch", "gensim", "umap", "sklearn", "streamlit") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script, built_folder], text=True).strip() == "[]"


@pytest.fixture
def as_if_long(monkeypatch):
    for module in ("recipe", "trainer"):
        monkeypatch.setattr(f"prodsim_core.builds.{module}.LONG_FROM", 0)


def test_a_new_catalog_is_browsed_by_its_first_method_while_the_others_train(tmp_path, catalog, as_if_long):
    workspace, seen = Workspace(tmp_path), []

    def browse(stage, done):
        if stage.startswith("TF-IDF") and not seen:
            seen.extend([workspace.current, workspace.similar("bluetooth speaker").table])

    build = workspace.build(catalog, methods="hybrid,tfidf", progress=browse)
    preview, found = seen
    assert (preview.methods, preview.manifest.untrained) == (["hybrid"], ["tfidf"])
    assert (build.methods, build.manifest.untrained) == (["hybrid", "tfidf"], [])
    pd.testing.assert_frame_equal(found, workspace.similar("bluetooth speaker").table)
    assert workspace.builds()["build"].tolist() == [build.name]
    preview.verify(again=True)  # A page may still be reading it.

    during = set()
    workspace.build(catalog, methods="bm25,tfidf", progress=lambda *_: during.add(workspace.current.name))
    assert during == {build.name} and not preview.folder.exists()


def test_a_build_that_stops_after_its_preview_leaves_it_whole_and_resumes(tmp_path, catalog, as_if_long):
    def stop(stage, done):
        if stage.startswith("BM25"):
            raise KeyboardInterrupt

    workspace, stages = Workspace(tmp_path), []
    with pytest.raises(KeyboardInterrupt):
        workspace.build(catalog, methods="tfidf,bm25", progress=stop)
    assert workspace.builds(verify=True)[["methods", "whole"]].values.tolist() == [[1, True]]
    with pytest.raises(ProdsimError, match="had not finished"):
        workspace.similar("lamp", methods="bm25")
    workspace.build(catalog, methods="tfidf,bm25", progress=lambda stage, done: stages.append(stage))
    assert "TF-IDF: kept from the interrupted build" in stages
    assert workspace.builds()[["methods", "whole"]].values.tolist() == [[2, True]]


@pytest.mark.parametrize("dies", [False, True])
def test_a_second_process_trains_the_same_vectors(tmp_path, catalog, build, as_if_long, monkeypatch, dies):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    monkeypatch.setattr("prodsim_core.builds.recipe.LARGE_CATALOG", 0)  # It then starts before the preview.
    jobs, start = [], Job.start
    monkeypatch.setattr(
        Job, "start", lambda job, *named, **given: jobs.append(job) or start(job, *named, **given)
    )

    def hold_back(stage, done):
        """Until the second process has taken the word vectors."""
        while stage.startswith("BM25") and jobs[0].running and jobs[0].status.stage == "Starting":
            time.sleep(0.05)
        if stage.startswith("BM25") and dies:
            jobs[0].cancel()

    built = Workspace(tmp_path).build(catalog, methods="hybrid,bm25,cbow-avg,cbow-wc", progress=hold_back)
    for name in ("cbow-avg", "cbow-wc"):
        np.testing.assert_allclose(built.encoding(name).vectors, build.encoding(name).vectors, atol=1e-3)
    assert not list(built.folder.rglob("*.unfinished*"))


def test_a_workspaces_own_methods_stay_out_of_the_registry(workspace):
    registered = dict(METHODS)
    workspace.add("mine", vectors=np.random.default_rng(0).normal(size=(len(workspace.current), 4)))
    assert Workspace(workspace.folder).current.methods[-1] == "mine"
    assert dict(METHODS) == registered


def test_an_unknown_keyword_is_no_setting(workspace, catalog):
    with pytest.raises(ProdsimError, match="no setting 'sede'"):
        workspace.build(catalog, sede=1)


def test_a_demo_that_was_stopped_after_its_preview_is_built_again(tmp_path, catalog, as_if_long):
    due = [needs_building(tmp_path, "generated")]

    def look(stage, done):
        if stage.startswith("BM25"):
            due.append(needs_building(tmp_path, "generated"))

    Workspace(tmp_path).build(catalog, methods="tfidf,bm25", progress=look)
    assert len(due) > 1 and all(due) and not needs_building(tmp_path, "generated")


def test_warming_up_leaves_nothing_behind(prodsim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert prodsim("warm-up").code == 0
    assert not list(tmp_path.iterdir())

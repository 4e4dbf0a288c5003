"""A build that is stored in segments answers as one that was written whole."""

import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from prodsim_core import Filter, Rules, Workspace, read_catalog
from prodsim_core.builds import parquet_folder, table
from prodsim_core.builds.neighbours import listed_neighbours
from prodsim_core.indexes import index
from prodsim_core.runtime import workers
from prodsim_core.search.bulk import Export
from prodsim_core.search.lookup import find_rows
from prodsim_core.vectors import segments
from prodsim_core.vectors.segments import Layout, SegmentedMatrix

pytestmark = pytest.mark.usefixtures("jobs_in_this_process")

COLUMNS = ["id", "title", "description", "brand", "category", "price"]


@given(st.integers(0, 2**31), st.integers(1, 40))
def test_rows_survive_any_run_of_updates_in_few_segments(seed, nights):
    random, values = np.random.default_rng(seed), np.arange(30_000)
    layout, stored = Layout.in_shards(len(values)), [values]
    for _ in range(nights):
        reused = np.delete(np.arange(len(values)), random.integers(len(values), size=random.integers(9)))
        reused[random.integers(len(reused), size=random.integers(40))] = -1
        reused = np.append(reused, np.full(random.integers(40), -1))
        values = np.where(reused >= 0, values[reused], random.integers(10**9, size=len(reused)))
        layout, kept = layout.after(reused)
        stored = stored[:kept] + [values[rows] for rows in layout.rows[kept:]]
        assert len(stored) <= 6 and sum(layout.sizes) <= 1.05 * len(values)
    some = random.integers(len(values), size=50)
    assert (layout.joined(stored) == values).all()
    assert (SegmentedMatrix(stored, layout)[some] == values[some]).all()


def nights(workspace, catalog):
    products = catalog.products[COLUMNS]
    new = {
        "id": ["n1", "n2"],
        "title": ["Zorvex Quillon kayak paddle", products["title"][5].upper()],
        "brand": "Zorvex",
    }
    changes = [workspace.update(pd.DataFrame(new))]
    changes.append(workspace.update(products[["id", "price"]][10:40].assign(price=3.5)))
    changes.append(
        workspace.update(pd.DataFrame({"id": [products["id"][7]], "title": ["Wexford oak barrel"]}))
    )
    changes.append(workspace.update(workspace.current.products[COLUMNS].drop([3, 12]), keep_missing=False))
    changes.append(workspace.update(products[3:4]))
    return changes


@pytest.fixture
def in_segments(monkeypatch):
    def start():
        monkeypatch.setattr(segments, "REWRITTEN_UP_TO", 0)
        monkeypatch.setattr(segments, "_MOST_OVERHEAD", 0.5)
        monkeypatch.setattr(table, "_KEPT_IN_MEMORY_UP_TO", 0)
        monkeypatch.setattr("prodsim_core.catalog.revision._SAMPLE", 5)
        monkeypatch.setattr("prodsim_core.runtime.files._SHARED_FROM", 0)

    return start


def assert_answer_alike(ours, whole):
    pd.testing.assert_frame_equal(ours.current.products, whole.current.products)
    build, other = ours.current, whole.current
    rows = np.array([len(build) - 1, 7, 0, 20, 300])
    pd.testing.assert_frame_equal(build.take(rows), other.take(rows))
    pd.testing.assert_frame_equal(build.short_rows(rows), other.short_rows(rows))
    assert (pd.factorize(build.facets.title_group)[0] == pd.factorize(other.facets.title_group)[0]).all()
    assert (build.held_out == other.held_out).all()
    for method in build.methods:
        assert abs(build.encoding(method).vectors - other.encoding(method).vectors).max() < 1e-4
        assert listed_neighbours(build, method, 5).scores == pytest.approx(
            listed_neighbours(other, method, 5).scores, abs=1e-4
        )
        for text in ("zorvex kayak", "wexford barrel", "black leggings"):
            for wanted in (None, Filter(max_price=20)):
                tables = [each.similar(text, methods=method, filter=wanted).table for each in (ours, whole)]
                assert tables[0]["score"].tolist() == pytest.approx(tables[1]["score"].tolist(), abs=0.02)
    for text in ("zorv", "wexford", "black"):
        assert find_rows(build, text).tolist() == find_rows(other, text).tolist()


def test_updates_in_segments_answer_as_whole_ones(workspace, catalog, in_segments, tmp_path):
    whole = Workspace(shutil.copytree(workspace.folder, tmp_path / "whole"))
    expected, first = nights(whole, catalog), workspace.current
    in_segments()
    assert nights(workspace, catalog) == expected
    build = workspace.current
    assert len(build.layout.sizes) > 1 and len(build.segments("hybrid")[1].sizes) > 1
    shared = "methods/hybrid/vectors/dense.npy"
    assert (build.folder / shared).samefile(first.folder / shared)
    for name in workspace.earlier_builds():
        workspace.delete(name)
    assert workspace.builds(verify=True)["whole"].all()
    assert_answer_alike(Workspace(workspace.folder), whole)
    assert workspace.similar("zorvex kayak").table["id"][0] == "n1"
    assert len(workspace.match(["Wexford oak barrel"]).table) and len(workspace.evaluate().table)


def test_a_build_in_shards_answers_as_a_whole_one(catalog, tmp_path, monkeypatch):
    methods, whole, ours = (
        ["hybrid", "tfidf", "bm25"],
        Workspace(tmp_path / "whole"),
        Workspace(tmp_path / "ours"),
    )
    whole.build(catalog, methods=methods)
    monkeypatch.setattr(segments, "SHARD_ROWS", 300)
    assert len(ours.build(catalog, methods=methods).layout.sizes) == 3
    assert_answer_alike(ours, whole)


def test_approximate_search_finds_what_is_new_and_not_what_is_gone(
    catalog, tmp_path, in_segments, monkeypatch
):
    monkeypatch.setattr(index, "EXACT_UP_TO", 100)
    in_segments()
    workspace = Workspace(tmp_path)
    workspace.build(catalog, methods=["hybrid", "cbow-wc"])
    nights(workspace, catalog)
    for method in workspace.current.methods:
        lists = workspace.neighbours(method, rules=Rules(at_most={"title": 10}))
        assert catalog.products["id"][12] not in set(lists["id"])
        assert not lists.duplicated(["query_id", "id"]).any()
        assert "n2" in set(lists["id"][lists["query_id"] == catalog.products["id"][5]])


def test_only_old_updates_are_deleted_and_retraining_is_called_for(catalog, tmp_path):
    workspace = Workspace(tmp_path)
    trained = workspace.build(catalog.products[COLUMNS][:100], methods="bm25").name
    for night in range(5):
        assert not workspace.current.manifest.warnings
        workspace.update(catalog.products[COLUMNS][100 + 5 * night : 105 + 5 * night], keep_builds=2)
    assert len(workspace.builds()) == 4 and trained in set(workspace.builds()["build"])
    assert "25 titles have come since" in workspace.current.manifest.warnings[0]


def in_files(products, folder):
    folder.mkdir()
    for start in range(0, len(products), 300):
        products[start : start + 300].to_parquet(folder / f"{start:04}.parquet", index=False)
    return folder


@pytest.mark.parametrize("ids_repeat", [False, True])
def test_a_folder_is_read_file_by_file_and_trained_on_a_sample(catalog, tmp_path, monkeypatch, ids_repeat):
    products = catalog.products[COLUMNS].copy()
    products.loc[450, "title"] = ""
    products.loc[700, "id"] = products["id"][0 if ids_repeat else 700]
    whole = read_catalog(folder := in_files(products, tmp_path / "parts"))
    monkeypatch.setattr(parquet_folder, "TRAINING_ROWS", 500)
    monkeypatch.setattr(segments, "SHARD_ROWS", 450)
    monkeypatch.setattr(table, "_KEPT_IN_MEMORY_UP_TO", 0)
    workspace, stages = Workspace(tmp_path / "workspace"), set()
    build = workspace.build(folder, methods="hybrid", progress=lambda stage, done: stages.add(stage))
    assert ("Reading the file" in stages) == ids_repeat
    pd.testing.assert_frame_equal(build.products, whole.products)
    assert build.rows_file("left_out")["line"].tolist() == [451]
    assert "a sample of 500" in " ".join(build.manifest.notes) and build.encoding("hybrid").known.all()
    assert not list(workspace.folder.glob(".prodsim-*"))


def test_lists_are_carried_over_small_updates(catalog, tmp_path, in_segments, monkeypatch):
    monkeypatch.setattr(index, "EXACT_UP_TO", 100)
    in_segments()
    workspace, products = Workspace(tmp_path), catalog.products[COLUMNS]
    workspace.build(products[:-2], methods="tfidf")
    workspace.neighbours(k=3)
    workspace.update(products[-2:])
    workspace.update(
        products.drop(9).assign(title=products["title"].mask(products.index == 4, "Oak barrel")),
        keep_missing=False,
    )
    made, lists_of = [], Export.lists_of
    monkeypatch.setattr(Export, "lists_of", lambda export, rows: made.extend(rows) or lists_of(export, rows))
    carried = workspace.neighbours(k=3)
    assert 3 <= len(made) < 60
    shutil.rmtree(tmp_path / "cache" / "lists")
    pd.testing.assert_frame_equal(carried, workspace.neighbours(k=3))


@pytest.mark.slow("builds in several processes")
def test_several_processes_give_what_one_does(workspace, catalog, monkeypatch):
    theirs = catalog.products[["id", "title"]][:40]
    alone = workspace.neighbours("hybrid", 3), workspace.match(theirs).table
    shutil.rmtree(workspace.folder / "cache" / "lists")
    monkeypatch.setattr(workers, "_PROCESSES_FROM", 0)
    pd.testing.assert_frame_equal(workspace.neighbours("hybrid", 3), alone[0], atol=1e-4)
    pd.testing.assert_frame_equal(workspace.match(theirs).table, alone[1], atol=1e-3)

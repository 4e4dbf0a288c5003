import io
import json

import numpy as np
import pandas as pd
import pytest

from prodsim_core import ProdsimError, Workspace
from prodsim_core.builds.neighbours import scores_of
from prodsim_core.catalog.schema import from_titles
from prodsim_core.evaluation.marks import mark, score_triplets
from prodsim_core.labels.tasks.content import ROLES, shared_words
from prodsim_core.methods.tfidf import Tfidf

TWO = ["tfidf", "cbow-wc"]


@pytest.fixture
def file(tmp_path, labelled):
    labelled(60)[list(ROLES)].to_csv(tmp_path / "triplets.csv", index=False)
    return tmp_path / "triplets.csv"


def test_a_random_ranker_scores_about_one_half(workspace, labelled, monkeypatch, tmp_path):
    random = np.random.default_rng(0)
    monkeypatch.setattr(Tfidf, "score", lambda self, pairs: random.random(len(pairs)))
    labelled(4000)[list(ROLES)].to_csv(tmp_path / "many.csv", index=False)
    real, guessing = workspace.evaluate(tmp_path / "many.csv", methods=TWO).triplets.board.standings
    assert guessing.method == "tfidf" and guessing.accuracy == pytest.approx(0.5, abs=0.025)
    assert guessing.high < 0.6 < real.low


def test_ties_and_unrepresentable_titles_are_wrong(workspace, tmp_path):
    first, second = workspace.current.column("title")[[0, 400]]
    rows = [(first, first, second), (first, second, second), ("ʬʬʬʬ", first, second), (first, first, "ʬʬʬʬ")]
    pd.DataFrame(rows, columns=ROLES).to_csv(tmp_path / "triplets.csv", index=False)
    (row,) = workspace.evaluate(tmp_path / "triplets.csv", methods=["tfidf"]).table.itertuples()
    assert (row.accuracy, row.coverage, row.cases) == (0.25, 0.5, 4)


def test_the_command_prints_a_row_a_method_and_scores_that_give_its_accuracy(
    prodsim, workspace, file, tmp_path
):
    ran = prodsim(
        "evaluate",
        "-w",
        workspace.folder,
        "--triplets",
        file,
        "--scores",
        tmp_path / "s.csv",
        "--format",
        "json",
    )
    board = {row["method"]: row["accuracy"] for row in json.loads(ran.out)}
    scores = pd.read_csv(tmp_path / "s.csv")
    assert set(board) == set(workspace.current.methods) and "right in" in ran.err
    assert list(scores) == ["triplet", "method", "positive", "negative"]
    assert scores["triplet"].unique().tolist() == list(range(60))
    right = scores["positive"] > scores["negative"]
    assert right.groupby(scores["method"]).mean().to_dict() == pytest.approx(board)
    titles = pd.read_csv(file)
    for name, own in scores.groupby("method"):
        direct = scores_of(
            workspace.current.method(name), from_titles(titles["anchor"]), from_titles(titles["negative"])
        )
        np.testing.assert_allclose(own["negative"], direct, atol=1e-4)


def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_result(workspace, file, tmp_path):
    untidy = pd.read_csv(file).rename(columns=str.title).to_csv(sep=";", index=False)
    (tmp_path / "untidy.csv").write_text(f"My triplets;;\n\n{untidy};;\n", encoding="utf-8-sig")
    clean, saved = (workspace.evaluate(path, methods=TWO).table for path in (file, tmp_path / "untidy.csv"))
    pd.testing.assert_frame_equal(clean, saved)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("anchor,positive,negative\na,b,c\na,,c\n", "line 3, the positive is empty"),
        ("anchor,positive\na,b\n", "negative"),
        ("anchor,positive,negative\n", "bad.csv"),
    ],
)
def test_a_bad_file_gets_a_message(prodsim, built_folder, tmp_path, content, message):
    (tmp_path / "bad.csv").write_text(content)
    ran = prodsim("evaluate", "-w", built_folder, "--triplets", tmp_path / "bad.csv")
    assert ran.code == 1 and message in ran.err and not ran.out


def test_derived_triplets_are_held_out_titles_alone_and_say_so(workspace):
    build, results = workspace.current, workspace.evaluate()
    triplets = results.triplets.triplets
    category_of = dict(build.products[build.held_out][["title", "category"]].values[::-1])
    table = triplets.table
    assert (table["anchor"].map(category_of) == table["positive"].map(category_of)).all()
    assert (table["anchor"].map(category_of) != table["negative"].map(category_of)).all()
    assert table["negative"].isin(category_of).all() and (table["anchor"] != table["positive"]).all()
    assert (triplets.rows == -1).all() and (triplets.products["category"] == "").all()
    assert triplets.shares_words.tolist() == [bool(shared_words(*row)) for row in table[list(ROLES)].values]
    assert set(triplets.shares_words) == {False, True}
    assert "derived" in results.notes[0] and "Hybrid learnt from the catalog's categories" in " ".join(
        results.notes
    )


def test_without_categories_or_labels_the_message_says_what_to_do(tmp_path, catalog):
    catalog.products[["title"]].head(100).to_csv(tmp_path / "titles.csv", index=False)
    workspace = Workspace(tmp_path / "workspace")
    workspace.build(tmp_path / "titles.csv", methods=["tfidf"])
    with pytest.raises(ProdsimError, match="Label some triplets"):
        workspace.evaluate()


def test_only_the_representative_stream_gives_the_headline(workspace, labelled):
    hard = labelled(30, "disagreement", seed=1)
    workspace.labels.import_file(hard)
    assert workspace.evaluate(methods=TWO).triplets.stream == "derived"
    workspace.labels.import_file(labelled(10, "composed", seed=2))
    assert workspace.evaluate(methods=TWO).triplets.stream == "composed"
    workspace.labels.import_file(labelled(20))
    workspace.labels.import_file(labelled(3, seed=3).assign(verdict="equal"))
    results = workspace.evaluate(methods=TWO)
    assert results.table["cases"].tolist() == [20, 20] and "3 equally close" in " ".join(results.notes)
    counts = results.triplets.by_kind.groupby("stream")["triplets"].sum().to_dict()
    assert counts == {"representative": 20, "disagreement": 30, "composed": 10}
    assert workspace.evaluate(methods=TWO, stream="disagreement").conclusion.startswith("No conclusion")


def test_an_export_of_the_labels_keeps_its_streams_apart(prodsim, workspace, labelled, tmp_path):
    workspace.labels.import_file(pd.concat([labelled(20), labelled(30, "disagreement", seed=1)]))
    workspace.labels.consensus().to_csv(tmp_path / "export.csv", index=False)
    from_file = workspace.evaluate(tmp_path / "export.csv", methods=TWO).table
    pd.testing.assert_frame_equal(from_file, workspace.evaluate(methods=TWO).table)


def test_a_frozen_test_set_ignores_later_labels(prodsim, workspace, labelled):
    workspace.labels.import_file(labelled(20))
    workspace.labels.freeze("spring")
    workspace.labels.import_file(labelled(15, seed=1))
    ran = prodsim(
        "evaluate", "-w", workspace.folder, "--test-set", "spring", "-m", "tfidf", "--format", "csv"
    )
    assert pd.read_csv(io.StringIO(ran.out))[["method", "cases"]].values.tolist() == [["tfidf", 20]]
    assert prodsim("evaluate", "-w", workspace.folder, "--test-set", "autumn").code == 1


def test_listed_products_score_as_in_search_and_removed_ones_as_they_were_shown(workspace, labelled):
    labels = labelled(20)
    labels.loc[0, "anchor_id"] = "removed"
    labels.loc[1, "anchor"] = "An earlier title of this lamp"
    workspace.labels.import_file(labels)
    build, triplets = workspace.current, workspace.evaluator.labelled()
    assert (triplets.rows < 0).sum() == 2
    for name in ("hybrid", "concat-layer"):
        stored = score_triplets(build, build.method(name), triplets, build.encoding(name))
        np.testing.assert_allclose(stored, score_triplets(build, build.method(name), triplets), atol=1e-3)
        assert mark(triplets, stored).answered.all()


def test_breakdowns_and_mistakes_add_up_to_the_leaderboard(workspace, labelled):
    workspace.labels.import_file(labelled(120))
    evaluation = workspace.evaluate(methods=TWO).triplets
    for standing in evaluation.board.standings:
        for table in (evaluation.by_category, evaluation.by_kind):
            assert np.average(table[standing.method], weights=table["triplets"]) == pytest.approx(
                standing.accuracy
            )
        mistakes = evaluation.mistakes(standing.method)
        assert len(mistakes) == round(120 * (1 - standing.accuracy)) > 0
        assert not (mistakes["positive_score"] > mistakes["negative_score"]).any()
        parts = [evaluation.mistakes(standing.method, name) for name in evaluation.by_category["category"]]
        assert sum(map(len, parts)) == len(mistakes)


def test_a_second_view_encodes_nothing_and_read_only_writes_nothing(workspace, monkeypatch):
    before = set(workspace.folder.rglob("*"))
    Workspace(workspace.folder, read_only=True).evaluate(methods=["tfidf"])
    assert set(workspace.folder.rglob("*")) == before
    first = workspace.evaluate(methods=["tfidf"])
    monkeypatch.setattr(Tfidf, "encode", None)
    assert workspace.evaluate(methods=["tfidf"]).triplets is first.triplets
    pd.testing.assert_frame_equal(Workspace(workspace.folder).evaluate(methods=["tfidf"]).table, first.table)


def test_the_experiment_trains_once_and_matches_the_build(prodsim, workspace, file, monkeypatch):
    arguments = "evaluate", "-w", workspace.folder, "--triplets", file, "--format", "csv", "--experiment"
    ran = prodsim(*arguments, "--dimension", 4, "--dimension", 100)
    table = pd.read_csv(io.StringIO(ran.out)).set_index(["dimension", "method"])["accuracy"]
    built = workspace.evaluate(file, methods=list(table[100].index)).table.set_index("method")["accuracy"]
    assert len(table) == 8 and table[100].to_dict() == pytest.approx(built.to_dict())
    assert table[4].tolist() != table[100].tolist() and "of 4 pairings" in ran.err
    monkeypatch.setattr("gensim.models.Word2Vec", None)
    assert prodsim(*arguments, "--dimension", 4).code == 0
    assert "between 2 and" in prodsim(*arguments, "--dimension", 0).err


def test_a_dataframe_gives_what_its_file_gives_and_one_method_is_one_name(workspace, file):
    results = workspace.evaluate(pd.read_csv(file), methods="tfidf")
    pd.testing.assert_frame_equal(results.table, workspace.evaluate(file, methods=["tfidf"]).table)
    assert results.verdict == results.conclusion and "<table" in results._repr_html_()
    groups = pd.DataFrame({"id": workspace.current.column("id")[:4], "group": [1, 1, 2, 2]})
    assert workspace.evaluate(groups=groups, methods="tfidf").table["cases"].tolist() == [4]


@pytest.mark.parametrize(
    "flags",
    [("--triplets", "--out"), ("--triplets", "--scores"), ("--groups", "--out"), ("--scores", "--out")],
)
def test_no_result_overwrites_an_input_or_another_result(prodsim, built_folder, file, flags):
    before = file.read_bytes()
    ran = prodsim("evaluate", "-w", built_folder, flags[0], file, flags[1], file)
    assert ran.code == 1 and "overwrite" in ran.err and file.read_bytes() == before

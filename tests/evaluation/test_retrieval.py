import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from prodsim_core import ProdsimError, Workspace
from prodsim_core.evaluation.group_scores import ranking_measures

TITLES = {
    "001": ("sony bravia kdl40 television", "tv"),
    "002": ("sony bravia kdl40 tv", "tv"),
    "003": ("canon pixma mg3650 printer", "printer"),
    "004": ("printer", "printer"),
    "005": ("canon pixma mg3650 printer ink", "ink"),
    "006": ("garden hose", ""),
}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    table = pd.DataFrame([(id, *rest) for id, rest in TITLES.items()], columns=["id", "title", "group"])
    table[["id", "title"]].to_csv(folder / "catalog.csv", index=False)
    table[["id", "group"]].to_csv(folder / "groups.csv", index=False)
    Workspace(folder / "workspace").build(folder / "catalog.csv", methods=["tfidf"])
    return folder


def test_only_products_with_a_twin_are_queries(prodsim, planted):
    ran = prodsim(
        "evaluate",
        "-w",
        planted / "workspace",
        "--groups",
        planted / "groups.csv",
        "-k",
        5,
        "--format",
        "json",
    )
    (row,) = json.loads(ran.out)
    assert (row["method"], row["cases"], row["accuracy"], row["top1_accuracy"]) == ("tfidf", 4, 0.75, 0.75)
    assert (row["map_at_10"], row["recall_at_5"]) == (3.5 / 4, 1)


def test_average_precision_agrees_with_scikit_learn():
    hits = np.random.default_rng(0).random((50, 10)) < 0.4
    hits[:, 6] = True
    expected = np.mean([average_precision_score(row, -np.arange(10)) for row in hits])
    assert ranking_measures(hits, hits.sum(axis=1), 10)["map_at_10"] == pytest.approx(expected)


def test_twins_that_are_not_found_count_against_a_method():
    hits = np.array([[False, True] + [False] * 8, [True] * 10])
    assert ranking_measures(hits, np.array([2, 20]), 5) == {
        "top1_accuracy": 0.5,
        "map_at_10": (0.25 + 1) / 2,
        "recall_at_5": (1 / 2 + 5 / 20) / 2,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,group\n1,a\n2,a\n", "ids look like '001'"),
        ("id,group\n001,a\n002,b\n", "No two"),
        ("id,group\n001,a\n002,a\n001,b\n", "line 4"),
        ("id,group\n001,a\n,a\n", "line 3"),
    ],
)
def test_a_bad_file_gets_a_message(planted, tmp_path, content, message):
    (tmp_path / "groups.csv").write_text(content)
    with pytest.raises(ProdsimError, match=message):
        Workspace(planted / "workspace").evaluate(groups=tmp_path / "groups.csv")

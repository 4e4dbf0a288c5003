import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from prodsim_core import ProdsimError, Workspace
from prodsim_core.features.splits import hold_back
from prodsim_core.features.text import title_key
from prodsim_core.labels.tasks.content import ROLES


def keys_of(table):
    return table[list(ROLES)].map(title_key)


@given(st.lists(st.tuples(*[st.integers(0, 40)] * 3, st.booleans(), st.booleans()), min_size=1, max_size=60))
def test_no_product_is_on_both_sides_and_frozen_triplets_never_train(rows):
    table = np.array(rows)
    members, frozen, preferred = table[:, :3], table[:, 3] == 1, table[:, 4] == 1
    split = hold_back(members, frozen, preferred)
    assert not set(members[split.training].ravel()) & set(members[split.unseen].ravel())
    assert not (split.training & frozen).any() and split.unseen.sum() >= split.training.sum() / 4 - 1e-9


@pytest.mark.parametrize(
    ("triplets", "products", "training", "unseen"),
    [(500, 8000, 395, 99), (4000, 8000, 2000, 500), (500, 800, 220, 55)],
)
def test_enough_is_left_for_both_jobs_when_products_recur(triplets, products, training, unseen):
    members = np.random.default_rng(0).integers(products, size=(triplets, 3))
    preferred = np.arange(triplets) % 2 == 0
    split = hold_back(members, np.zeros(triplets, dtype=bool), preferred)
    assert split.training.sum() >= training and (split.unseen & preferred).sum() >= 0.8 * unseen


def test_tuning_shows_before_and_after_and_is_scored_on_unseen_products_only(
    prodsim, workspace, labelled, tmp_path
):
    labels = labelled(300, rule="brand")
    workspace.labels.import_file(labels)
    ran = prodsim("tune", "-w", workspace.folder, "--format", "json")
    before, after = json.loads(ran.out)
    assert (before["method"], after["method"]) == ("hybrid", "tuned") and after["accuracy"] >= before[
        "accuracy"
    ]

    seen = workspace.current.method("tuned").tuned_on
    unseen = ~keys_of(labels).isin(seen).any(axis=1)
    board = workspace.evaluate(methods=["hybrid", "tuned"]).triplets.board
    tuned = next(standing for standing in board.standings if standing.method == "tuned")
    assert tuned.cases == board.duels[0].cases == after["cases"] == unseen.sum() >= 35
    assert tuned.accuracy == pytest.approx(after["accuracy"])
    by_category = workspace.evaluate(methods=["hybrid", "tuned"]).triplets.by_category
    assert by_category["tuned_triplets"].sum() == tuned.cases and "hybrid_triplets" not in by_category

    labels[list(ROLES)].apply(lambda titles: titles.str.lower()).to_csv(tmp_path / "same.csv", index=False)
    from_file = workspace.evaluate(tmp_path / "same.csv", methods=["tuned"]).triplets
    assert from_file.score_table["triplet"].tolist() == np.flatnonzero(unseen).tolist()

    derived = workspace.evaluate(derived=True, methods=["tuned"]).triplets
    assert (
        derived.marks["tuned"].counted.tolist()
        == (~keys_of(derived.triplets.table).isin(seen).any(axis=1)).tolist()
    )

    workspace.update(workspace.current.folder / "catalog" / "products.parquet")
    assert workspace.current.method("tuned").tuned_on == seen


def test_labels_that_teach_nothing_share_hybrids_files_and_its_lists(workspace, monkeypatch):
    monkeypatch.setattr("prodsim_core.runtime.files._SHARED_FROM", 0)  # Small files are otherwise copied.
    products = workspace.current.products
    titles = products["title"].drop_duplicates().sample(240, random_state=0).to_numpy()
    assert "no clear reason" in workspace.tune(pd.DataFrame(titles.reshape(-1, 3), columns=ROLES)).notes[0]
    hybrid, tuned = (workspace.current.folder / "methods" / name for name in ("hybrid", "tuned"))
    assert (tuned / "vectors" / "dense.npy").samefile(hybrid / "vectors" / "dense.npy")
    workspace.update(products[["id", "title", "brand", "category", "price"]].head(1).assign(id="new"))
    lists = (
        workspace.neighbours(method=name, k=3)[["query_id", "id", "score"]] for name in ("hybrid", "tuned")
    )
    pd.testing.assert_frame_equal(*lists)


def test_a_frozen_test_set_is_never_tuned_on_even_when_it_comes_back_in_a_file(workspace, labelled, tmp_path):
    frozen = labelled(25)
    workspace.labels.import_file(frozen)
    workspace.labels.freeze("spring")
    pd.concat([frozen, labelled(150, seed=1)])[list(ROLES)].to_csv(tmp_path / "all.csv", index=False)
    workspace.tune(pd.read_csv(tmp_path / "all.csv"))
    assert not keys_of(frozen).isin(workspace.current.method("tuned").tuned_on).any(axis=None)
    assert workspace.evaluate(test_set="spring", methods=["tuned"]).table["cases"].tolist() == [25]


def test_too_few_labels_give_a_message_and_change_nothing(prodsim, workspace, labelled):
    name = workspace.current.name
    assert "There are 0" in prodsim("tune", "-w", workspace.folder).err
    workspace.labels.import_file(labelled(60))
    workspace.labels.freeze("all")
    ran = prodsim("tune", "-w", workspace.folder)
    assert ran.code == 1 and "60 in frozen test sets" in ran.err and workspace.current.name == name
    with pytest.raises(ProdsimError, match="read-only"):
        Workspace(workspace.folder, read_only=True).tune()

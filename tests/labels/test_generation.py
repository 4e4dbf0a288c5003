from collections import Counter

import numpy as np
import pandas as pd
import pytest

from prodsim_core import Workspace
from prodsim_core.builds.build import Build
from prodsim_core.builds.neighbours import scores_of
from prodsim_core.features.text import words
from prodsim_core.labels.campaigns import Plan
from prodsim_core.labels.store import LabelStore
from prodsim_core.labels.tasks.triplets import Slot, families, generate_triplets
from prodsim_core.methods.registry import method_entry


def made(build, stream, no_shared_word, count):
    slots = [Slot(stream, no_shared_word, number) for number in range(count)]
    triplets = generate_triplets(build, slots, np.random.default_rng(0))
    assert len(triplets) == count
    return triplets


def label_all(workspace, plan, most=1000):
    store = workspace.labels
    desk = store.desk(store.start_campaign("Spring", plan), "labeler-1")
    while most and (task := store.next_task(desk, workspace.current)):
        desk.answer(task.id, "left")
        most -= 1
    return store.consensus()


@pytest.mark.parametrize("no_shared_word", [False, True])
def test_families_give_equally_many_candidates_over_many_categories(build, no_shared_word):
    triplets = made(build, "representative", no_shared_word, 20 * len(families(build.methods)))
    for side in (0, 1):
        counts = Counter(method_entry(triplet.source.split(" and ")[side]).family for triplet in triplets)
        assert list(counts.values()) == [20] * len(families(build.methods))
    assert {triplet.no_shared_word for triplet in triplets} == {no_shared_word}
    assert len({triplet.anchor.category for triplet in triplets}) > 20
    assert all(len({product.title.lower() for product in triplet.products}) == 3 for triplet in triplets)
    close = [
        triplet.anchor.category in (triplet.first.category, triplet.second.category) for triplet in triplets
    ]
    assert np.mean(close) > (0.4 if no_shared_word else 0.8)  # Two random products would give 0.04.
    for triplet in triplets:
        one, other = (set(words(product.title)) for product in triplet.products[1:])
        assert len(one & other) / len(one | other) <= 0.5


@pytest.mark.parametrize("no_shared_word", [False, True])
def test_methods_do_disagree_on_that_stream(build, no_shared_word):
    leads = []
    for triplet in made(build, "disagreement", no_shared_word, 10):
        anchor, first, second = build.rows_of(product.id for product in triplet.products)
        for method, sign in zip(triplet.source.split(" and "), (1, -1), strict=True):
            scores = scores_of(
                build.method(method), build.take([anchor, anchor]), build.take([first, second])
            )
            leads.append(sign * (scores[0] - scores[1]))
    # Not all: a method can score highly a product that it did not retrieve.
    assert np.mean(np.array(leads) < 0) <= 0.1


def test_derived_checks_are_obvious(build):
    for triplet in made(build, "gold", False, 10):
        assert triplet.first.category == triplet.anchor.category
        assert triplet.second.category.split(" > ")[0] != triplet.anchor.category.split(" > ")[0]


def test_the_campaigns_shares_are_met_and_streams_kept_apart(workspace):
    consensus = label_all(workspace, Plan(target=50, no_shared_word_share=0.3, disagreement_share=0.2))
    assert Counter(consensus["stream"]) == {"representative": 40, "disagreement": 10}
    assert consensus.groupby("stream")["no_shared_word"].sum().to_dict() == {
        "representative": 12,
        "disagreement": 3,
    }


def test_generation_never_loads_the_whole_table(build, tmp_path, monkeypatch):
    monkeypatch.setattr("prodsim_core.builds.table._KEPT_IN_MEMORY_UP_TO", 0)
    large = Build(build.folder)
    store = LabelStore(tmp_path / "labels.sqlite")
    assert store.supply(store.start_campaign("Spring"), large, 10) >= 10
    assert "whole" not in vars(large.table)


@pytest.mark.parametrize("count", [2, 4, 30])
def test_a_tiny_catalog_whose_titles_all_share_a_word(tmp_path, count):
    pd.DataFrame({"title": [f"acme part {number}x" for number in range(count)]}).to_csv(
        tmp_path / "c.csv", index=False
    )
    workspace = Workspace(tmp_path / "workspace")
    workspace.build(tmp_path / "c.csv", methods=["tfidf"])
    consensus = label_all(workspace, Plan(target=20))
    assert len(consensus) in {2: [0], 4: range(1, 13), 30: [20]}[count]
    assert not consensus["no_shared_word"].any()


def test_labels_outlive_every_build_of_their_catalog(workspace, catalog, tmp_path):
    before = label_all(workspace, Plan(target=3, practice=0))
    pd.DataFrame({"title": ["red mug", "blue mug", "lamp"]}).to_csv(tmp_path / "other.csv", index=False)
    old = workspace.current.name
    workspace.build(tmp_path / "other.csv", methods=["tfidf"])
    workspace.delete(old)
    assert len(before) == 3 and workspace.labels.consensus().empty
    workspace.build(catalog, methods=["tfidf"])
    pd.testing.assert_frame_equal(Workspace(workspace.folder).labels.consensus(), before)


def test_listings_that_name_no_product_are_not_shown(catalog, tmp_path):
    products = catalog.products[["id", "title", "category"]].copy()
    large = products["category"].map(products["category"].value_counts()) >= 10
    rows = products.index[large][::4]
    junk = [
        f"{products['title'][row]} reserved for buyer{row}" if row % 2 else f"Must{row} see{row}"
        for row in rows
    ]
    products.loc[rows, "title"] = junk
    build = Workspace(tmp_path).build(products, methods=["tfidf", "cbow-wc"])
    slots = [Slot("representative", False, number) for number in range(40)]
    triplets = generate_triplets(build, slots, np.random.default_rng(0))
    assert len(junk) > 40 and len(triplets) == 40
    assert not {product.title for triplet in triplets for product in triplet.products} & set(junk)

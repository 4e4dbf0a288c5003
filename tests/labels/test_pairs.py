from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from prodsim_core.catalog.schema import as_products
from prodsim_core.labels.campaigns import Plan
from prodsim_core.labels.store import LabelStore
from prodsim_core.runtime.errors import ProdsimError

OURS = {"id": "1", "title": "Red mug 300 ml", "brand": "Acme", "price": 5.0}
THEIRS = {"id": "7", "title": "Mug, red, 0.3 l", "price": 4.0}


def catalog_of(product):
    table = as_products([product])
    return SimpleNamespace(
        rows_of=lambda ids: np.array([0 if id == product["id"] else -1 for id in ids], dtype=int),
        short_rows=table.take,
    )


def look_up(store, ours, *theirs):
    said = store.pairs.about(catalog_of(ours), as_products(theirs)).set_index("left")["answer"]
    return [said.get(row, "") for row in range(len(theirs))]


def test_an_answer_is_found_again_for_the_same_listings_only(store):
    store.pairs.record(OURS, THEIRS, "same", "buyer")
    assert look_up(store, OURS | {"price": 6.0}, THEIRS | {"price": 3.0}) == ["same"]
    assert look_up(store, THEIRS, OURS) == ["same"]
    renumbered = THEIRS | {"id": "8"}
    assert look_up(store, OURS, renumbered, THEIRS | {"title": "Teapot"}) == ["same", ""]
    assert look_up(store, OURS, renumbered, THEIRS) == ["", "same"]
    assert store.pairs.about(catalog_of(OURS)).empty
    for change in ({"title": "Blue mug"}, {"brand": "Other"}, {"id": "2"}):
        assert look_up(store, OURS | change, THEIRS) == [""]


def test_the_last_word_counts_and_can_be_taken_back(store):
    for answer, person, expected in (
        ("same", "buyer", "same"),
        ("different", "lead", "different"),
        ("same", "third", "same"),
        (None, "third", "different"),
        (None, "lead", "same"),
        ("unsure", "buyer", "unsure"),
        (None, "buyer", ""),
    ):
        store.pairs.record(OURS, THEIRS, answer, person)
        assert look_up(store, OURS, THEIRS) == [expected]
        assert len(store.pairs.settled()) == (expected in ("same", "different"))
    with pytest.raises(ProdsimError, match="Choose from"):
        store.pairs.record(OURS, THEIRS, "left")


def test_settled_pairs_hold_both_listings_as_shown_and_are_no_triplets(store):
    store.pairs.record(pd.Series(OURS), THEIRS, "same")
    settled = store.pairs.settled()
    left, right = store.pairs.listings(settled)
    assert settled[["left", "right", "same"]].values.tolist() == [["1", "7", True]]
    assert (left["brand"][0], right["price"][0]) == ("Acme", 4.0)
    assert store.consensus().empty


def test_a_campaign_of_pairs_has_overlap_conflicts_and_test_sets(store, start, work):
    campaign = start(target=4, kind="pair", overlap_share=1, people_a_task=2)
    assert "Did they get what they ordered" in campaign.plan.guidelines
    seen = work(store.desk(campaign, "labeler-1"), "same")
    desk = store.desk(campaign, "labeler-2")
    with pytest.raises(ProdsimError, match="Choose from"):
        desk.answer(desk.next_task().id, "left")
    work(desk, lambda task: "different" if task.id == seen[0].id else "same")
    oversight = store.oversight(campaign)
    assert oversight.conflicts() == [seen[0].id] and store.labels_made(campaign) == 3
    oversight.rule(seen[0].id, "different", "lead")
    assert [case.task for case in oversight.settled()] == [seen[0].id]
    assert store.freeze("v1") == oversight.quality().labels == 4
    assert store.pairs.settled(test_set="v1")["same"].tolist() == [False, True, True, True]
    assert look_up(store, seen[1].left._asdict(), seen[1].right._asdict()) == ["same"]


def test_a_campaign_of_pairs_has_checks_and_replaces_what_is_unsure(store, build):
    campaign = store.start_campaign("Pairs", Plan(kind="pair", target=5, practice=2, gold_share=0))
    desk, buttons = store.desk(campaign, "labeler-1"), iter(["same", "same", "unsure"])
    while task := store.next_task(desk, build):
        desk.answer(task.id, next(buttons, "different"))
    for case in store.oversight(campaign).checks():
        assert case.ruling == ("same" if case.content.first.id == case.content.second.id else "different")
    assert (len(store.pairs.settled()), desk.tally().answers, desk.tally().practised) == (5, 6, 2)


def test_ratings_of_search_results_are_judgments_and_travel(workspace, tmp_path):
    with pytest.raises(ProdsimError, match="needs the queries"):
        workspace.labels.start_campaign("None", Plan(kind="rating"))
    plan = Plan(kind="rating", queries="speaker\n\nleggings", target=500, practice=2, overlap_share=0)
    desk = workspace.labels.desk(workspace.labels.start_campaign("Search", plan), "labeler-1")
    while task := workspace.labels.next_task(desk, workspace.current):
        query, product = sorted((task.left, task.right))
        desk.answer(task.id, "perfect" if product.title.lower().endswith(query.title) else "irrelevant")
    ratings = workspace.labels.ratings()
    assert set(ratings["query"]) == {"speaker", "leggings"} and set(ratings["relevance"]) == {0, 3}
    table = workspace.evaluate(judgments=True, methods="hybrid").table
    assert table["judged_at_10"][0] == 1 and table["queries"][0] == 2
    moved = LabelStore(tmp_path / "moved.sqlite")
    moved.import_file(workspace.labels.export_answers())
    pd.testing.assert_frame_equal(moved.ratings(), ratings)

"""A store's exports, imported in any order, give that store again."""

from contextlib import closing
from itertools import permutations

import pandas as pd
import pytest

from prodsim_core.catalog.exports import FORMATS, write_table
from prodsim_core.evaluation.triplet_sources import frozen_triplets, labelled_triplets, read_triplets
from prodsim_core.labels.campaigns import Plan
from prodsim_core.labels.files.reader import read_labels
from prodsim_core.labels.store import LabelStore
from prodsim_core.labels.tasks.content import ROLES
from prodsim_core.runtime.errors import ProdsimError


def rows_of(table):
    kept = table.drop(columns=["task", "other_records"], errors="ignore")
    return sorted(kept.astype("str").fillna("").to_numpy().tolist())


def everything(store):
    oversight = store.oversight()
    checks = (*oversight.checks(), *oversight.retired_checks())
    people = oversight.quality().people
    return {
        "consensus": rows_of(store.consensus()),
        "answers": rows_of(store.export_answers()),
        "pairs": rows_of(store.pairs.settled()),
        "people": rows_of(people[["labeler", "answers", "skips", "excluded"]]),
        "campaigns": {one.name: (one.plan, one.is_open) for one in store.campaigns()},
        "test sets": {name: rows_of(store.consensus(test_set=name)) for name in store.test_sets()["name"]},
        "checks": sorted((str(case.content), str(case.ruling), case.ruled_by) for case in checks),
        "decisions": store.decisions.rows(),
    }


@pytest.fixture
def full(labelled, start, work, build):
    oversight = labelled.oversight()
    oversight.rule(oversight.checks()[0].task, None, "lead")
    work(labelled.desk(start(4, "Pairs", kind="pair"), "labeler-1"), "same", most=2)
    labelled.pairs.record({"id": "1", "title": "mug"}, {"id": "9", "title": "=mug"}, "different", "lead")
    work(labelled.desk(start(3, "Summer"), "excluded-later"), most=2)
    labelled.freeze("first, frozen")
    oversight.exclude("excluded-later")
    labelled.decisions.record("finding", "accepted", [{"id": "007"}], "shop", "lead")
    return labelled


def test_the_raw_export_carries_everything_in_any_format(full, location, tmp_path, request):
    expected, revision = everything(full), full.revision()
    for number, suffix in enumerate(["csv"] if location.startswith("postgres") else FORMATS):
        write_table(full.export_answers(), path := tmp_path / f"answers.{suffix}")
        other = LabelStore(location, partition=str(number))
        request.addfinalizer(other.close)
        assert other.import_file(path).added == len(full.export_answers())
        assert everything(other) == expected
        for store in (full, other):
            again = store.import_file(path)
            assert (again.added, again.others) == (0, 0)
    assert (everything(full), full.revision()) == (expected, revision)
    summer = next(one for one in other.campaigns() if one.name == "Summer")
    assert other.desk(summer, "newcomer").tasks_ahead(9) == 3


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_the_same_answers_count_once_in_any_order_of_exports(full, tmp_path):
    consensus, expected = full.export_consensus(), everything(full)
    exports = (consensus[list(ROLES)], consensus, full.export_answers())
    for number, order in enumerate(permutations(exports)):
        other = LabelStore(tmp_path / f"{number}.sqlite")
        other.import_file(full.export_pairs())
        for rows in order:
            other.import_file(rows)
            assert len(other.export_consensus()) == len(consensus)
        assert [other.import_file(rows).added for rows in order] == [0, 0, 0]
        assert everything(other) == expected


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_exports_from_before_and_after_a_ruling_give_one_triplet(store, start, work, tmp_path):
    campaign = start(1, overlap_share=1, people_a_task=2)
    for name, button in (("labeler-1", "equal"), ("labeler-2", "neither")):
        [task] = work(store.desk(campaign, name), button)
    before = store.export_answers()
    store.oversight().rule(task.id, "second", "lead")
    exports = store.export_consensus()[list(ROLES)], before, store.export_answers()
    for number, order in enumerate(permutations(exports)):
        other = LabelStore(tmp_path / f"{number}.sqlite")
        for rows in order:
            other.import_file(rows)
        assert rows_of(other.consensus()) == rows_of(store.consensus())


def test_an_old_consensus_does_not_undo_a_correction(store, start, work):
    [task] = work(store.desk(start(1), "labeler-1"))
    old = store.export_consensus()
    store.history("labeler-1").correct(task.id, "right")
    assert [store.import_file(rows).differing for rows in (old, old[list(ROLES)])] == [1, 1]
    assert store.consensus()["positive_id"].tolist() == [task.right.id]


def test_a_store_without_answers_travels_too(store, tmp_path):
    store.start_campaign("Spring", Plan(target=7))
    for number in range(5):
        store.decisions.record(str(number), "accepted", [{"title": "long " * 4000}], "shop", "")
    write_table(store.export_answers(), path := tmp_path / "answers.xlsx")
    other = LabelStore(tmp_path / "other.sqlite")
    other.import_file(path)
    assert other.decisions.rows() == store.decisions.rows() and other.campaigns() == store.campaigns()


def test_merging_keeps_two_test_sets_of_one_name_apart(store, triplets, tmp_path):
    other = LabelStore(tmp_path / "other.sqlite")
    for own, rows in ((store, triplets[:1]), (other, triplets[1:])):
        own.import_file(rows)
        own.freeze("v1")
    for _ in range(2):
        store.import_file(other.export_answers())
        other.import_file(store.export_consensus())
    for own in (store, other):
        assert own.test_sets()[["name", "triplets"]].values.tolist() == [["v1 (2)", 1], ["v1", 1]]


def test_every_export_scores_as_the_store_does(full, build):
    own = labelled_triplets(build, full.consensus())
    for rows in (full.export_answers(), full.export_consensus()):
        read = read_triplets(build, rows)
        assert rows_of(read.table) == rows_of(own.table) and sorted(read.rows) == sorted(own.rows)


def test_frozen_triplets_are_known_after_an_exclusion_and_in_a_file(full, build, tmp_path):
    frozen = len(full.consensus(test_set="first, frozen"))
    assert len(frozen_triplets(build, full)) == frozen > full.consensus()["frozen"].sum()
    empty, consensus = LabelStore(tmp_path / "empty.sqlite"), full.export_consensus()
    assert len(frozen_triplets(build, empty, read_labels(consensus, build))) == len(consensus)


def test_ids_are_resolved_or_refused(build, tmp_path):
    products = build.take([0, 100, 200])
    ids = pd.DataFrame([products["id"].tolist()], columns=ROLES)
    store = LabelStore(tmp_path / "labels.sqlite", current_build=lambda: build)
    for table in (ids, ids.add_suffix("_id")):
        read = read_triplets(build, table)
        assert read.rows[read.members].tolist() == [[0, 100, 200]]
        store.import_file(table)
    assert store.consensus()[list(ROLES)].values.tolist() == [products["title"].tolist()]
    for table in (ids.assign(negative="gone"), pd.DataFrame([["X-1", "X-2", "X-3"]], columns=ROLES)):
        with pytest.raises(ProdsimError, match="is no id of this catalog"):
            read_triplets(build, table)
    with pytest.raises(ProdsimError, match="no catalog"):
        LabelStore(tmp_path / "labels.sqlite").import_file(ids)


def test_one_unknown_verdict_is_refused(build, triplets):
    with pytest.raises(ProdsimError, match="the verdict 'maybe'"):
        read_triplets(build, triplets.assign(verdict=["equal", "maybe"]))


def test_a_label_does_not_follow_an_id_to_another_product(build, store):
    products = build.products[build.products["brand"] != ""][:3]
    row = {"anchor_brand": "Another brand"}
    for role, product in zip(ROLES, products.itertuples(), strict=True):
        row |= {role: product.title, f"{role}_id": product.id}
    store.import_file(pd.DataFrame([row | {"positive": "Another title"}]))
    assert labelled_triplets(build, store.consensus()).rows.tolist() == [-1, -1, products.index[2]]


def test_a_models_answers_and_the_tasks_in_reserve_travel(location, build, tmp_path):
    with closing(LabelStore(location, current_build=lambda: build)) as store:
        campaign = store.start_campaign(
            "Search", Plan(kind="rating", queries="speaker", practice=0, gold_share=0)
        )
        assert store.ask("Search", lambda question: 2, 3).answered == 3
        other = LabelStore(tmp_path / "other.sqlite")
        other.import_file(store.export_answers())
        assert other.model_labels("Search")["<lambda>"].answered == 3
        desk = store.desk(campaign, "labeler-1")
        desk.answer(store.next_task(desk, build).id, "good")
        assert store.oversight(campaign).searches().to_dict() == {"speaker": "under way"}
        with pytest.raises(ProdsimError, match="no labels to freeze"):
            store.freeze("early")

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, strategies as st

from prodsim_core.labels.answers.agreement import alpha
from prodsim_core.labels.campaigns import Plan
from prodsim_core.labels.tasks.content import Product, TaskContent
from prodsim_core.runtime.errors import ProdsimError


def lower_id(task):
    return "left" if task.left.id < task.right.id else "right"


def higher_id(task):
    return "right" if task.left.id < task.right.id else "left"


@given(st.lists(st.lists(st.integers(0, 4), min_size=5, max_size=5), min_size=1, max_size=12))
def test_alpha_agrees_with_the_krippendorff_package(counts):
    counts = np.array(counts)
    assume(np.count_nonzero(counts[counts.sum(axis=1) > 1].sum(axis=0)) > 1)
    expected = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")
    assert alpha(counts) == pytest.approx(expected)


def test_alpha_is_undefined_without_overlap_or_variety():
    assert np.isnan(alpha(np.array([[1, 0], [0, 1]]))) and np.isnan(alpha(np.array([[2, 0], [3, 0]])))


def test_a_campaigns_alpha_can_be_reproduced_from_its_export(store, start, work):
    campaign = start(target=24, overlap_share=0.75)
    random = np.random.default_rng(0)
    for number in range(4):
        desk = store.desk(campaign, f"labeler-{number}")
        work(
            desk,
            lambda task: random.choice([lower_id(task), higher_id(task), "equal"], p=[0.7, 0.2, 0.1]),
            16,
        )
    rows = store.export_answers()
    rows["value"] = np.where(rows.verdict == "closer", rows.positive_id < rows.negative_id, 2)
    rows["unit"] = [
        (row.anchor_id, row.stream, *sorted((row.positive_id, row.negative_id))) for row in rows.itertuples()
    ]
    matrix = rows.pivot(index="labeler", columns="unit", values="value").to_numpy(float)
    expected = krippendorff.alpha(matrix, level_of_measurement="nominal")
    assert store.oversight(campaign).quality().alpha == pytest.approx(expected)


def test_each_persons_figures(store, start, work):
    campaign = start(target=24, overlap_share=1, people_a_task=4, gold_share=0.5)
    oversight = store.oversight(campaign)
    known = {case.task: getattr(case.content, case.ruling) for case in oversight.checks()}

    def careful(task):
        return ("left" if task.left == known[task.id] else "right") if task.id in known else lower_id(task)

    for name in ("careful-1", "careful-2"):
        work(store.desk(campaign, name), careful)
    work(store.desk(campaign, "contrary"), lambda task: {"left": "right", "right": "left"}[careful(task)])
    people = oversight.quality().people.set_index("labeler")
    assert people["agreement"].to_dict() == {"careful-1": 0.5, "careful-2": 0.5, "contrary": 0}
    assert people["gold_accuracy"].to_dict() == {"careful-1": 1, "careful-2": 1, "contrary": 0}
    assert {"misses gold checks", "seldom agrees"} <= set(people.loc["contrary", "concerns"])
    assert (people["median_seconds"] > 0).all()

    work(store.desk(campaign, "lazy"), "left")
    lazy = oversight.quality().people.set_index("labeler").loc["lazy"]
    assert lazy["left_share"] == 1 and "favours the left" in lazy["concerns"]


def test_a_conflict_waits_for_the_lead_and_a_majority_does_not(store, start, work):
    campaign = start(target=2, overlap_share=1)
    oversight = store.oversight(campaign)
    first, second = work(store.desk(campaign, "labeler-1"), lower_id)
    work(store.desk(campaign, "labeler-2"), higher_id)
    work(store.desk(campaign, "labeler-3"), higher_id, most=1)
    assert store.consensus()["verdict"].tolist() == ["closer", "conflict"]
    assert oversight.conflicts() == [second.id]
    assert oversight.case(second.id).votes == {"first": ["labeler-1"], "second": ["labeler-2"]}
    assert store.export_consensus()["positive_id"].tolist() == [max(first.left.id, first.right.id)]

    revision = store.revision()
    oversight.rule(second.id, "first", "lead")
    assert store.revision() != revision and oversight.conflicts() == []
    assert store.consensus()["positive_id"][1] == min(second.left.id, second.right.id)
    oversight.rule(second.id, None, "lead")
    assert oversight.conflicts() == [second.id]


def test_excluding_keeps_the_answers_and_hands_the_tasks_on(store, start, work):
    campaign = start(target=4)
    careless = store.desk(campaign, "careless")
    work(careless, most=2)
    store.oversight().exclude("careless")
    assert store.consensus().empty
    assert store.export_answers()["excluded"].tolist() == [True, True]
    with pytest.raises(ProdsimError, match="paused"):
        careless.next_task()
    assert len(work(store.desk(campaign, "labeler-1"))) == 4
    store.oversight().exclude("careless", excluded=False)
    assert store.consensus()["answers"].sum() == 6


def test_a_test_set_never_changes(store, start, work, triplets):
    campaign = start(target=3)
    seen = work(store.desk(campaign, "labeler-1"))
    store.import_file(triplets)
    assert store.freeze("v1", campaign.name) == 3
    before = store.consensus(test_set="v1")
    store.history("labeler-1").correct(seen[0].id, "right")
    assert store.consensus()["frozen"].tolist() == [True, True, True, False, False]
    store.oversight().exclude("labeler-1")
    pd.testing.assert_frame_equal(store.consensus(test_set="v1"), before)
    assert store.test_sets()[["name", "triplets"]].values.tolist() == [["v1", 3]]
    with pytest.raises(ProdsimError, match="never changes"):
        store.freeze("v1")
    with pytest.raises(ProdsimError, match="Choose from: v1"):
        store.consensus(test_set="v2")


def test_the_leads_own_check_comes_first_and_a_retired_one_never(store, start):
    campaign = start(practice=2)
    oversight = store.oversight(campaign)
    retired, kept = oversight.checks()
    oversight.rule(retired.task, None, "lead")
    oversight.add_check(
        TaskContent(Product("1", "mug"), Product("3", "cup"), Product("2", "lamp"), "practice"), "lead"
    )
    desk = store.desk(campaign, "labeler-1")
    desk.answer((own := desk.next_task()).id, "left")
    assert getattr(own, desk.feedback(own.id).expected).title == "cup"
    assert desk.next_task().id == kept.task


def test_a_bad_plan_or_name_is_refused(store):
    with pytest.raises(ProdsimError, match="overlap_share"):
        Plan(overlap_share=15)
    store.start_campaign("Spring")
    for name in ("Spring", " ", "x" * 101):
        with pytest.raises(ProdsimError, match="name"):
            store.start_campaign(name)


def test_an_older_plan_changes_only_what_its_lead_changed(store):
    older = store.start_campaign("Spring")
    store.change_campaign("Spring", Plan(guidelines="Newer."), is_open=False)
    saved = store.change_campaign(older, Plan(target=5), is_open=True)
    assert (saved.plan, saved.is_open) == (Plan(target=5, guidelines="Newer."), False)
    with pytest.raises(ProdsimError, match="changed the guidelines meanwhile"):
        store.change_campaign(older, Plan(guidelines="Mine.", practice=1))
    assert store.campaigns() == [saved] and not store.change_campaign("Spring", saved.plan).is_open


def test_an_excluded_person_cannot_compose_or_correct(store, start, work):
    [task] = work(store.desk(start(1), "labeler-1"))
    store.oversight().exclude("labeler-1")
    history = store.history("labeler-1")
    with pytest.raises(ProdsimError, match="not saved"):
        history.add(TaskContent(task.anchor, task.left, task.right, "composed"))
    with pytest.raises(ProdsimError, match="not saved"):
        history.correct(task.id, "right")

from collections import Counter

import pytest

from prodsim_core.labels.campaigns import Plan
from prodsim_core.labels.tasks import assignment
from prodsim_core.labels.tasks.content import Product, TaskContent
from prodsim_core.runtime.errors import ProdsimError


def test_the_chosen_side_becomes_the_positive(store, start, work):
    seen = work(store.desk(start(), "labeler-1"), lambda task: ("left", "right")[task.id % 2])
    consensus = store.consensus().set_index("task")
    assert len(seen) == len(consensus) == 6
    for task in seen:
        chosen, other = (task.right, task.left) if task.id % 2 else (task.left, task.right)
        row = consensus.loc[task.id]
        assert (row.anchor_id, row.positive_id, row.negative_id) == (task.anchor.id, chosen.id, other.id)
        assert (row.positive, row.positive_price, row.verdict) == (chosen.title, chosen.price, "closer")


def test_two_people_never_get_the_same_single_answer_task(store, start):
    campaign = start(target=3)
    held = [store.desk(campaign, f"labeler-{number}").next_task() for number in range(4)]
    assert len({task.id for task in held[:3]}) == 3
    assert held[3] is None


def test_the_overlap_share_and_its_cap_hold(store, start, work):
    campaign = start(target=8, overlap_share=0.25, people_a_task=3)
    for number in range(5):
        work(store.desk(campaign, f"labeler-{number}"))
    assert Counter(store.consensus()["answers"]) == {1: 6, 3: 2}


def test_a_refresh_resumes_with_the_same_sides_under_any_spelling_of_the_name(store, start):
    campaign = start()
    assert store.desk(campaign, "Labeler 1").next_task() == store.desk(campaign, " labeler  1").next_task()


def test_a_repeated_submission_changes_nothing(store, start):
    desk = store.desk(start(), "labeler-1")
    task = desk.next_task()
    assert desk.answer(task.id, "left")
    revision = store.revision()
    assert not desk.answer(task.id, "right") and not desk.answer(task.id, "skip")
    assert not store.desk(desk.campaign, "labeler-2").answer(desk.next_task().id, "left")
    assert store.revision() == revision
    assert store.consensus()["positive_id"].tolist() == [task.left.id]


def test_sides_are_shuffled_for_each_person_and_recorded(store, start, work):
    campaign = start(target=30, overlap_share=1, people_a_task=2)
    one, other = (work(store.desk(campaign, name)) for name in ("labeler-1", "labeler-2"))
    assert 0 < sum(a.left == b.left for a, b in zip(one, other, strict=True)) < 30
    assert set(store.export_answers()["on_the_left"]) == {"positive"}


def test_a_skip_goes_to_others_comes_back_at_the_end_and_is_no_label(store, start, work):
    campaign = start(target=4)
    desk = store.desk(campaign, "labeler-1")
    first, second = work(desk, "skip", most=2)
    assert store.consensus().empty and store.export_answers()["labeler"].dropna().empty
    assert store.desk(campaign, "labeler-2").next_task().id == first.id
    assert work(desk)[-1].id == second.id


def test_undo_goes_back_step_by_step(store, start, work):
    desk = store.desk(start(), "labeler-1")
    seen = work(desk, most=3)
    for left in (2, 1):
        desk.undo(last := desk.tally().last_task)
        desk.undo(last)
        assert desk.next_task() == seen[left]
        assert len(store.consensus()) == desk.tally().answers == left
    assert len(work(desk)) == 5


def test_undoing_a_skip_that_someone_took_keeps_the_cap(store, start, work):
    campaign = start()
    desk = store.desk(campaign, "labeler-1")
    [answered], [skipped] = work(desk, most=1), work(desk, "skip", most=1)
    assert store.desk(campaign, "labeler-2").next_task().id == skipped.id
    with pytest.raises(ProdsimError, match="Someone else"):
        desk.undo(skipped.id)
    assert desk.tally().last_task == answered.id


def test_an_abandoned_task_goes_to_someone_else_without_breaking_the_cap(store, start, monkeypatch):
    campaign = start(target=2)
    away, also_away, other = (store.desk(campaign, f"labeler-{number}") for number in range(3))
    taken, still_free = away.next_task(), also_away.next_task()
    with monkeypatch.context() as later:
        later.setattr(assignment, "HOLD_SECONDS", -1)
        assert other.next_task().id == taken.id
    with pytest.raises(ProdsimError, match="went to someone else"):
        away.answer(taken.id, "left")
    assert also_away.answer(still_free.id, "left") and other.answer(taken.id, "left")
    assert store.consensus()["answers"].tolist() == [1, 1]


def test_practice_comes_first_with_feedback_and_gold_stays_hidden(store, start, work):
    campaign = start(target=20, practice=2, gold_share=0.3)
    desk = store.desk(campaign, "labeler-1")
    seen = work(desk)
    checks = {case.task: case for case in store.oversight(campaign).checks()}
    assert [task.is_practice for task in seen[:3]] == [True, True, False]
    assert all(task.expected is None for task in seen)
    feedback = desk.feedback(seen[0].id)
    assert getattr(feedback, feedback.expected) == getattr(
        checks[seen[0].id].content, checks[seen[0].id].ruling
    )
    gold = [task for task in seen[2:] if task.id in checks]
    assert gold and all(desk.feedback(task.id) is None and not task.is_derived for task in gold)
    assert len(store.consensus()) == 20


def test_work_goes_on_until_the_target_has_a_closer_side(store, build):
    desk = store.desk(store.start_campaign("Spring", Plan(target=25, practice=0, gold_share=0)), "labeler-1")
    buttons = iter(["neither", "bad", "equal"])
    while task := store.next_task(desk, build):
        desk.answer(task.id, next(buttons, "left"))
    assert (store.labels_made(desk.campaign), desk.tally().answers) == (25, 28)


def test_history_is_ones_own_and_can_be_corrected(store, start, work):
    campaign = start()
    seen = work(store.desk(campaign, "labeler-1"), most=2)
    history = store.history("labeler-1")
    assert [(task.id, task.answer) for task in history.latest(5)] == [
        (task.id, "left") for task in seen[::-1]
    ]
    history.correct(seen[0].id, "right")
    assert store.consensus()["positive_id"].tolist() == [seen[0].right.id, seen[1].left.id]
    with pytest.raises(ProdsimError, match="no longer"):
        store.history("labeler-2").correct(seen[0].id, "left")


def test_a_closed_campaign_takes_no_changes(store, start, work):
    campaign = start()
    desk = store.desk(campaign, "labeler-1")
    [answered] = work(desk, most=1)
    held = desk.next_task()
    store.change_campaign(campaign.name, campaign.plan, is_open=False)
    for change in (
        lambda: desk.answer(held.id, "left"),
        lambda: desk.undo(answered.id),
        lambda: store.history("labeler-1").correct(answered.id, "right"),
    ):
        with pytest.raises(ProdsimError):
            change()
    assert store.consensus()["positive_id"].tolist() == [answered.left.id]


def test_a_composed_triplet_can_be_reversed_and_withdrawn(store):
    mug, cup, lamp = Product("", "red mug"), Product("2", "red cup"), Product("1", "lamp")
    history = store.history("labeler-1")
    for closer, further in ((cup, lamp), (lamp, cup)):
        history.add(TaskContent(mug, closer, further, "composed"))
        [row] = store.consensus().itertuples()
        assert (row.positive, row.stream, row.no_shared_word) == (closer.title, "composed", False)
    history.correct(row.task, None)
    assert store.consensus().empty
    with pytest.raises(ProdsimError, match="three different"):
        history.add(TaskContent(mug, cup, cup, "composed"))


def test_undo_without_a_task_takes_back_the_last_answer_and_names_it(store, start, work):
    desk = store.desk(start(), "labeler-1")
    seen = work(desk, most=2)
    assert [(task.id, task.answer) for task in (desk.undo(), desk.undo())] == [
        (one.id, "left") for one in seen[::-1]
    ]
    assert desk.undo() is None


def test_a_new_campaign_waits_for_the_unfinished_one(store, start, work):
    desk, history = store.desk(start(target=2), "labeler-1"), store.history("labeler-1")
    work(desk, most=1)
    start(name="Summer")
    assert history.unfinished_campaign() == "Spring"
    work(desk)
    assert history.unfinished_campaign() is None

"""The statistics, on simulated judges. `benchmarks/judges.py` measures the same with many more runs."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from benchmarks.judges import after, simulate
from prodsim_core.labels.store import LabelStore


def test_intervals_hold_with_a_partial_judge_and_a_good_one_narrows_them():
    runs = {
        judge: [
            after(100, *simulate(judge, (0.8, 0.7), 1000, np.random.default_rng(run))) for run in range(100)
        ]
        for judge in ("none", "good", "partial")
    }
    leads = {judge: [run.estimate("method 0", "method 1") for run in runs[judge]] for judge in runs}
    for estimates in leads.values():
        assert np.mean([abs(lead.mean - 0.1) <= lead.reach for lead in estimates]) >= 0.9
    variance = {judge: np.mean([lead.error**2 for lead in leads[judge]]) for judge in leads}
    assert variance["good"] < 0.6 * variance["none"] and variance["partial"] < 1.02 * variance["none"]
    assert runs["partial"][0].by_model.mean().idxmax() == "method 1"


def test_looking_often_seldom_settles_a_tie_and_does_settle_a_lead():
    def settles(accuracies, run):
        drawn = simulate("partial", accuracies, 1000, np.random.default_rng(run))
        return any(after(answers, *drawn).assured_lead() > 0 for answers in range(20, 601, 40))

    assert sum(settles((0.75, 0.75), run) for run in range(12)) <= 1
    assert all(settles((0.85, 0.65), run) for run in range(3))


@pytest.mark.parametrize(("finds", "false_alarms"), [(0.9, 0.1), (0.5, 0.5), (1, 1)])
def test_a_second_opinion_helps_or_changes_nothing(tmp_path, finds, false_alarms):
    random = np.random.default_rng(0)
    probability = expit(random.normal(-3, 3.5, 2000))
    same = random.random(2000) < probability
    said = random.random(2000) < np.where(same, finds, false_alarms)
    listings = pd.DataFrame({"id": np.arange(2000).astype(str), "title": "mug"})

    def judge(question):
        return "same" if said[int(question.listings[0]["id"])] else "different"

    examiner = LabelStore(tmp_path / "labels.sqlite").examiner(judge, 200)
    opinion = examiner.second_opinion(probability, lambda places: (listings.take(places),) * 2)
    assert (opinion.answers != "").sum() == 200
    if finds > false_alarms:
        alone = min((calls != same).sum() for calls in (said, probability > 0.5))
        assert ((opinion.probability > 0.5) != same).sum() < 0.85 * alone
    else:
        assert (opinion.probability == probability).all() and "no better than chance" in opinion.notes[1]

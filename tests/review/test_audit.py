"""The audit, on generated pairs whose truth is known and whose probabilities are off."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy.special import expit

from prodsim_core.review.decided import Decided
from prodsim_core.review.groups import regrouped


def generated(seed, shift, listings=1_500):
    """One candidate a listing. The true log odds lie `shift` above the matcher's."""
    random = np.random.default_rng(seed)
    odds = random.normal(0, 3, listings)
    chance = expit(odds)
    pairs = pd.DataFrame(
        {"left": range(listings), "probability": chance}, random.permutation(10**5)[:listings]
    )
    pairs = pairs.assign(
        right=pairs["left"],
        listing=pairs["left"],
        unaided=chance,
        decision=np.select([chance >= 0.8, chance >= 0.25], ["same", "review"], "different"),
        **{"reason": "", "conflict": False, "barcodes": 0, "evidence": 0.0, "answer": "", "asked": False},
    )
    return pairs, pd.Series(random.random(listings) < expit(odds + shift), pairs.index)


def answered(pairs, truth, keys, asked=True):
    said = truth.map({True: "same", False: "different"}).where(truth.index.isin(keys), "")
    return pairs.assign(answer=said, asked=asked & (said != ""))


def audited(pairs, truth, precision=None):
    return Decided(answered(pairs, truth, Decided(pairs, 0.8).queue[:100]), 0.8, precision)


def called_same(decided):
    return decided.pairs.index[(decided.pairs["decision"] == "same") & (decided.pairs["answer"] == "")]


@pytest.mark.parametrize("shift", [-1.5, 2])
def test_the_interval_holds_and_the_cut_gives_the_precision_asked_for(shift):
    held, precisions, recall_errors = [], [], []
    for seed in range(30):
        pairs, truth = generated(seed, shift)
        decided = audited(pairs, truth, 0.9)
        precisions.append(truth[called_same(decided)].mean())
        held.append(decided.audit.low <= precisions[-1] <= decided.audit.high)
        recall_errors.append(decided.audit.recall - (decided.pairs["decision"][truth] == "same").mean())
    unaudited = truth[pairs["decision"] == "same"].mean()
    assert abs(np.mean(precisions) - 0.9) < 0.025 < abs(unaudited - 0.9)
    assert np.mean(held) >= 0.85 and abs(np.mean(recall_errors)) < 0.04


def test_the_sample_comes_from_every_band_and_ends():
    pairs, truth = generated(0, 0)
    first = Decided(pairs, 0.8)
    assert first.audit is None and first.pairs["decision"].equals(pairs["decision"].astype("str"))
    bands = np.digitize(pairs["probability"][first.queue[:50]], [0.25, 0.5, 0.8, 0.95])
    assert np.bincount(bands).tolist() == [10] * 5
    done = audited(pairs, truth)
    assert done.spot_checks.empty and set(done.pairs["decision"][done.queue]) == {"review"}
    assert Decided(pairs[:60], 0.8).spot_checks.empty


def test_answers_on_pairs_that_looked_wrong_are_no_sample():
    pairs, truth = generated(0, -1.5)
    wrong = pairs.index[(pairs["decision"] == "same") & ~truth]
    assert len(wrong) > 50 and Decided(answered(pairs, truth, wrong, asked=False), 0.8).audit is None


def test_barcodes_audit_the_rest_unless_the_shops_share_none():
    pairs, truth = generated(0, -1.5)
    coded = pairs["left"] % 3 == 0
    decided = Decided(pairs.assign(barcodes=coded * np.where(truth, 1, -1)), 0.8, 0.9)
    assert (decided.audit.answers, decided.audit.barcodes) == (0, 500) and decided.spot_checks.empty
    assert (
        decided.audit.low
        <= truth[~coded & (decided.pairs["decision"] == "same")].mean()
        <= decided.audit.high
    )
    assert Decided(pairs.assign(barcodes=coded * -1), 0.8).audit is None


def test_a_conflict_is_never_the_same_and_a_precision_out_of_reach_is_said_so():
    pairs, truth = generated(0, 2)
    assert called_same(audited(pairs.assign(conflict=True, decision="review"), truth)).empty
    hopeless = audited(pairs, truth & (pairs["left"] % 2 == 0))
    assert called_same(hopeless).empty and "no cut" in str(hopeless.audit)


rows = st.integers(0, 7)


@given(
    st.lists(rows, min_size=8, max_size=8),
    st.lists(st.tuples(rows, rows, st.sampled_from(["same", "different"]))),
)
def test_no_group_holds_a_pair_that_was_answered_as_different(group_of, answers):
    said = pd.DataFrame(answers, columns=["left", "right", "answer"]).query("left < right")
    said = said.drop_duplicates(["left", "right"])
    first = regrouped(pd.Series(range(8)).groupby(group_of).agg(list), said)
    together = said["left"].map(first) == said["right"].map(first)
    assert not together[said["answer"] == "different"].any()
    if "different" not in set(said["answer"]):
        assert together.all() and (pd.Series(first).sort_index().groupby(group_of).nunique() == 1).all()

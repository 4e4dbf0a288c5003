import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats

from prodsim_core.evaluation.conclusion import conclusion
from prodsim_core.evaluation.leaderboard import Marks, leaderboard
from prodsim_core.evaluation.statistics import accuracy_interval, cases_to_settle, holm, paired_test


def clustered(seed, anchors=150, skill=0.7):
    """Each anchor has its own difficulty, so its triplets are right or wrong together."""
    random = np.random.default_rng(seed)
    clusters = np.repeat(np.arange(anchors), random.integers(1, 9, anchors))
    ease = random.beta(skill, 1 - skill, anchors)
    return random.random(len(clusters)) < ease[clusters], clusters


def marks(right, counted=None):
    right = np.asarray(right, dtype=bool)
    everything = np.ones(len(right), dtype=bool)
    return Marks(right, everything, everything if counted is None else counted)


def first_right(hits, cases):
    return marks(np.arange(cases) < hits)


def test_the_interval_agrees_with_scipys_bootstrap_of_whole_anchors():
    right, clusters = clustered(0)
    expected = stats.bootstrap(
        (np.bincount(clusters, right), np.bincount(clusters)),
        lambda hits, sizes, axis: hits.sum(axis) / sizes.sum(axis),
        paired=True,
        method="percentile",
        rng=1,
    ).confidence_interval
    interval = accuracy_interval(right, clusters)
    assert (interval.low, interval.high) == pytest.approx(expected, abs=0.004)
    unclustered = accuracy_interval(right, np.arange(len(right)))
    assert interval.high - interval.low > 1.4 * (unclustered.high - unclustered.low)


def test_a_perfect_score_on_few_triplets_is_not_certain():
    expected = stats.binomtest(5, 5).proportion_ci(method="wilson")
    interval = accuracy_interval(np.ones(5, dtype=bool), np.arange(5))
    assert (interval.low, interval.high) == pytest.approx(expected)


@pytest.mark.parametrize(("only_first", "only_second"), [(3, 0), (6, 1), (40, 22), (300, 260)])
def test_the_paired_test_agrees_with_mcnemars_exact_test(only_first, only_second):
    first = np.array([True] * only_first + [False] * only_second + [True] * 50)
    second = np.array([False] * only_first + [True] * only_second + [True] * 50)
    expected = stats.binomtest(only_first, only_first + only_second).pvalue
    assert paired_test(first, second, np.arange(len(first))).p_value == pytest.approx(expected, abs=0.012)


def test_the_paired_test_agrees_with_scipys_permutation_of_whole_anchors():
    first, clusters = clustered(3)
    second = first ^ (np.random.default_rng(2).random(150) < 0.2)[clusters]
    expected = stats.permutation_test(
        (np.bincount(clusters, first), np.bincount(clusters, second)),
        lambda a, b, axis: (a - b).sum(axis),
        permutation_type="samples",
        rng=1,
    ).pvalue
    assert 0.02 < expected < 0.9
    assert paired_test(first, second, clusters).p_value == pytest.approx(expected, abs=0.02)


def test_equally_good_methods_are_seldom_told_apart():
    random = np.random.default_rng(0)
    clusters = np.repeat(np.arange(40), 5)
    alarms = sum(
        paired_test(*(random.random((2, 40)) < 0.7)[:, clusters], clusters).p_value < 0.05 for _ in range(200)
    )
    assert alarms <= 14


def test_holm_on_a_worked_example():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_lies_between_no_correction_and_bonferronis(p_values):
    raw = np.array(p_values)
    adjusted = holm(raw)
    assert (raw <= adjusted).all() and (adjusted <= np.minimum(raw * len(raw), 1)).all()
    assert (adjusted >= stats.false_discovery_control(raw) - 1e-12).all()


@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.integers(0, 9)), min_size=1, max_size=40))
def test_intervals_hold_the_accuracy_and_tests_are_symmetric(cases):
    first, second, clusters = map(np.array, zip(*cases, strict=True))
    interval = accuracy_interval(first, clusters)
    assert 0 <= interval.low <= first.mean() + 1e-9 <= interval.high + 2e-9 <= 1 + 2e-9
    assert paired_test(first, second, clusters).p_value == paired_test(second, first, clusters).p_value


def test_the_promised_number_of_labels_settles_it_about_four_times_in_five():
    shares = [0.12, 0.08, 0.8]
    cases = round(300 + cases_to_settle(300, 300 * 0.04 / (300 * 0.2) ** 0.5, rivals=1))
    draws = np.random.default_rng(0).choice(3, (150, cases), p=shares)
    settled = [paired_test(draw != 1, draw != 0, np.arange(cases)).p_value < 0.05 for draw in draws]
    assert 0.68 < np.mean(settled) < 0.9


def test_a_clear_conclusion_gives_the_counts():
    board = leaderboard({"tfidf": first_right(600, 1000), "hybrid": first_right(800, 1000)}, np.arange(1000))
    assert conclusion(board) == "Hybrid is best: right in 800 of 1,000 cases, against 600 for TF-IDF."


@pytest.mark.parametrize("cases", [1, 17, 143])
def test_a_conclusion_states_only_measured_counts_and_no_tie_as_a_difference(cases):
    for first, second in np.sort(np.random.default_rng(0).integers(cases + 1, size=(25, 2)))[:, ::-1]:
        both = {"hybrid": first_right(first, cases), "tfidf": first_right(second, cases)}
        sentence = conclusion(leaderboard(both, np.arange(cases)))
        assert f"right in {first} of {cases} case" in sentence
        assert (f"against {second} for" in sentence) == (first != second) == ("each" not in sentence)
        alone = conclusion(leaderboard({"hybrid": both["hybrid"]}, np.arange(cases)))
        assert f"right in {first} of {cases} case" in alone


def test_a_leader_that_loses_on_the_unseen_cases_is_not_called_best():
    place = np.arange(400)
    methods = {
        "hybrid": marks(place >= 60),
        "tfidf": marks(place < 100),
        "tuned": marks(place < 90, counted=place < 100),
    }
    sentence = conclusion(leaderboard(methods, place))
    assert sentence.startswith("No method is best on all cases: Hybrid is right in 40 of 100 unseen cases")


def test_a_small_gap_is_neither_inflated_nor_called():
    behind = marks(np.arange(100) >= 26)
    sentence = conclusion(leaderboard({"hybrid": first_right(76, 100), "tfidf": behind}, np.arange(100)))
    assert sentence.startswith(
        "Too close to call: Hybrid is right in 76 of 100 cases, against 74 for TF-IDF; about"
    )
    assert sentence.endswith("more labels would settle it.")


def test_three_labels_give_no_winner_and_no_figure_out_of_a_thousand():
    sentence = conclusion(
        leaderboard({"hybrid": first_right(3, 3), "tfidf": first_right(0, 3)}, np.arange(3))
    )
    assert sentence.startswith("Too close to call: Hybrid is right in 3 of 3 cases, against 0")


def test_a_method_scored_on_easy_cases_only_is_compared_on_those_cases():
    easy = np.arange(1000) < 200
    board = leaderboard(
        {"tuned": marks(np.arange(1000) < 180, counted=easy), "hybrid": first_right(700, 1000)},
        np.arange(1000),
    )
    assert [(one.method, one.accuracy) for one in board.standings] == [("hybrid", 0.7), ("tuned", 0.9)]
    (duel,) = board.duels
    assert (duel.cases, duel.first_accuracy, duel.second_accuracy) == (200, 1.0, 0.9)

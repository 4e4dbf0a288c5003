"""Hybrid's vectorised building blocks, each against a plain version."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.sparse import csr_array, random_array

from prodsim_core.features.algebra import leading_factors, ridge
from prodsim_core.methods.hybrid.alignment import common_runs
from prodsim_core.methods.hybrid.features import CODES, HASH_BITS, title_features
from prodsim_core.methods.hybrid.spelling import ATOM, PIECE, WORD, Spelling
from prodsim_core.vectors.postings import Postings
from prodsim_core.vectors.storage import load_parts, save_parts


def pieces(title, at):
    spelling = Spelling([title])
    spans = spelling.cut(at)
    return [
        "".join(map(chr, spelling.codes[start:end]))
        for start, end in zip(spans.starts, spans.ends, strict=True)
    ]


def keys(titles, row=0):
    features = title_features(Spelling(titles))
    return set(features.keys[features.rows == row].tolist())


def test_a_title_is_cut_into_words_pieces_and_atoms():
    title = "Café KCA-IP200, (S8+)"
    assert pieces(title, WORD) == ["cafe", "kcaip200", "s8", "plus"]
    assert pieces(title, PIECE) == ["cafe", "kca", "ip200", "s8", "plus"]
    assert pieces(title, ATOM) == ["cafe", "kca", "ip", "200", "s", "8", "plus"]
    assert pieces("蓝牙x2🎧", ATOM) == ["蓝", "牙", "x", "2", "🎧"]


@pytest.mark.parametrize("other", ["WKF 121", "wkf-121", "ＷＫＦ１２１", "wkf121gb"])
def test_a_model_number_is_met_however_it_is_written(other):
    assert any(key >> HASH_BITS == CODES for key in keys(["wkf121"]) & keys([other]))
    assert not any(key >> HASH_BITS == CODES for key in keys(["wkf122"]) & keys([other]))


def test_spacing_changes_a_title_only_between_digits():
    hashes = Spelling(["rice 2.5 kg", "RICE 2,5kg", "rice 25 kg"]).title_hashes()
    assert hashes[0] == hashes[1] != hashes[2]


@given(st.lists(st.text("ab12 -.é蓝🎧\n", max_size=12) | st.text(max_size=12), min_size=1, max_size=4))
def test_features_do_not_depend_on_the_other_titles(titles):
    for row, title in enumerate(titles):
        assert keys(titles, row) == keys([title])
        assert Spelling(titles).title_hashes()[row] == Spelling([title]).title_hashes()[0]


@given(st.text("abc", min_size=1, max_size=9), st.text("abc", min_size=1, max_size=9))
def test_common_runs_are_the_longest_substrings(left, right):
    def expected(own, other):
        return [
            max(n for n in range(len(own) - at + 1) if own[at : at + n] in other) for at in range(len(own))
        ]

    padded = (np.frombuffer(text.encode().ljust(10, b"\0"), np.uint8)[:, None] for text in (left, right))
    of_left, of_right = common_runs(*padded)
    assert of_left[:, 0].tolist() == expected(left, right) + [0] * (10 - len(left))
    assert of_right[:, 0].tolist() == expected(right, left) + [0] * (10 - len(right))


def test_the_solvers_agree_with_numpy():
    rng = np.random.default_rng(0)
    features = random_array((60, 12), density=0.3, format="csr", dtype=np.float32, rng=rng)
    targets, dense = rng.normal(size=(60, 3)), features.toarray()
    exact = np.linalg.solve(dense.T @ dense + 2 * np.eye(12), dense.T @ targets)
    np.testing.assert_allclose(ridge(features, targets, 2.0), exact, atol=1e-3)
    np.testing.assert_allclose(leading_factors(features, 4, rng)[1], np.linalg.svd(dense)[1][:4], rtol=1e-3)


@given(
    st.integers(0, 999),
    st.sampled_from([1, 40]),
    st.sampled_from([1, 5, 300]),
    st.sampled_from([1, 0.95, 0.3]),
)
def test_postings_are_exact_with_ties_to_the_lower_row(seed, queries, k, allowed_share):
    rng = np.random.default_rng(seed)
    vectors = (rng.integers(1, 3, (200, 12)) * (rng.random((200, 12)) < 0.2)).astype(np.float32)
    allowed = rng.random(200) < allowed_share
    postings = Postings.of(csr_array(vectors))
    asked, found = postings.top(csr_array(vectors[:queries]), k, None if allowed.all() else allowed)
    for query, dots in enumerate(vectors[:queries] @ vectors.T * allowed):
        best = np.argsort(-dots, kind="stable")[: min(k, np.count_nonzero(dots))]
        assert found[asked == query].tolist() == best.tolist()


@pytest.mark.parametrize("queries", [1, 40])
def test_a_budget_reads_the_rarest_features_first_also_from_a_mapped_file(queries, tmp_path):
    vectors = np.zeros((100, 2), dtype=np.float32)
    vectors[:90, 0], vectors[95:, 1] = 1, 0.1
    save_parts(tmp_path, [vars(Postings.of(csr_array(vectors)))])
    postings, asking = Postings(**load_parts(tmp_path)), csr_array(np.ones((queries, 2), dtype=np.float32))
    assert postings.top(asking, 3, budget=5)[1].tolist() == [95, 96, 97] * queries
    assert postings.top(asking, 3)[1].tolist() == [0, 1, 2] * queries

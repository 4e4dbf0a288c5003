"""The comparison's compiled building blocks, each against a plain version."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.sparse import csr_array, random_array

from prodsim_core.catalog.schema import as_products, from_titles
from prodsim_core.comparison.alignment import EXACT, FOUND
from prodsim_core.comparison.evidence import gather_evidence
from prodsim_core.comparison.lexicon import Features, Lexicon, overlaps
from prodsim_core.comparison.network import Network
from prodsim_core.comparison.shop import Shop, Texts, text_hashes
from prodsim_core.comparison.words import CODE, KEY_BITS
from prodsim_core.features.algebra import leading_factors, ridge
from prodsim_core.features.reading import Reader
from prodsim_core.indexes.searcher import best_first
from prodsim_core.runtime.compiled import ragged
from prodsim_core.vectors.dots import sparse_dots
from prodsim_core.vectors.encoding import Pairs
from prodsim_core.vectors.postings import Postings, entry_rows
from prodsim_core.vectors.storage import load_parts, save_parts

READER = Reader.fit(from_titles(["black kettle"]), {}, "en")
TITLES = st.text("ab12 -.é蓝🎧\n", max_size=12) | st.text(max_size=12) | st.just("ab 1 " * 80)


@pytest.fixture(scope="module")
def shop(catalog):
    return Shop.fit(Texts.in_batches(READER, catalog.products[:100]), READER)


def keys(titles, row=0, sort=None):
    features = Features.of(READER.letters(titles))
    return set(features.keys[(features.rows == row) & ((features.sorts == sort) | (sort is None))].tolist())


def evidence_for(shop, listings, left=(0,), right=(1,)):
    listings, left, right = shop.encode(listings), np.array(left), np.array(right)
    return gather_evidence(listings, left, right, overlaps(Pairs(listings, left, listings, right)))


@pytest.mark.parametrize("other", ["WKF 121", "wkf-121", "ＷＫＦ１２１", "wkf121xt"])
def test_a_model_number_is_met_however_it_is_written(other):
    assert keys(["wkf121"], sort=CODE) & keys([other])
    assert not keys(["wkf122"], sort=CODE) & keys([other])


def test_spacing_changes_a_title_only_between_digits():
    hashes = text_hashes(READER.letters(["rice 2.5 kg", "RICE 2,5kg", "rice 25 kg", "rice 2 5 kg", "?"]))
    assert hashes[0] == hashes[1] and len(set(hashes[1:])) == 4 and hashes[4] == 0


@given(st.lists(TITLES, min_size=1, max_size=4))
def test_features_do_not_depend_on_the_other_titles(titles):
    for row, title in enumerate(titles):
        assert keys(titles, row) == keys([title])
        assert text_hashes(READER.letters(titles))[row] == text_hashes(READER.letters([title]))[0]


@given(st.sets(st.integers(0, 2**KEY_BITS - 1)), st.lists(st.integers(0, 2**KEY_BITS - 1)))
def test_a_lexicon_finds_its_keys_and_no_others(known, others):
    known = sorted(known)
    lexicon, asked = Lexicon.of(np.array(known, dtype=np.int64), np.ones(len(known))), [*known, *others]
    found = lexicon.places(np.array(asked, dtype=np.int64))
    assert found.tolist() == [known.index(key) if key in known else -1 for key in asked]


@pytest.mark.parametrize(
    ("title", "other", "lacking"),
    [
        ("blue tooth speacker", "bluetooth speaker", []),
        ("choc. biscuits 1 kg", "chocolate biscuits 1000 g", []),
        ("salted butter", "unsalted butter", ["salted"]),
        ("kipreepjes gekookt", "hamreepjes gekookt", ["kipreepjes"]),
        ("phone 13", "phone 130", ["13"]),
    ],
)
def test_a_word_is_found_when_joined_shortened_or_misspelt(shop, title, other, lacking):
    evidence = evidence_for(shop, from_titles([title, other]))
    found = evidence.words[: evidence.offsets[1], FOUND]
    assert [word for word, seen in zip(READER.tokens(title), found, strict=True) if not seen] == lacking


def test_a_brand_and_a_described_model_number_count_as_words(shop):
    described = {"title": "cordless phone", "brand": "Velmo", "description": "The KX-4323B, in black."}
    evidence = evidence_for(shop, as_products([{"title": "Velmo KX4323B phone"}, described]))
    assert evidence.words[: evidence.offsets[1], EXACT].all()


@given(title=TITLES, other=TITLES)
def test_the_order_of_two_listings_does_not_matter(shop, title, other):
    log_odds = Network.load().judge(evidence_for(shop, from_titles([title, other]), (0, 1), (1, 0)))[0]
    assert np.isfinite(log_odds).all() and log_odds[0] == pytest.approx(log_odds[1], abs=1e-4)


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(-2, 2, width=32) | st.just(-0.0))))
def test_best_first_is_a_stable_sort(entries):
    queries, scores = np.array(entries).reshape(-1, 2).T
    assert best_first(queries, scores).tolist() == np.lexsort((-scores, queries)).tolist()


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
    found = postings.top(csr_array(vectors[:queries]), k, None if allowed.all() else allowed)
    for query, dots in enumerate(vectors[:queries] @ vectors.T * allowed):
        best = np.argsort(-dots, kind="stable")[: min(k, np.count_nonzero(dots))]
        assert found.indices[entry_rows(found) == query].tolist() == best.tolist()


@pytest.mark.parametrize("queries", [1, 40])
def test_a_budget_reads_the_rarest_features_first_also_from_a_mapped_file(queries, tmp_path):
    vectors = np.zeros((100, 2), dtype=np.float32)
    vectors[:90, 0], vectors[95:, 1] = 1, 0.1
    save_parts(tmp_path, [vars(Postings.of(csr_array(vectors)))])
    postings, asking = Postings(**load_parts(tmp_path)), csr_array(np.ones((queries, 2), dtype=np.float32))
    assert postings.top(asking, 3, budget=5).indices.tolist() == [95, 96, 97] * queries
    assert postings.top(asking, 3).indices.tolist() == [0, 1, 2] * queries


@given(st.integers(0, 999), st.sampled_from([1, 4_096]), st.sampled_from([5, 3_000]))
def test_sparse_dots_agree_with_scipy_even_where_all_columns_collide(seed, spacing, columns):
    rng = np.random.default_rng(seed)
    matrix = random_array((6, columns), density=0.8, format="csr", dtype=np.float32, rng=rng)
    spaced = csr_array((matrix.data, matrix.indices * (spacing if columns < 10 else 1), matrix.indptr))
    left, right = rng.integers(6, size=(2, 20))
    width = int(rng.integers(1, spaced.shape[1] + 1))
    dots = sparse_dots(ragged(spaced), left, ragged(spaced), right, width)
    np.testing.assert_allclose(dots, (spaced[left] * spaced[right])[:, :width].sum(axis=1), rtol=1e-4)


def test_rows_taken_from_batches_are_those_of_the_whole(catalog, monkeypatch):
    monkeypatch.setattr("prodsim_core.comparison.shop.AT_ONCE", 7)
    products, rows = catalog.products[:30], np.array([29, 0, 7, 6, 7, 28])
    taken, whole = Texts.taken(Texts.in_batches(READER, products), rows), Texts.read(READER, products)
    for ours, theirs in zip(taken, whole, strict=True):
        assert not (ours != theirs[rows]).sum()

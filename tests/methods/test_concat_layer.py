"""The concatenated layer's blocks, weights and partial queries."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from prodsim_core.catalog.schema import as_products
from prodsim_core.methods.concat_layer import BLOCK_NAMES, ConcatLayer
from prodsim_core.methods.contract import Training
from prodsim_core.methods.word_embedding import WordEmbedding
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.vectors.encoding import Pairs

SPEAKERS = "Electronics > Audio > Portable Speakers"


@pytest.fixture(scope="module")
def training(catalog):
    products = catalog.products.assign(rating=np.arange(len(catalog.products)) * 7 % 5 + 1.0)
    return Training(products, np.zeros(len(products), dtype=bool))


@pytest.fixture(scope="module")
def method(training):
    return ConcatLayer.fit(training)[0]


@pytest.fixture(scope="module")
def stored(method, training):
    return method.encode(training.products)


def query(method, weights=None, **fields):
    return method.as_queries(method.encode(as_products([fields])), weights)


def slices_of(method, vector):
    return np.split(vector, np.cumsum([len(part.centre) for part in method.slices]))[:-1]


def test_stored_rows_are_unit_vectors_with_a_fixed_length_in_each_slice(method, stored):
    np.testing.assert_allclose(np.linalg.norm(stored.vectors, axis=1), 1, atol=1e-5)
    assert method.blocks == BLOCK_NAMES
    for part, values in zip(method.slices, slices_of(method, stored.vectors.T), strict=True):
        lengths = (values**2).sum(axis=0)
        np.testing.assert_allclose(lengths[lengths > 0], part.share, rtol=1e-4)


@given(
    weights=st.dictionaries(st.sampled_from(list(BLOCK_NAMES)), st.sampled_from([0, 0.5, 1, 3])),
    rows=st.tuples(st.integers(0, 799), st.integers(0, 799)),
)
def test_the_score_is_the_cosine_over_the_supplied_weighted_blocks(method, stored, weights, rows):
    left, right = [], []
    for part, ours, theirs in zip(
        method.slices, *(slices_of(method, stored.vectors[row]) for row in rows), strict=True
    ):
        if ours.any():
            stretch = np.sqrt(weights.get(part.block, 1))
            # What the candidate lacks stands at a right angle to everything.
            left += [*stretch * ours, 0]
            right += [*stretch * theirs, 0 if theirs.any() else stretch * np.sqrt(part.share)]
    pairs = Pairs.aligned(method.as_queries(stored.take([rows[0]]), weights), stored.take([rows[1]]))
    assert pairs.known[0] == any(left)
    if any(left):
        cosine = np.dot(left, right) / np.linalg.norm(left) / np.linalg.norm(right)
        assert method.score(pairs)[0] == pytest.approx(cosine, abs=1e-5)
        assert sum(method.explain(pairs, [""], [""])[0].blocks.values()) == pytest.approx(cosine, abs=1e-5)


def test_a_bare_title_is_not_matched_for_lacking_the_same_fields(method, training):
    whole = training.products[training.products["brand"] != ""].iloc[0].to_dict()
    candidates = method.encode(as_products([whole, {"title": whole["title"]}]))
    np.testing.assert_allclose(
        candidates.vectors @ query(method, title=whole["title"]).vectors[0], 1, atol=1e-5
    )


def test_an_unseen_brand_and_a_price_change_nothing(method):
    plain = query(method, title="bluetooth speaker").vectors
    assert np.array_equal(
        query(method, title="bluetooth speaker", brand="Never Seen", price=5.0).vectors, plain
    )


def test_a_typed_value_equals_the_stored_one_in_any_case(method, training):
    brand = training.products["brand"].max()
    assert np.array_equal(
        query(method, title="x", brand=brand.swapcase(), rating="4").vectors,
        query(method, title="x", brand=brand, rating=4.0).vectors,
    )


def test_a_number_is_closer_to_nearer_numbers(method):
    candidates = method.encode(
        as_products({"title": "", "rating": rating} for rating in (5.0, 4.0, 2.0, 1.0))
    )
    assert (np.diff(candidates.vectors @ query(method, title="", rating=5.0).vectors[0]) < 0).all()


@pytest.mark.parametrize("category", [SPEAKERS, "Electronics > Audio", "portable speakers", "Audio"])
def test_a_misspelt_title_finds_speakers_given_any_part_of_the_category(method, stored, training, category):
    embedding, _ = WordEmbedding.fit(training)
    assert not embedding.encode(as_products([{"title": "speacker"}])).known[0]
    asked = query(method, title="speacker", category=category)
    assert not np.array_equal(asked.vectors, query(method, title="speacker").vectors)
    nearest = np.argsort(-stored.vectors @ asked.vectors[0])[:3]
    assert set(training.products["category"].iloc[nearest]) == {SPEAKERS}


def test_with_all_its_blocks_off_a_query_is_not_known(method):
    assert not query(method, {"words": 0, "letters": 0}, title="bluetooth speaker").known[0]


@pytest.mark.parametrize("weights", [{"colour": 1}, {"words": -1}, {"words": float("nan")}])
def test_wrong_weights_are_refused(method, weights):
    with pytest.raises(ProdsimError, match=next(iter(weights))):
        query(method, weights, title="speaker")

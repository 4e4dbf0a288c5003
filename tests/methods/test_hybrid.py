"""What hybrid promises beyond the contract."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.match_sets import mistyped
from prodsim_core.builds.neighbours import listed_neighbours
from prodsim_core.catalog.schema import as_products, from_titles
from prodsim_core.methods.contract import Training
from prodsim_core.methods.hybrid.method import Hybrid
from prodsim_core.methods.hybrid.score import ScoreWeights
from prodsim_core.methods.registry import METHODS
from prodsim_core.runtime.errors import CannotTrain
from prodsim_core.vectors.encoding import Pairs

PLANTED = [
    "Zentor KCA-IP200 black audio cable",
    "Zentor audio cable with gold plugs kcaip200",
    "Zentor KCA-IP300 black audio cable",
    "Zentor KCA IP 300 lead",
    "Velmo phone 13 128GB",
    "Velmo phone 14 128GB black unlocked",
]


def fit(products, held_out=None):
    return Hybrid.fit(Training(products, np.zeros(len(products), bool) if held_out is None else held_out))[0]


@pytest.fixture(scope="module")
def products(catalog):
    return as_products(pd.concat([from_titles(PLANTED), catalog.products]))


@pytest.fixture(scope="module")
def hybrid(products):
    return fit(products)


@pytest.fixture(scope="module")
def stored(hybrid, products):
    return hybrid.encode(products)


def against_all(query, stored):
    return Pairs(query, np.zeros(len(stored), dtype=int), stored, np.arange(len(stored)))


def typed(hybrid, stored, title):
    return hybrid.score(against_all(hybrid.encode(from_titles([title])), stored))


def test_the_same_model_number_beats_the_same_wording(hybrid, stored):
    identical, twin, sibling = typed(hybrid, stored, PLANTED[0])[:3]
    assert identical == pytest.approx(1, abs=1e-3)
    assert identical > twin > METHODS["hybrid"].same_product_score > sibling


def test_only_another_category_and_a_far_price_together_mark_an_accessory(hybrid):
    listings = from_titles([PLANTED[0], *[PLANTED[1]] * 3])
    listings = as_products(listings.assign(category=["A", "B", "A", "B"], price=[300.0, 290.0, 10.0, 10.0]))
    encoding = hybrid.encode(listings)
    _, filed_otherwise, mispriced, accessory = hybrid.score(against_all(encoding.take([0]), encoding))
    assert filed_otherwise > METHODS["hybrid"].same_product_score
    assert mispriced > accessory + 0.2


def test_a_mistyped_title_finds_its_product(hybrid, stored, products):
    rng = np.random.default_rng(0)
    titles = products["title"].to_numpy()
    found = [titles[typed(hybrid, stored, mistyped(title, rng)).argmax()] == title for title in titles[::16]]
    assert np.mean(found) >= 0.95


def test_another_number_is_not_taken_for_a_typo(hybrid, stored):
    scores = typed(hybrid, stored, "Velmo phone 14 128GB")
    assert scores.argmax() == 5


def test_scores_are_symmetric_in_range_and_untied(hybrid, stored, products):
    pairs = against_all(stored.take([50]), stored)
    scores = hybrid.score(pairs)
    reverse = hybrid.score(Pairs(stored, pairs.candidate_rows, pairs.queries, pairs.query_rows))
    np.testing.assert_allclose(scores, reverse, atol=1e-5)
    assert 0 < scores.min() < np.median(scores) < 0.15
    assert scores.max() <= 1
    assert len(np.unique(scores)) > 0.98 * products["title"].nunique()


def test_the_same_kind_wins_with_no_word_in_common(hybrid, products):
    words = [set(title.lower().split()) for title in products["title"]]
    categories, bare = products["category"].to_numpy(), hybrid.encode(from_titles(products["title"]))
    same, other = [], []
    for row in range(10, len(products), 40):
        scores = hybrid.score(against_all(bare.take([row]), bare))
        apart = np.array([not words[row] & each for each in words])
        same.extend(scores[apart & (categories == categories[row])])
        other.extend(scores[apart & (categories != categories[row])])
    assert len(same) > 50
    assert np.mean(np.array(same)[:, None] > np.array(other)) > 0.85


def test_held_out_categories_are_never_learnt(products):
    held_out = np.arange(len(products)) % 10 == 0
    changed = as_products(products.assign(category=products["category"].mask(held_out, "Secret")))
    titles = from_titles(products["title"])
    first, second = (fit(each, held_out).encode(titles).parts["kind"] for each in (products, changed))
    np.testing.assert_array_equal(first, second)
    assert "Secret" in fit(changed).kinds.classes


def test_the_order_of_the_file_does_not_change_the_match(hybrid, stored, products):
    backwards = fit(as_products(products.iloc[::-1]))
    encoding = backwards.encode(products)
    for part in ("places", "closeness", "relatives"):
        np.testing.assert_array_equal(encoding.parts[part], stored.parts[part])


def test_a_far_price_counts_against_a_match_and_a_missing_one_does_not(hybrid):
    query = hybrid.encode(as_products([{"title": PLANTED[0], "price": 20.0}]))
    twins = hybrid.encode(as_products({"title": PLANTED[1], "price": price} for price in (21.0, None, 200.0)))
    near, missing, far = hybrid.score(against_all(query, twins))
    assert near == pytest.approx(missing) and missing > far


def test_new_products_meet_through_words_that_the_catalog_lacks(hybrid):
    added = hybrid.encode(from_titles(["black qxv-7741", "QXV7741 black", "black jjw-3092"]))
    _, twin, stranger = hybrid.score(against_all(added.take([0]), added))
    assert twin > stranger + 0.3


def test_an_explanation_adds_up_to_the_score(hybrid, stored):
    pairs = Pairs.aligned(stored.take([0]), stored.take([1]))
    (explanation,), (score,) = hybrid.explain(pairs, PLANTED[:1], PLANTED[1:2]), hybrid.score(pairs)
    assert sum(explanation.blocks.values()) == pytest.approx(score, abs=1e-5)
    assert sum(explanation.words.values()) == pytest.approx(score, abs=0.02)
    assert explanation.words["ip200"] > explanation.words.get("black", 0)


def test_very_many_categories_are_folded_into_their_parents():
    rows = [
        {"title": f"item{n % 600} kind{n % 3}", "category": f"Top {n % 3} > Leaf {n % 600}"}
        for n in range(700)
    ]
    classes = fit(as_products(rows)).kinds.classes
    assert len(classes) <= 256
    assert {"Top 0", "Top 1", "Top 2", "Top 0 > Leaf 0"} <= set(classes)


def test_titles_without_letters_give_the_reason():
    with pytest.raises(CannotTrain, match="letter or a digit"):
        fit(from_titles(["!!!", "--"]))


def test_a_build_keeps_its_score_weights(build, tmp_path):
    hybrid, stored = build.method("hybrid"), build.encoding("hybrid")
    pairs = Pairs(stored, np.arange(100), stored, np.arange(100, 200))
    changed = replace(hybrid, weights=ScoreWeights(kind=0.1))
    changed.save(tmp_path)
    assert Hybrid.load(tmp_path).score(pairs).tolist() == changed.score(pairs).tolist()
    assert changed.score(pairs).mean() < hybrid.score(pairs).mean() - 0.01


def test_the_first_results_are_the_best_of_all_however_many_are_asked_for(build):
    rows = np.arange(0, len(build), 16)
    everything = listed_neighbours(build, "hybrid", len(build), rows)
    for k in (1, 12, 50, 100):
        found = listed_neighbours(build, "hybrid", k, rows)
        first, best = (
            each.rows[each.ranks <= min(k, 12)].reshape(len(rows), -1) for each in (found, everything)
        )
        assert (first == best).all(axis=1).mean() >= 0.98

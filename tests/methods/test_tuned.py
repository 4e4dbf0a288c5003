"""Tuning on simulated labelers, measured on products that it was not tuned on."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from benchmarks.labelers import RULES, Labeler, accuracy, slipped
from prodsim_core.builds.migration import favoured_words
from prodsim_core.catalog.schema import as_products, from_titles
from prodsim_core.demo.generate import generate_catalog
from prodsim_core.features.relistings import title_groups
from prodsim_core.indexes.setup import open_searcher, write_index
from prodsim_core.methods.contract import Training
from prodsim_core.methods.holdout import hold_out
from prodsim_core.methods.hybrid.method import Hybrid
from prodsim_core.methods.tuned.method import Tuned, tune
from prodsim_core.methods.tuned.traits import word_presence
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.vectors.encoding import Encoding, Pairs

COLOURS = r"\b(black|white|red|blue|green|grey|pink)\b"
MORE_RULES = RULES | {
    "condition first": lambda products: pd.factorize(products["condition"])[0],
    "colour first": lambda products: pd.factorize(products["title"].str.lower().str.extract(COLOURS)[0])[0],
}


@pytest.fixture(scope="module")
def shop():
    products = generate_catalog(1_500, seed=2).products
    titles = title_groups(products["title"])
    hybrid, _ = Hybrid.fit(Training(products, hold_out(titles, 0)))
    taught, unseen = (np.flatnonzero(titles % 2 == half) for half in (0, 1))
    return SimpleNamespace(
        products=products, hybrid=hybrid, stored=hybrid.encode(products), taught=taught, unseen=unseen
    )


def tuned_for(shop, rule, slips=0.1, bare=False, seed=0):
    rng = np.random.default_rng(seed)
    labeler = Labeler(shop.hybrid, shop.stored, MORE_RULES[rule](shop.products))
    table = from_titles(shop.products["title"]) if bare else shop.products
    # Three titles in four name no colour, which would leave too few triplets that the rule decides.
    eligible = (labeler.groups >= 0) | (rule != "colour first")
    taught, unseen = (rows[eligible[rows]] for rows in (shop.taught, shop.unseen))
    sides = [table.take(side) for side in slipped(labeler.label(taught, 500, rng), slips, rng)]
    tuned = tune(shop.hybrid, *sides, shop.products, stored=shop.stored)
    encoding, tests = next(tuned.encode_catalog(shop.products)), labeler.label(unseen, 1_000, rng)
    errors = 1 - accuracy(shop.hybrid, shop.stored, tests), 1 - accuracy(tuned, encoding, tests)
    return SimpleNamespace(
        method=tuned, encoding=encoding, groups=labeler.groups, before=errors[0], after=errors[1]
    )


@pytest.mark.parametrize(
    ("rule", "bare"), [*((rule, False) for rule in MORE_RULES), *((rule, True) for rule in RULES)]
)
def test_500_noisy_triplets_halve_the_errors(shop, rule, bare):
    tuned = tuned_for(shop, rule, bare=bare)
    assert tuned.before > 0.03
    assert tuned.after < tuned.before / 2, tuned.method.report.notes


@pytest.mark.parametrize("seed", range(4))
def test_random_labels_cost_nothing(shop, seed):
    tuned = tuned_for(shop, "brand first", slips=0.5, seed=seed)
    assert tuned.after <= tuned.before + 0.01
    assert "no clear reason" in tuned.method.report.notes[0]


@pytest.mark.parametrize("rule", RULES)
def test_search_retrieves_what_was_learnt(shop, rule, tmp_path):
    tuned = tuned_for(shop, rule)
    rows = shop.unseen[tuned.groups[shop.unseen] >= 0]
    rows = rows[np.bincount(tuned.groups + 1)[tuned.groups[rows] + 1] > 10][:40]

    def share_in_group(name, method, encoding):
        write_index(tmp_path / name, encoding, False)
        found = open_searcher(tmp_path / name, method, encoding, None).search_listed(rows, 10)
        return np.mean(tuned.groups[found.rows] == tuned.groups[rows[found.query_rows]])

    assert share_in_group("hybrid", shop.hybrid, shop.stored) < 0.8
    assert share_in_group("tuned", tuned.method, tuned.encoding) > 0.95


@pytest.mark.parametrize("rule", ["price band first", "colour first"])
def test_it_scores_and_explains_alike_once_saved(shop, rule, tmp_path):
    tuned = tuned_for(shop, rule)
    tuned.method.save(tmp_path)
    loaded = Tuned.load(tmp_path)
    assert loaded.tuned_on == tuned.method.tuned_on and len(loaded.tuned_on) > 150
    some = loaded.encode(as_products(shop.products.iloc[:40]))
    np.testing.assert_allclose(some.parts["dense"], tuned.encoding.parts["dense"][:40], atol=1e-5)
    left, right = np.arange(20), np.arange(20, 40)
    pairs, titles = Pairs(some, left, some, right), shop.products["title"]
    scores = tuned.method.score(Pairs(tuned.encoding, left, tuned.encoding, right))
    np.testing.assert_allclose(loaded.score(pairs), scores, atol=1e-5)
    explanations = loaded.explain(pairs, titles[left].tolist(), titles[right].tolist())
    np.testing.assert_allclose([sum(each.blocks.values()) for each in explanations], scores, atol=1e-5)


def test_a_migration_finds_the_favoured_words_by_the_products_that_have_them(shop):
    hashes = np.unique(shop.stored.parts["words"].indices)
    common = np.argsort(-word_presence(shop.stored, hashes).sum(axis=0), kind="stable")[:10]
    old = Encoding(shop.stored.known, {"favoured_words": 0.5 * word_presence(shop.stored, hashes[common])})
    assert favoured_words(old, shop.stored).tolist() == hashes[common].tolist()


def test_triplets_from_another_catalog_give_the_reason(shop):
    strangers = from_titles(["ᚠᚢᚦ ᚨᚱᚲ"] * 30)
    with pytest.raises(ProdsimError, match="share words with the catalog"):
        tune(shop.hybrid, strangers, strangers, strangers, shop.products, stored=shop.stored)

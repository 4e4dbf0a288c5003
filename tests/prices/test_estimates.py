"""Estimates, ranges, comparables and outliers."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from prodsim_core import Workspace
from prodsim_core.catalog.schema import from_titles
from prodsim_core.demo.generate import generate_catalog
from prodsim_core.prices.calibration import Correction
from prodsim_core.runtime.errors import ProdsimError

pytestmark = pytest.mark.usefixtures("jobs_in_this_process")

RELISTED = "Portable bluetooth speaker, limited run"


def built(folder, catalog, products, methods=("tfidf",)):
    workspace = Workspace(folder)
    workspace.build(replace(catalog, products=products.reset_index(drop=True)), methods=methods)
    return workspace


def rmsle(estimates, prices):
    return np.sqrt(np.nanmean((np.log1p(np.asarray(estimates)) - np.log1p(np.asarray(prices))) ** 2))


@pytest.fixture(scope="module")
def market():
    catalog = generate_catalog(2_400, seed=2)
    priced = catalog.products[catalog.products["price"] > 0].sample(frac=1, random_state=0)
    listed, new = priced.iloc[:1_400].reset_index(drop=True), priced.iloc[1_400:].reset_index(drop=True)
    listed.loc[0, "price"] *= 300
    listed.loc[1, "price"] /= 100
    listed.loc[2:4, "price"] = [np.nan, 0, -5]
    listed.loc[10:79, ["title", "price"]] = [RELISTED, 77.0]
    return catalog, listed, new


@pytest.fixture(scope="module")
def shop(market, tmp_path_factory):
    return built(tmp_path_factory.mktemp("shop"), *market[:2])


def test_new_products_are_priced_well_and_their_ranges_hold_about_eight_in_ten(market, shop):
    new = market[2]
    guess = rmsle(np.expm1(np.log1p(new["price"]).mean()), new["price"])
    widths = []
    for products, most_error in ((new, 0.55), (new[["title"]], 0.7)):
        table = shop.prices.table(products)
        assert rmsle(table["estimate"], new["price"]) < most_error * guess
        assert 0.72 < new["price"].between(table["low"], table["high"]).mean() < 0.88
        assert table["estimate"].notna().mean() > 0.98
        table = table.dropna(subset="estimate")
        assert (table["low"] > 0).all()
        assert table["estimate"].between(table["low"], table["high"]).all()
        widths.append((table["high"] / table["low"]).median())
    assert widths[0] < widths[1]


def test_shuffled_prices_cannot_be_estimated(market, tmp_path):
    catalog, listed, new = market
    listed = listed.iloc[100:500]
    shop = built(
        tmp_path, catalog, listed.assign(price=np.random.default_rng(0).permutation(listed["price"]))
    )
    table = shop.prices.table(new)
    assert rmsle(table["estimate"], new["price"]) > 0.9 * np.log1p(new["price"]).std()
    assert new["price"].between(table["low"], table["high"]).mean() > 0.7


@pytest.mark.parametrize("listed", [False, True])
def test_a_products_own_price_and_its_batch_change_nothing(built_folder, catalog, listed):
    prices = Workspace(built_folder).prices
    products = catalog.products.iloc[:30] if listed else catalog.products.iloc[:30].assign(id="new")
    together = prices.table(products)
    alone = prices.table(products.iloc[[7]].assign(price=99_999.0))
    assert together["listed"].tolist() == [listed] * 30
    pd.testing.assert_series_equal(
        together.iloc[7].drop("price"), alone.iloc[0].drop("price"), check_names=False
    )


def test_a_listing_is_priced_from_other_priced_titles_alone(market, shop):
    for row in (2, 10, 200):
        listing = market[1].iloc[row]
        estimate = shop.prices.estimate(shop.query(id=listing["id"]))
        behind = estimate.comparables
        assert len(behind) == 20
        assert listing["title"] not in set(behind["title"])
        assert (behind["price"] > 0).all()
        assert behind["weight"].sum() == pytest.approx(1)
        assert behind["price"].min() <= estimate.estimate <= behind["price"].max()


def test_a_new_product_may_be_priced_by_listings_of_its_title(shop):
    estimate = shop.prices.estimate(shop.query(RELISTED))
    assert set(estimate.comparables["title"]) == {RELISTED}
    assert estimate.estimate == pytest.approx(77, rel=0.3)


def test_an_id_that_merely_coincides_is_a_new_product(market, shop):
    assert not shop.prices.table(market[2].iloc[:1].assign(id=market[1]["id"].iloc[9]))["listed"].iloc[0]


@pytest.mark.parametrize("title", ["ᚠᚢᚦ", "xylophonist tutorials"])
def test_without_a_real_comparable_there_is_no_estimate(shop, title):
    row = shop.prices.table(from_titles([title])).iloc[0]
    assert row["comparables"] == "" and row[["estimate", "low", "high"]].isna().all()
    assert shop.prices.estimate(shop.query(title)).comparables.empty


def test_an_estimate_lies_among_the_comparables_that_are_shown(market, shop):
    for title in market[2]["title"][:40]:
        estimate = shop.prices.estimate(shop.query(title))
        shown = estimate.comparables["scaled_price"][:5]
        assert shown.min() - 0.01 <= estimate.estimate <= shown.max() + 0.01


@pytest.fixture(scope="module")
def electronics(catalog, tmp_path_factory):
    colours = [
        "red",
        "blue",
        "black",
        "clear",
        "green",
        "pink",
        "white",
        "grey",
        "gold",
        "teal",
        "navy",
        "tan",
    ]
    rows = [(f"Zenvo Orbit 9 {kind} {colour}", 12) for colour in colours for kind in ("case", "cover")]
    rows += [(f"Zenvo Orbit {number} smartphone 128 GB", 60 * number + 200) for number in (6, 7, 8, 9)]
    rows += [("Quillon Studio 15 laptop QX-4471B", 2499), ("Ferndale aged basmati rice 1 kg", 4)]
    rows += [(f"Quillon {name} laptop sleeve", 19) for name in ("Studio", "Air", "Go", "Studio 13")]
    table = pd.concat(
        [pd.DataFrame(rows, columns=["title", "price"]), catalog.products[["title", "price"]][:200]]
    )
    workspace = Workspace(tmp_path_factory.mktemp("electronics"))
    workspace.build(table.assign(id=range(len(table))), methods="hybrid")
    return workspace


@pytest.mark.parametrize(
    ("query", "low", "high"),
    [
        ({"text": "Quillon QX4471B Studio notebook"}, 1_900, 2_600),
        ({"text": "Ferndale aged basmati rice 5 kg"}, 10, 21),
        ({"id": "27"}, 450, 800),
        ({"text": "Zenvo Orbit 9 case purple"}, 10, 15),
        ({"text": "Quillon Studio 15 laptop QX-4471B with case"}, 1_900, 2_600),
        ({"text": "Quillon Studio 15 laptop sleeve"}, 15, 25),
    ],
)
def test_the_same_product_leads_sizes_scale_and_accessories_do_not_count(electronics, query, low, high):
    assert low < electronics.prices.estimate(electronics.query(**query)).estimate < high


def test_outliers_are_the_planted_ones(shop):
    prices = shop.prices
    assert set(prices.outliers(2)["row"]) == {0, 1}
    high, low = prices.outliers(10, "high"), prices.outliers(10, "low")
    assert (high["row"].iloc[0], low["row"].iloc[0]) == (0, 1)
    assert high["ratio"].is_monotonic_decreasing
    assert (high["price"] > high["high"]).all()
    assert (low["price"] < low["low"]).all()
    own = shop.current.products["category_1"][0]
    assert {path.split(" > ")[0] for path in prices.outliers(5, categories=[own])["category"]} == {own}


def test_after_an_update_estimates_follow_the_products_and_new_outliers_show(market, tmp_path):
    catalog, listed, new = market
    listed = listed.iloc[100:500]
    shop = built(tmp_path, catalog, listed)
    before = shop.prices.table(listed.iloc[:20])["estimate"]
    absurd = new.iloc[:1].assign(price=1e6)
    shop.update(replace(catalog, products=pd.concat([absurd, listed.iloc[::-1]], ignore_index=True)))
    assert np.isclose(shop.prices.table(listed.iloc[:20])["estimate"], before, rtol=0.02).mean() > 0.8
    assert shop.prices.outliers(1)["id"].tolist() == absurd["id"].tolist()


@pytest.mark.parametrize("methods", [["cbow-avg"], ["concat-layer"]])
def test_any_method_and_titles_alone_will_do(market, tmp_path, methods):
    catalog, listed, _new = market
    products = from_titles(listed["title"][100:180]).assign(
        id=listed["id"][:80], price=listed["price"][100:180].array
    )
    assert (
        built(tmp_path, catalog, products, methods)
        .prices.table(products[["title"]][:5])["estimate"]
        .gt(0)
        .all()
    )


def test_one_price_for_everything_is_the_estimate(market, tmp_path):
    catalog, listed, new = market
    table = built(tmp_path, catalog, listed.iloc[100:160].assign(price=9.99)).prices.table(new.iloc[:3])
    assert (table[["estimate", "low", "high"]] == 9.99).all(axis=None)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"price": np.nan}, "no prices"),
        ({"price": [5.0] * 3 + [np.nan] * 47}, "has 3 prices"),
        ({"title": "kettle"}, "different titles"),
    ],
)
def test_without_enough_prices_the_build_works_and_the_reason_is_given(market, tmp_path, changes, reason):
    catalog, listed, _ = market
    shop = built(tmp_path, catalog, listed.iloc[100:150].assign(**changes))
    assert reason in shop.prices.reason
    for ask in (shop.prices.outliers, lambda: shop.prices.estimate(shop.query("kettle"))):
        with pytest.raises(ProdsimError, match=reason):
            ask()


@given(st.integers(0, 1_000))
def test_a_range_widens_where_the_errors_were_larger(seed):
    random = np.random.default_rng(seed)
    noisy = random.integers(0, 2, (200, 1)).astype(float)
    calibration, _ = Correction.fit(noisy, random.normal(0, 0.1 + noisy[:, 0]))
    estimate, low, high = calibration.apply(np.array([[0.0], [1.0]]), np.zeros(2)).T
    assert (low <= estimate).all() and (estimate <= high).all()
    assert (high - low)[1] > 1.3 * (high - low)[0]


def test_estimating_imports_no_training_library(shop):
    script = """
import sys
from prodsim_core import Workspace
shop = Workspace(sys.argv[1])
shop.prices.estimate(shop.query("speaker"))
print(*{"torch", "gensim", "sklearn"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script, shop.folder], capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, ""), done.stderr

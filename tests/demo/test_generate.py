import numpy as np
import pytest

from prodsim_core.catalog.schema import STANDARD_COLUMNS
from prodsim_core.demo.generate import generate_catalog
from prodsim_core.features.text import title_key, words


@pytest.fixture(scope="module")
def demo():
    return generate_catalog()


def test_it_is_a_marketplace_shown_as_generated(demo):
    products = demo.products
    assert demo.generated
    assert len(products) == products["id"].nunique() == 8000
    assert list(products.columns) == [*STANDARD_COLUMNS, "condition", "shipping"]
    assert products["category_3"].nunique() > 48
    assert (products["title"] != "").all()
    for column in ("brand", "description", "category"):
        assert 0 < (products[column] == "").mean() < 0.3


def test_a_seed_gives_one_catalog():
    assert generate_catalog(300, seed=1).products.equals(generate_catalog(300, seed=1).products)
    assert not generate_catalog(300, seed=1).products.equals(generate_catalog(300, seed=2).products)


def test_a_few_titles_are_relistings(demo):
    assert 0.03 < demo.products["title"].map(title_key).duplicated().mean() < 0.08


def test_prices_follow_from_category_brand_and_condition(demo):
    products = demo.products.assign(log_price=np.log(demo.products["price"]))
    leftover = products["log_price"] - products.groupby(["category", "brand"])["log_price"].transform("mean")
    assert leftover.std() < 0.55 * products["log_price"].std()
    by_condition = leftover.groupby(products["condition"]).mean()
    assert by_condition[["Poor", "Fair", "Good", "Like new", "New"]].is_monotonic_increasing


def test_speakers_are_sold_and_never_spelt_speacker(demo):
    assert "speacker" not in words(" ".join(demo.products["title"] + " " + demo.products["description"]))
    assert generate_catalog(300).products["title"].str.contains("speaker", case=False).sum() >= 5

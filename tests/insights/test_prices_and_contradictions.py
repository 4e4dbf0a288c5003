"""Odd prices and contradictions, on generated shops with planted mistakes."""

import numpy as np
import pandas as pd
import pytest

from prodsim_core import Workspace, read_catalog
from prodsim_core.features.reading import Reader
from prodsim_core.insights.contradictions import contradictions
from prodsim_core.prices.amounts import log_amounts
from prodsim_core.prices.slips import find_slips
from prodsim_core.runtime.progress import silent

pytestmark = pytest.mark.usefixtures("jobs_in_this_process")

KINDS = {
    "rice": 2,
    "coffee": 14,
    "flour": 1,
    "almonds": 18,
    "lentils": 3,
    "cocoa": 11,
    "sugar": 1.5,
    "tea": 25,
}
BRANDS = {"Valuo": 0.5, "Ferndale": 1, "Norgate": 1.2, "Aurelle": 9}


@pytest.fixture(scope="module")
def grocer():
    random = np.random.default_rng(0)
    rows = [
        (
            f"{brand} {grade} {kind} {grams} g",
            brand,
            kind,
            each * tier * (grams / 1000) ** 0.9 * random.lognormal(0, 0.1),
        )
        for kind, each in KINDS.items()
        for brand, tier in BRANDS.items()
        for grade in ("fine", "classic", "organic")
        for grams in (250, 500, 1000, 5000)
    ]
    table = pd.DataFrame(rows, columns=["title", "brand", "category", "price"]).round(2)
    return table.assign(id=[f"g{number}" for number in range(len(table))])


def slips(table):
    products = read_catalog(table).products
    return find_slips(products, log_amounts(Reader.fit(products, {}).read(products)), silent)


def test_large_packs_and_dear_brands_are_not_odd(grocer):
    assert slips(grocer).empty


def test_a_variants_odd_price_is_decided_and_corrected_by_itself(grocer, tmp_path):
    name, size = grocer["title"].str.extract(r"(.*) (\d+ g)$").T.to_numpy()
    rows = {
        "Handle": name,
        "Title": name,
        "Vendor": grocer["brand"],
        "Option1 Name": "Size",
        "Option1 Value": size,
    }
    file = pd.DataFrame(rows | {"Variant SKU": grocer["id"], "Variant Price": grocer["price"]})
    file.loc[150, "Variant Price"] *= 10
    workspace = Workspace(tmp_path)
    workspace.build(file, methods="tfidf")
    found = workspace.insights.odd_prices()
    workspace.insights.decide(found, found.heads["finding"][0], "accepted")
    corrections = workspace.insights.corrections()
    assert corrections[["sku", "options"]].to_numpy().tolist() == [["g150", "1000 g"]]
    assert workspace.insights.odd_prices().heads["decision"][0] == "accepted"
    workspace.update(corrections[["id", "sku"]].assign(price=corrections["suggested"]))
    assert workspace.insights.corrections().empty


def test_slips_are_found_named_and_undone(grocer):
    planted = grocer.copy()
    planted.loc[[5, 150, 301], "price"] *= [10, 0.1, 100]
    found = slips(planted).sort_index()
    assert found["slip"].to_dict() == {
        5: "a digit too many",
        150: "a digit missing",
        301: "a decimal mark missing",
    }
    assert found["suggested"].tolist() == pytest.approx(grocer["price"][found.index].tolist())
    assert (found["score"] > 0.8).all() and found["why"].str.contains("similar cost").all()


def test_slips_beyond_the_sample_of_a_large_catalog_are_found(grocer, monkeypatch):
    monkeypatch.setattr("prodsim_core.prices.expectations._SAMPLE", 100)
    planted, rows = grocer.copy(), [5, 60, 150, 222, 301]
    planted.loc[rows, "price"] *= [10, 10, 0.1, 0.1, 100]
    assert sorted(slips(planted).index) == rows


def test_a_catalog_too_large_for_its_descriptions_is_checked(grocer, tmp_path, monkeypatch):
    monkeypatch.setattr("prodsim_core.prices.slips._DESCRIBED_UP_TO", 0)
    planted = grocer.assign(description="Packed with care")
    planted.loc[5, "price"] *= 10
    workspace = Workspace(tmp_path)
    workspace.build(planted, methods="tfidf")
    assert workspace.prices.slips()["id"].tolist() == ["g5"]


def test_three_dismissals_of_one_brand_clear_its_rest(grocer, tmp_path):
    planted = grocer.copy()
    planted.loc[[*grocer.index[grocer["brand"] == "Norgate"][::20], 2], "price"] *= 10
    workspace = Workspace(tmp_path)
    workspace.build(planted, methods="tfidf")
    found = workspace.insights.odd_prices()
    assert (found.table["brand"] == "Norgate").sum() == 5
    for finding in found.table.query("brand == 'Norgate'")["finding"][:3]:
        workspace.insights.decide(found, finding, "dismissed")
    after = workspace.insights.odd_prices()
    assert after.table.query("decision == 'open'")["id"].tolist() == ["g2"]
    assert "2 more are left out" in after.notes[0]


@pytest.fixture
def described(grocer):
    return grocer.assign(Size=grocer["title"].str.extract(r"(\d+ g)")[0], EAN="")


def found_in(table):
    catalog = read_catalog(table)
    return contradictions(catalog.products, catalog.columns)


def test_a_title_that_contradicts_its_columns_is_found(described, tmp_path):
    assert found_in(described)[0].empty
    described.loc[3, "Size"], described.loc[4, "Size"], described.loc[20, "brand"] = (
        "2 kg",
        "0.25 kg",
        "Valuo",
    )
    described.loc[[40, 300], "EAN"] = "4006381333931"
    found = found_in(described)[0].sort_values("row")
    assert found[["row", "field", "suggested"]].to_numpy().tolist() == [
        [3, "Size", "5000 g"],
        [20, "brand", "Ferndale"],
        [300, "EAN", ""],
    ]
    workspace = Workspace(tmp_path)
    workspace.build(described, methods="tfidf")
    listed = workspace.insights.contradictions()
    for finding in listed.heads["finding"]:
        workspace.insights.decide(listed, finding, "accepted")
    assert sorted(workspace.insights.corrections()["field"]) == ["EAN", "Size", "brand"]
    workspace.update(pd.DataFrame({"id": ["g3"], "Size": ["5 kg"]}))
    assert sorted(workspace.insights.corrections()["field"]) == ["EAN", "brand"]


def test_a_column_that_means_something_else_is_named_once(described):
    found, notes = found_in(described.assign(Size="7 kg"))
    assert found.empty and "'Size'" in notes[0]


def test_an_audience_is_contradicted_by_the_other_sex_alone():
    titles = [f"{who} cotton shirt {number}" for who in ("Men's", "Women's", "Girls") for number in range(10)]
    table = pd.DataFrame({"title": titles, "gender": ["Women"] + ["Men"] * 9 + ["Women"] * 19 + ["Unisex"]})
    assert found_in(table)[0][["row", "current", "suggested"]].to_numpy().tolist() == [[0, "Women", "Men"]]

"""Rules for lists, and the export of every product's."""

import io
import itertools
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings, strategies as st

from prodsim_core import ProdsimError, Rules, Workspace
from prodsim_core.api.service import service

PRODUCTS = pd.DataFrame(
    {"title": f"{brand} {who} {colour} {kind}", "brand": brand, "Colour": colour, "kind": kind, "who": who}
    for brand, who, colour, kind in itertools.product(
        ["Norgate", "Valuo", "Aurelle"],
        ["men", "women"],
        ["red", "blue", "black", "green"],
        ["running shoes", "wool scarf", "rain jacket", "leather belt", "cotton shirt"],
    )
)
PRODUCTS = PRODUCTS.assign(
    id=[f"p{n}" for n in PRODUCTS.index], stock=PRODUCTS.index % 4, price=10 + PRODUCTS.index % 7
)
for column, every in {"brand": 7, "Colour": 11, "price": 19}.items():
    PRODUCTS[column] = PRODUCTS[column].mask(PRODUCTS.index % every == 0)
BY_ID = PRODUCTS.set_index("id")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("shop"))
    workspace.build(PRODUCTS, methods=["hybrid", "tfidf"])
    return workspace


@pytest.fixture
def own_shop(shop, tmp_path):
    ignored = shutil.ignore_patterns("sent-*", "*rules-*")
    return Workspace(shutil.copytree(shop.folder, tmp_path / "shop", ignore=ignored))


@pytest.fixture(scope="module")
def client(shop):
    with TestClient(service(Workspace(shop.folder, read_only=True)), "http://localhost") as client:
        yield client


def sides(table):
    return (BY_ID.loc[table[column]].reset_index() for column in ("query_id", "id"))


def test_lists_keep_to_the_audience_by_default(shop):
    query, found = sides(shop.neighbours())
    assert len(found) == 10 * len(PRODUCTS) and (query["who"] == found["who"]).all()


RULES = st.builds(
    Rules,
    same=st.sampled_from([(), ("kind",), ("colour",)]),
    other=st.sampled_from([(), ("who",), ("brand",)]),
    other_brand=st.booleans(),
    where=st.sampled_from([(), ("stock>0",), ("stock>2",), ("stock != 1", "title~o")]),
    at_most=st.sampled_from([{}, {"brand": 1}, {"brand": 3, "Colour": 2}]),
    one_variant=st.booleans(),
    price_within=st.sampled_from([None, 25]),
    method=st.sampled_from([None, "tfidf"]),
    collapse=st.booleans(),
    k=st.just(6),
)


def able_to_be_listed(id, rules):
    own, able = BY_ID.loc[id].dropna(), BY_ID.drop(id)
    for column in own.index.intersection([name.replace("colour", "Colour") for name in rules.same]):
        able = able[able[column] == own[column]]
    for column in own.index.intersection([*rules.other, *["brand"] * rules.other_brand]):
        able = able[able[column].notna() & (able[column] != own[column])]
    for condition in rules.where:
        able = able[able["title"].str.contains("o")] if "~" in condition else able.query(condition)
    if rules.price_within and "price" in own:
        able = able[(able["price"] - own["price"]).abs() <= own["price"] / 4]
    return able.index


@settings(max_examples=15)
@given(RULES)
def test_a_list_keeps_every_rule_is_as_full_as_can_be_and_is_the_same_everywhere(shop, client, rules):
    shop.rules.save("drawn", rules)
    lists = shop.neighbours(rules="drawn")
    for id in ("p0", "p14", "p57", "p118"):
        table = shop.similar(id=id, rules=rules).table
        found, able = table["id"].tolist(), able_to_be_listed(id, rules)
        assert found == lists["id"][lists["query_id"] == id].tolist()
        served = client.get("/similar", params={"id": id, "rules": "drawn"}).json()["results"]
        assert served == table.replace({np.nan: None}).to_dict("records")
        assert set(found) <= set(able)

        def keeps_caps(ids, id=id):
            listed = BY_ID.loc[[id, *ids]]
            variants = (
                listed[["brand", "who", "kind"]].assign(maker=listed["title"].str[:3]).duplicated().any()
            )
            crowded = any(
                listed[name][1:].value_counts().max() > most for name, most in rules.at_most.items()
            )
            return not crowded and not (rules.one_variant and variants)

        assert keeps_caps(found)
        if len(found) < 6 and not rules.method:  # TF-IDF has no score for titles that share nothing.
            assert not any(keeps_caps([*found, other]) for other in able.difference(found))


def test_the_command_saves_the_whole_list_and_can_take_it_back(prodsim, workspace):
    place = "-w", workspace.folder
    options = "-m", "concat-layer", "-k", 4, "--weight", "category=0", "--collapse", "--other-brand"
    assert prodsim("rules", "front", *place, *options).code == 0
    rules = Rules(method="concat-layer", k=4, weights={"category": 0}, collapse=True, other_brand=True)
    assert workspace.rules.get("front") == rules
    lists = pd.read_csv(io.StringIO(prodsim("neighbours", *place, "--rules", "front").out), dtype=str)
    assert len(lists) == 4 * len(workspace.current)
    ids = lists["query_id"][:80:4]
    shown, unweighted = (
        [hit for id in ids for hit in workspace.similar(id=id, rules=each).table["id"]]
        for each in (rules, replace(rules, weights={}))
    )
    assert lists["id"][:80].tolist() == shown != unweighted
    assert workspace.similar(id=ids[0], rules="front", methods="tfidf").rankings.keys() == {"tfidf"}

    assert "replace" in prodsim("rules", "front", *place, "--max-price", 5).err
    workspace.rules.save("other", Rules(k=3))
    prodsim("rules", "front", *place, "--delete")
    assert prodsim("rules", "--undo", *place).code == 0 and workspace.rules.get("front") == Rules(max_price=5)
    workspace.rules.undo("front")
    assert workspace.rules.get("front") == rules and workspace.rules.last_change == ("other", "saving")
    for wrong in (
        Rules(method="best"),
        Rules(weights={"category": 2}),
        Rules(brands="Nobody"),
        Rules(banned=[(1, "x")]),
    ):
        with pytest.raises(ProdsimError):
            workspace.rules.save("front", wrong)


def test_the_default_list_holds_a_title_once(tmp_path):
    copies = pd.DataFrame(
        {"title": "Norgate men red wool scarf XL", "brand": [f"Seller {n}" for n in range(70)]}
    )
    shop = Workspace(tmp_path)
    shop.build(pd.concat([PRODUCTS[:40], copies]).assign(id=range(110)), methods="hybrid")
    lists = shop.neighbours().merge(shop.current.products, on="id")
    assert len(lists) == 1100 and not lists.duplicated(["query_id", "title"]).any()
    hits = shop.similar(id=50).rankings["hybrid"].hits
    assert (hits["title"][0], hits["listings"][0]) == (copies["title"][0], 69)
    assert set(shop.similar(id=50, rules=Rules(at_most={"title": 10})).table["title"]) == {copies["title"][0]}
    for id in (5, np.int64(5), 5.0):
        found = shop.similar(id=id, rules=Rules(pinned=[(id, np.float64(39))]))
        assert (found.query.row, found.table["id"][0]) == (5, "39")


def test_pins_lead_bans_go_both_ways_and_a_lowest_score_cuts(shop):
    first = shop.similar(id="p0").table["id"][0]
    rules = Rules(
        pinned=[("p0", "p119"), ("p0", "p4"), ("p0", "gone")], banned=[(first, "p0")], where="stock>0"
    )
    found = shop.similar(id="p0", rules=rules).table["id"].tolist()
    assert "'gone'" in shop.similar(id="p9", rules=rules).notes[0]
    assert found[0] == "p119" and not {first, "p4"} & set(found) and len(found) == 10
    scores = shop.similar(id="p0", k=50).table["score"]
    assert (
        shop.similar(id="p0", k=50, rules=Rules(min_score=scores[7])).table["score"].tolist()
        == scores[scores >= scores[7]].tolist()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--same", "size"], "no column 'size'"),
        (["--where", "brand>3"], "holds text"),
        (["--where", "stock>many"], "plain number"),
        (["--where", "__import__('os').getcwd()"], "Cannot read the condition"),
        (["--at-most", "brand=some"], "whole number"),
        (["--rules", "none"], "no set of rules"),
    ],
)
def test_a_wrong_rule_is_explained(shop, prodsim, options, message):
    done = prodsim("neighbours", "-w", shop.folder, *options)
    assert done.code == 1 and message in done.err


def test_saved_rules_layouts_coverage_and_changes_since_a_build(prodsim, own_shop, tmp_path):
    shop, before = own_shop, own_shop.current.name
    assert (
        prodsim("rules", "front", "-w", shop.folder, "--where", "stock>0", "--at-most", "brand=2").code == 0
    )
    with pytest.raises(ProdsimError, match="no column"):
        shop.rules.save("front", Rules(same="size"))
    old = shop.lists(k=4, rules="front")
    assert old.coverage.count("never") >= 30 and old.coverage.count("short") == 0
    assert (
        old.wide.set_index("query_id").loc["p9"].tolist()
        == old.table.query("query_id == 'p9'")["id"].tolist()
    )

    shop.update(pd.DataFrame({"id": ["p1"], "stock": [0]}))
    options = "-w", shop.folder, "-k", 4, "--rules", "front", "--since", before
    changed = pd.read_csv(io.StringIO(prodsim("neighbours", *options).out))
    assert set(changed["query_id"]) == set(old.table.query("id == 'p1'")["query_id"]) != set()
    assert prodsim("neighbours", *options, "--layout", "wide", "--out", tmp_path / "wide.csv").code == 0
    assert pd.read_csv(tmp_path / "wide.csv").shape == (changed["query_id"].nunique(), 5)
    assert shop.neighbours(k=4, rules="front", since=shop.current.name).empty


def test_changes_bring_a_storefront_up_to_date(own_shop):
    def whole():
        return own_shop.lists(rules="front").wide.set_index("query_id")

    rules, first = Rules(method="tfidf", k=3, brands=["Valuo", "Aurelle"]), own_shop.current.name
    own_shop.rules.save("front", rules)
    storefront = whole()
    own_shop.rules.save("front", replace(rules, banned=[("p1", storefront["id_1"]["p1"])]))
    previewed = whole()
    for _ in range(2):
        delivered = set(own_shop.neighbours(rules="front", since=first)["query_id"])
        assert delivered == set(storefront.compare(previewed).index) >= {"p1"}

    own_shop.update(PRODUCTS[PRODUCTS["id"] != "p5"].replace({"Aurelle": "Aurel"}), keep_missing=False)
    own_shop.delete(first)
    changes = own_shop.lists(rules="front", since=first)
    assert changes.withdrawn == ["p5"] and "no brand 'Aurelle'" in changes.notes[0]
    assert changes.table.query("query_id == 'p5'")["id"].tolist() == [""]
    storefront.update(changes.wide.set_index("query_id"))
    pd.testing.assert_frame_equal(storefront[storefront["id_1"] != ""], whole())
    assert "No export" not in str(changes.notes) and first in own_shop.exported_builds()

"""Rules for lists, and the export of every product's."""

import io
import itertools

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from prodsim_core import ProdsimError, Rules, Workspace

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
BY_ID = PRODUCTS.set_index("id")


def built(folder):
    workspace = Workspace(folder)
    workspace.build(PRODUCTS, methods=["hybrid"])
    return workspace


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return built(tmp_path_factory.mktemp("shop"))


def sides(table):
    return (BY_ID.loc[table[column]].reset_index() for column in ("query_id", "id"))


def test_lists_keep_to_the_audience_by_default(shop):
    query, found = sides(shop.neighbours())
    assert len(found) == 10 * len(PRODUCTS) and (query["who"] == found["who"]).all()


RULES = st.builds(
    Rules,
    same=st.sampled_from([(), ("kind",)]),
    other=st.sampled_from([(), ("colour",), ("brand",)]),
    where=st.sampled_from([(), ("stock>0",), ("stock != 1", "title~o")]),
    at_most=st.sampled_from([{}, {"brand": 1}, {"brand": 3, "Colour": 2}]),
    one_variant=st.booleans(),
    price_within=st.sampled_from([None, 25]),
)


@settings(max_examples=15)
@given(RULES)
def test_a_list_keeps_every_rule_is_as_full_as_can_be_and_is_the_same_in_bulk(shop, rules):
    lists = shop.neighbours(k=6, rules=rules)
    for id in ("p0", "p57", "p119"):
        own, found = BY_ID.loc[id], shop.similar(id=id, k=6, rules=rules).table["id"].tolist()
        assert found == lists["id"][lists["query_id"] == id].tolist()
        able = BY_ID.drop(id)
        able = able[able["kind"] == own["kind"]] if rules.same else able
        for column in rules.other:
            able = able[able[column.replace("colour", "Colour")] != own[column.replace("colour", "Colour")]]
        able = able[able["stock"] > 0] if "stock>0" in rules.where else able
        able = able[(able["stock"] != 1) & able["title"].str.contains("o")] if len(rules.where) == 2 else able
        able = able[(able["price"] - own["price"]).abs() <= own["price"] / 4] if rules.price_within else able
        assert set(found) <= set(able.index)

        def keeps_caps(ids, id=id):
            variants = BY_ID.loc[[id, *ids], ["brand", "who", "kind"]].duplicated().any()
            crowded = any(
                BY_ID.loc[ids, name].value_counts().max() > most for name, most in rules.at_most.items()
            )
            return not crowded and not (rules.one_variant and variants)

        assert keeps_caps(found)
        assert len(found) == 6 or not any(
            keeps_caps([*found, other]) for other in able.index.difference(found)
        )


def test_pins_lead_bans_go_both_ways_and_a_lowest_score_cuts(shop):
    first = shop.similar(id="p0").table["id"][0]
    rules = Rules(
        pinned=[("p0", "p119"), ("p0", "p4"), ("p0", "gone")], banned=[(first, "p0")], where="stock>0"
    )
    found = shop.similar(id="p0", rules=rules).table["id"].tolist()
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


def test_saved_rules_layouts_coverage_and_changes_since_a_build(prodsim, tmp_path):
    shop = built(tmp_path / "shop")
    before = shop.current.name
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

from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from prodsim_core import Workspace
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.schema import as_products
from prodsim_core.insights.decided import with_decisions, without_dismissed_pairs
from prodsim_core.insights.findings import OVERLAP_COLUMNS, Findings, with_keys
from prodsim_core.insights.insights import Insights
from prodsim_core.labels.store import LabelStore

pytestmark = pytest.mark.usefixtures("jobs_in_this_process")

FIRST = {id: {"id": id, "title": f"ceramic coffee mug {id}", "category": "A", "price": 10} for id in "abcde"}
FIRST["z"] = {"id": "z", "title": "lamp", "category": "B", "price": 1}
CHANGES = {
    "first": {},
    "without a": {"a": None},
    "a is another product": {"a": {"title": "garden hose"}},
    "applied": {"a": {"category": "B", "price": 20}},
    "changed since": {"a": {"category": "C", "price": 15}, "b": None},
    "typo": {"a": {"title": "Coffee mug a, cerammic"}},
}


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    made = {}
    for name, changes in CHANGES.items():
        kept = [id for id in FIRST if changes.get(id, {}) is not None]
        records = [FIRST[id] | changes.get(id, {}) for id in kept][:: 1 if name == "first" else -1]
        workspace = Workspace(tmp_path_factory.mktemp("build"))
        made[name] = workspace.build(Catalog(as_products(records), "shop"), methods=["tfidf"])
    return made


def shop_with_no_decisions(builds, folder):
    labels = LabelStore(folder / "labels.sqlite")
    insights = {name: Insights(build, labels, folder, read_only=False) for name, build in builds.items()}

    def listed(kind, ids, build="first", **columns):
        products = builds[build].take(builds[build].rows_of(ids))
        table = with_keys(
            kind, products.assign(**{"group": 1, "suggested": 20.0 if kind == "prices" else "B"} | columns)
        )
        decisions = insights[build]._decisions()
        found = Findings(
            kind, with_decisions(kind, table, decisions), [], pd.DataFrame(columns=OVERLAP_COLUMNS)
        )
        return (
            without_dismissed_pairs(found, decisions, ()) if kind == "categories" and len(ids) > 1 else found
        )

    def decide(decision, kind, ids, build="first", **columns):
        found = listed(kind, ids, build, **columns)
        insights[build].decide(found, found.table["finding"][0], decision)

    def corrections(build="first"):
        return sorted(insights[build].corrections()[["id", "suggested"]].sum(axis=1))

    return SimpleNamespace(insights=insights, listed=listed, decide=decide, corrections=corrections)


@pytest.fixture
def shop(builds, tmp_path):
    return shop_with_no_decisions(builds, tmp_path)


def test_a_correction_holds_only_while_the_product_and_its_value_do(shop):
    for kind in "categories", "prices":
        shop.decide("accepted", kind, "a")
    holding = {build: shop.corrections(build) for build in CHANGES}
    assert holding == {build: ["a20", "aB"] if build in ("first", "typo") else [] for build in CHANGES}


def test_duplicates_of_a_lost_survivor_stay_duplicates_of_each_other(shop):
    shop.decide("accepted", "duplicates", "abc")
    assert shop.corrections() == shop.corrections("typo") == ["ba", "ca"]
    assert shop.corrections("without a") == shop.corrections("a is another product") == ["cb"]
    assert shop.listed("duplicates", "cb", "without a").heads["decision"].tolist() == ["accepted"]


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("accepted ab, accepted bac", ["ab", "cb"]),
        ("accepted ab, accepted ca", ["ac", "bc"]),
        ("accepted ab, accepted cb", ["bc"]),
        ("accepted ab, accepted de, dismissed abc", ["ed"]),
        ("accepted ab, dismissed abc, open abc", ["ba"]),
        ("accepted abc, open ab", []),
    ],
)
def test_later_decisions_overrule_and_chains_end_at_the_survivor(shop, history, expected):
    for decision, ids in map(str.split, history.split(", ")):
        shop.decide(decision, "duplicates", ids)
    assert shop.corrections() == expected


@pytest.mark.parametrize("kind", ["categories", "prices"])
def test_a_dismissal_outlives_a_moved_suggestion_until_it_is_undone(shop, kind):
    moved = {"suggested": "C", "estimate": 35.0}
    shop.decide("dismissed", kind, "a")
    assert shop.listed(kind, "a", "typo", **moved).table["decision"].tolist() == ["dismissed"]
    assert shop.listed(kind, "a", "a is another product").table["decision"].tolist() == ["open"]
    shop.decide("open", kind, "a", "typo", **moved)
    assert shop.listed(kind, "a").table["decision"].tolist() == ["open"]


def test_three_dismissals_between_two_categories_take_the_rest_off_the_list(shop):
    for id in "abc":
        assert len(shop.listed("categories", "abcde").table) == 5
        shop.decide("dismissed", "categories", id)
    found = shop.listed("categories", "abcde")
    assert found.table["id"].tolist() == list("abc")
    assert found.overlaps[["category", "other", "products"]].to_numpy().tolist() == [["A", "B", 5]]
    shop.decide("open", "categories", "c")
    assert len(shop.listed("categories", "abcde").table) == 5


steps = st.tuples(
    st.sampled_from(["accepted", "accepted", "dismissed", "open"]),
    st.sampled_from(["duplicates", "duplicates", "categories", "prices"]),
    st.lists(st.sampled_from("abcde"), min_size=2, max_size=4, unique=True),
    st.sampled_from(list(CHANGES)),
)


@settings(max_examples=25)
@given(st.lists(steps, min_size=3, max_size=8))
@pytest.mark.slow("long random sequences")
def test_corrections_can_always_be_applied_and_the_last_decision_holds(builds, tmp_path_factory, history):
    shop = shop_with_no_decisions(builds, tmp_path_factory.mktemp("labels"))
    for decision, kind, ids, build in history:
        ids = [id for id in ids if builds[build].rows_of([id])[0] >= 0][: None if kind == "duplicates" else 1]
        if kind != "duplicates" or len(ids) > 1:
            shop.decide(decision, kind, ids, build)
            assert shop.listed(kind, ids, build).heads["decision"].tolist() == [decision]
    for name, build in builds.items():
        products, corrections = build.products.set_index("id"), shop.insights[name].corrections()
        assert not corrections.duplicated(["id", "field"]).any()
        duplicates = corrections.query("field == 'duplicate_of'")
        assert set(duplicates["suggested"]) <= set(products.index) - set(duplicates["id"])
        for row in corrections.itertuples():
            assert row.title == products.at[row.id, "title"] and row.suggested != row.current
            if row.field != "duplicate_of":
                assert row.current == str(products.at[row.id, row.field]).removesuffix(".0")

import io
import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from prodsim_core import Workspace
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.schema import as_products
from prodsim_core.insights import category_fit, disagreement
from prodsim_core.insights.categories import find_wrong_categories, judge_categories
from prodsim_core.insights.insights import Insights
from prodsim_core.insights.worker import answer
from prodsim_core.labels.store import LabelStore
from prodsim_core.matching.matcher import Matcher
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.progress import silent
from tests.conftest import FILE_COLUMNS

pytestmark = pytest.mark.usefixtures("jobs_in_this_process")

LISTINGS = [
    ("a1", "Sony WH-1000XM4 wireless noise cancelling headphones", "Sony", 200),
    ("a2", "SONY wh-1000xm4 Wireless Noise Cancelling Headphones!", "", 210),
    ("a3", "Sony wireless noise cancelling headphones WH-1000XM4", "Sony", 190),
    ("b1", "Apple iPhone twelve pro max unlocked smartphone graphite 128 GB", "Apple", 700),
    ("b2", "Apple iPhone twelve pro max unlocked smartphone graphite 256 GB", "Apple", 800),
    ("c1", "Heavy cotton crew neck long sleeve winter sweater red", "", 20),
    ("c2", "Heavy cotton crew neck long sleeve winter sweater blue", "", 20),
    ("d1", "Bundle", "", 10),
    ("d2", "Bundle", "", 95),
    ("e1", "Stainless steel water bottle one litre", "Contigo", 15),
    ("e2", "Stainless steel water bottle one litre", "Thermos", 15),
]


def built(folder, records, name="catalog", methods=("tfidf",)):
    workspace = Workspace(folder)
    workspace.build(Catalog(as_products(records), name), methods=methods)
    return workspace


def listings(rows=LISTINGS):
    return [dict(zip(("id", "title", "brand", "price"), row, strict=True)) for row in rows]


@pytest.fixture
def shop(tmp_path):
    return built(tmp_path / "shop", listings())


@pytest.fixture(scope="module")
def insights(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("insights")
    return Insights(build, LabelStore(folder / "labels.sqlite"), folder, read_only=False)


def test_duplicates_are_relistings_and_rewordings_but_not_variants_or_namesakes(shop):
    assert shop.insights.duplicates().table.groupby("group")["id"].agg(list).tolist() == [["a1", "a2", "a3"]]


def test_a_group_is_split_for_good_and_its_survivor_is_chosen(shop):
    found = shop.insights.duplicates()
    with pytest.raises(ProdsimError, match="but not all"):
        shop.insights.split(found, found.heads["finding"][0], ["a1", "a2", "a3"])
    shop.insights.split(found, found.heads["finding"][0], "a1", "lead")
    insights = built(shop.folder, listings(LISTINGS[::-1])).insights
    found = insights.duplicates()
    assert sorted(found.table["id"]) == ["a2", "a3"]
    insights.decide(found, found.heads["finding"][0], "accepted", survivor="a2")
    assert insights.corrections()[["id", "suggested"]].to_numpy().tolist() == [["a3", "a2"]]
    assert insights.duplicates().table.query("survivor")["id"].tolist() == ["a2"]


def test_an_answer_joins_listings_and_leaves_the_doubtful_pairs(shop):
    products = shop.current.products.set_index("id", drop=False)
    shop.labels.pairs.record(products.loc["d1"], products.loc["d2"], "same")
    table = shop.insights.duplicates().table
    assert table.groupby("group")["id"].agg(list).tolist() == [["d1", "d2"], ["a1", "a2", "a3"]]
    assert table["why"][0] == "answered as same"
    review = shop.insights.review()
    assert review.history[["left_title", "answer"]].to_numpy().tolist() == [["Bundle", "same"]]
    assert review.history.index[0] not in review.queue


def test_corrections_never_merge_what_a_person_says_is_different_and_a_split_can_be_undone(shop):
    def merged():
        return insights.corrections()[["id", "suggested"]].to_numpy().tolist()

    insights, products = shop.insights, shop.current.products.set_index("id", drop=False)
    found = insights.duplicates()
    insights.decide(found, found.heads["finding"][0], "accepted", "lead", survivor="a3", without=["a2"])
    assert merged() == [["a1", "a3"]]
    history = insights.review().history
    assert history[["split", "pairs", "person"]].to_numpy().tolist() == [[True, 2, "lead"]]
    insights.review().undo(history.index[0])
    assert insights.duplicates().table["id"].tolist() == ["a1", "a2", "a3"]

    insights.decide(found, found.heads["finding"][0], "accepted", survivor="a3")
    shop.labels.pairs.record(products.loc["a2"], products.loc["a3"], "different")
    assert merged() == [["a2", "a1"]]
    assert insights.duplicates().table[["id", "decision"]].to_numpy().tolist() == [
        ["a1", "accepted"],
        ["a2", "accepted"],
    ]
    insights.rejoin(["a1", "a2", "a3"])
    assert sorted(merged()) == [["a1", "a3"], ["a2", "a3"]]


def test_after_a_small_update_duplicates_are_sought_only_around_it(tmp_path, monkeypatch):
    monkeypatch.setattr("prodsim_core.insights.insights._CARRIED_FROM", 0)
    workspace = built(
        tmp_path, listings() + [{"id": f"n{n}", "title": f"oak stool no {n % 99}"} for n in range(100)]
    )
    workspace.insights.duplicates()
    workspace.update(
        pd.DataFrame(listings([("a3", "Garden hose", "", 5), ("b3", *LISTINGS[3][1:])])), confirm=True
    )
    asked, whole = [], Matcher.duplicates
    monkeypatch.setattr(Matcher, "duplicates", lambda *given: asked.append(given[2]) or whole(*given))
    folder = str(workspace.current.folder)
    assert len(
        answer(folder, ["duplicates"], silent, earlier=workspace.insights._earlier(("duplicates",))).table
    )
    assert sorted(workspace.current.take(asked[0])["id"]) == ["a1", "a2", "a3", "b3"]
    carried = workspace.insights.duplicates().table.groupby("group")["row"].agg(frozenset)
    afresh = whole(workspace.matcher).groups.groupby("group")["row"].agg(frozenset)
    assert set(carried) == set(afresh) and len(carried) >= 2


@pytest.mark.parametrize("method", ["hybrid", "tfidf"])
def test_copies_that_an_update_adds_to_a_large_catalog_join_their_originals(
    method, catalog, tmp_path, monkeypatch
):
    monkeypatch.setattr("prodsim_core.insights.insights._CARRIED_FROM", 0)
    monkeypatch.setattr("prodsim_core.matching.candidates._SURVEYED", 20)
    workspace = built(tmp_path, catalog.products, methods=[method])
    before = workspace.insights.duplicates().table
    originals = catalog.products[~catalog.products["id"].isin(before["id"])].sample(3, random_state=0)
    workspace.update(originals.assign(id="copy of " + originals["id"])[FILE_COLUMNS])
    earlier, now = (
        set(table.groupby("group")["id"].agg(frozenset))
        for table in (before, workspace.insights.duplicates().table)
    )
    assert now == earlier | {frozenset([each, f"copy of {each}"]) for each in originals["id"]}


@pytest.mark.parametrize("kind", ["categories", "prices"])
def test_after_a_small_update_findings_are_kept_and_the_changed_products_judged(
    kind, catalog, tmp_path, monkeypatch
):
    monkeypatch.setattr("prodsim_core.insights.insights._CARRIED_FROM", 0)
    products = catalog.products.copy()
    common = products[(products.groupby("category")["id"].transform("size") >= 12) & (products["price"] > 0)]
    wrong = common.sample(12, random_state=0)
    elsewhere = [common[common["category_1"] != top]["category"].iloc[0] for top in wrong["category_1"]]
    field, values = ("category", elsewhere) if kind == "categories" else ("price", wrong["price"] * 1000)
    products.loc[wrong.index, field] = values
    workspace = built(tmp_path, products)
    before = workspace.insights.findings(kind).table
    mended, copied = before["id"][before["id"].isin(wrong["id"])][:2]
    twin = products[products["id"] == copied].assign(id="new")
    for change in (wrong[wrong["id"] == mended], twin):
        workspace.update(change[FILE_COLUMNS], confirm=True)
    after = workspace.insights.findings(kind).table
    assert set(after["id"]) == {*before["id"], "new"} - {mended}
    assert after["id"].tolist() == workspace.current.take(after["row"])["id"].tolist()


def test_the_command_gives_each_group_and_its_ids(shop, prodsim):
    table = pd.read_csv(io.StringIO(prodsim("duplicates", "-w", shop.folder, "--format", "csv").out))
    assert (table["id"].tolist(), table["finding"].nunique()) == (["a1", "a2", "a3"], 1)


def test_swapped_categories_head_the_list_with_the_right_suggestion(catalog, tmp_path):
    products = catalog.products.copy()
    common = products[products.groupby("category")["id"].transform("size") >= 12]
    swapped = common.sample(16, random_state=0)
    elsewhere = [
        common[common["category_1"] != top]["category"].iloc[n] for n, top in enumerate(swapped["category_1"])
    ]
    products.loc[swapped.index, "category"] = elsewhere
    # Hybrid reads the category and learns it, so its neighbours would vouch for the mistakes.
    top = built(tmp_path, products, methods=["hybrid"]).insights.wrong_categories().table.head(20)
    found = top.merge(swapped, on="id", suffixes=("", "_before"))
    assert len(found) >= 11
    assert (found["suggested"] == found["category_before"]).mean() >= 0.8


@pytest.mark.parametrize("each", [8, 60])
def test_a_clean_catalog_gets_an_empty_list(each):
    kinds = ["ceramic coffee mug", "trail running shoes", "oak dining table", "wool winter scarf"]
    products = pd.DataFrame(
        [{"title": f"{kind} {n}", "category": kind} for kind in kinds for n in range(each)]
    )
    suspects, overlaps = judge_categories(products.assign(brand="", description=""), silent)
    assert suspects.empty and overlaps.empty


def test_a_large_catalogs_slips_are_found_also_outside_the_sample(monkeypatch):
    monkeypatch.setattr(category_fit, "_SAMPLE", 200)
    kinds = [f"{first}{second}word" for first in "bcdfg" for second in "aeio"] * 50
    products = pd.DataFrame({"title": [f"{kind} n{n}" for n, kind in enumerate(kinds)], "category": kinds})
    slips = list(range(5, 1_000, 111))
    products.loc[slips, "category"] = [kinds[row - 3] for row in slips]
    suspects, _ = judge_categories(products.assign(brand="", description=""), silent)
    assert suspects["suggested"].to_dict() == {row: kinds[row] for row in slips}


def test_overlapping_and_mixed_categories_are_reported_once_and_a_slip_with_its_evidence():
    random = np.random.default_rng(0)
    kinds = [f"{first}{second}word" for first in "bcdfg" for second in "aeio"]
    filed = [(kind, kind) for kind in kinds for _ in range(60)]
    filed += [(kinds[0], "Twin")] * 60 + [(kind, "Gifts") for kind in kinds[2:] for _ in range(2)]
    filed.append((kinds[5], kinds[9]))
    titles = [f"{kind} {kind[1::-1]}thing n{random.integers(99)} m{random.integers(99)}" for kind, _ in filed]
    products = pd.DataFrame({"title": titles, "category": [category for _, category in filed]})
    suspects, overlaps = judge_categories(products.assign(brand="", description=""), silent)
    assert suspects["suggested"].to_dict() == {len(filed) - 1: kinds[5]}
    assert "none in its own" in suspects["why"].iloc[0] and kinds[5] in suspects["example"].iloc[0]
    assert ["Twin", kinds[0]] in overlaps[["category", "other"]].to_numpy().tolist()


def test_relistings_do_not_vouch_for_each_other(tmp_path):
    kinds = {"ceramic coffee mug": "Kitchen", "trail running shoes": "Sport"}
    records = [{"title": f"{kind} model{n}", "category": kinds[kind]} for kind in kinds for n in range(8)]
    records += [{"title": "large ceramic coffee mug", "category": "Sport"}] * 9
    workspace = built(tmp_path, [record | {"id": str(n)} for n, record in enumerate(records)])
    found = find_wrong_categories(workspace.current, np.arange(len(workspace.current)), silent).table
    assert found["title"].tolist() == ["large ceramic coffee mug"] * 9
    assert set(found["suggested"]) == {"Kitchen"}


def test_a_sample_in_which_nothing_is_filed_has_no_wrong_category(tmp_path):
    categories = {"red mug": "Mugs", "oak stool": "Stools", "garden hose": "", "desk lamp": ""}
    records = [{"id": title, "title": title, "category": name} for title, name in categories.items()]
    build = built(tmp_path, records).current
    filed, unfiled = (find_wrong_categories(build, np.array(rows), silent) for rows in ([0, 1], [2, 3]))
    assert unfiled.table.empty and unfiled.table.dtypes.equals(filed.table.dtypes)


def test_the_overlap_is_what_compare_shows(insights, built_folder):
    found = insights.disagreement("tfidf", "cbow-wc")
    assert found.products["shared"].is_monotonic_increasing
    assert sum(found.histogram()) == len(found.products)
    assert found.by_category["products"].sum() == (found.products["category"] != "").sum()
    for product in found.products.iloc[::200].itertuples():
        comparison = Workspace(built_folder).similar(id=product.id, methods=found.methods)
        assert comparison.overlaps[0].shared == product.shared
        assert comparison.rankings["tfidf"].hits["title"][0] == product.first


def test_a_large_catalog_is_sampled_for_disagreement_and_says_so(build, monkeypatch):
    monkeypatch.setattr(disagreement, "MOST_SEARCHED", 100)
    monkeypatch.setattr(disagreement, "_SAMPLE", 50)
    found = disagreement.compare_methods(build, silent, "cbow-avg", "cbow-wc")
    assert len(found.table) == 50
    assert "Measured on 50 of" in found.summary["notes"][0]


def test_decisions_outlive_a_rebuild_from_a_reordered_file(shop):
    found = shop.insights.duplicates()
    shop.insights.decide(found, found.heads["finding"][0], "accepted", "labeler-1")
    rebuilt = built(shop.folder, listings(LISTINGS[::-1]), "renamed").insights
    assert rebuilt.duplicates().heads["decision"].tolist() == ["accepted"]
    assert rebuilt.corrections()[["id", "field", "suggested", "person"]].to_numpy().tolist() == [
        ["a2", "duplicate_of", "a1", "labeler-1"],
        ["a3", "duplicate_of", "a1", "labeler-1"],
    ]
    other = built(
        shop.folder, [{"id": "a2", "title": "Garden hose"}, {"id": "a3", "title": "Rake"}], "garden"
    )
    assert other.insights.corrections().empty


@pytest.mark.parametrize("last", ["dismissed", "open"])
def test_the_last_decision_counts(shop, last):
    found = shop.insights.duplicates()
    for decision in "accepted", last:
        shop.insights.decide(found, found.heads["finding"][0], decision)
    assert shop.insights.duplicates().heads["decision"].tolist() == [last]
    assert shop.insights.corrections().empty


def test_the_first_releases_decisions_are_shown_also_read_only(shop, tmp_path):
    listed = [{"id": id, "title": title} for id, title, *_ in LISTINGS[1:3]]
    stored = json.dumps([one | {"field": "duplicate_of", "current": "", "suggested": "a1"} for one in listed])
    with closing(sqlite3.connect(tmp_path / "findings.sqlite")) as database:
        database.executescript(f"""
            CREATE TABLE decisions (number INTEGER PRIMARY KEY, finding, verdict, corrections, catalog, person, time);
            INSERT INTO decisions VALUES (1, 'cd0adc769a99b28ecd15', 'accepted', '{stored}', 'old', '', '2027-01-01');
            PRAGMA user_version = 1;
        """)
    labels = LabelStore(
        tmp_path / "labels.sqlite", read_only=True, findings_file=tmp_path / "findings.sqlite"
    )
    insights = Insights(shop.current, labels, shop.folder, read_only=True)
    assert insights.duplicates().heads["decision"].tolist() == ["accepted"]
    assert insights.corrections()["suggested"].tolist() == ["a1", "a1"]
    reused = built(tmp_path / "reused", listings([("a1", "Garden hose", "", 5), *LISTINGS[1:]]))
    corrections = Insights(reused.current, labels, reused.folder, read_only=True).corrections()
    assert corrections[["id", "suggested"]].to_numpy().tolist() == [["a3", "a2"]]


def test_lists_show_as_escaped_tables_in_a_notebook(tmp_path):
    title = "<script>alert(1)</script> ceramic coffee mug"
    records = [{"id": id, "title": title} for id in "ab"]
    insights = built(tmp_path, records, methods=["tfidf", "cbow-avg"]).insights
    for result in insights.duplicates(), insights.disagreement("tfidf", "cbow-avg"):
        html = result._repr_html_()
        assert "<table" in html and "&lt;script&gt;" in html and "<script>" not in html


def test_read_only_answers_without_writing(shop):
    before = sorted(shop.folder.rglob("*"))
    insights = Workspace(shop.folder, read_only=True).insights
    found = insights.duplicates()
    assert insights.corrections().empty
    with pytest.raises(ProdsimError, match="read-only"):
        insights.decide(found, found.heads["finding"][0], "accepted")
    assert sorted(shop.folder.rglob("*")) == before


def test_what_a_catalog_lacks_is_named(shop, tmp_path):
    with pytest.raises(ProdsimError, match="two categories"):
        shop.insights.wrong_categories()
    with pytest.raises(ProdsimError, match="two different methods"):
        shop.insights.disagreement("tfidf", "tfidf")
    single = built(tmp_path / "one", [{"id": "1", "title": "Mug"}])
    with pytest.raises(ProdsimError, match="two products"):
        single.insights.duplicates()


def test_two_products_give_empty_lists(tmp_path):
    records = [
        {"id": "1", "title": "red mug mug", "category": "A"},
        {"id": "2", "title": "red lamp", "category": "B"},
    ]
    insights = built(tmp_path, records, methods=["tfidf", "cbow-avg"]).insights
    assert insights.duplicates().heads.empty
    assert insights.wrong_categories().heads.empty
    assert insights.disagreement("tfidf", "cbow-avg").histogram() == [0, 2]
    with pytest.raises(ProdsimError, match="no prices"):
        insights.odd_prices()

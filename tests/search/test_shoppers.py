"""A shopper's few words, and ratings of their results."""

import numpy as np
import pandas as pd
import pytest

from prodsim_core import Filter, ProdsimError, Workspace
from prodsim_core.catalog.schema import as_products
from prodsim_core.features.reading import Reader
from prodsim_core.indexes.facets import Facets
from prodsim_core.indexes.keywords import Keywords
from prodsim_core.search.lookup import find_rows
from prodsim_core.search.shopper import SearchWeights, ShopperSearch

SHOP = {
    "phone": "Apple iPhone 7 32 GB unlocked smartphone",
    "case": "iPhone 7 leather case",
    "for": "Clear cover for iPhone 7",
    "jeans": "Slim stretch jeans",
    "tub": "Acrylic bathtub with feet",
    "tub apart": "Bath tub drain plug",
    "sheet": "Plywood sheet 4 ft. x 8 ft.",
    "small sheet": "Plywood sheet 2 ft. x 4 ft.",
    "airless": "Airless paint sprayer",
    "couch": "Three seat velvet couch",
    "arabic": "قميص أزرق للأطفال",
    "chinese": "无线蓝牙耳机",
    "japanese": "ステンレス水筒",
    "thai": "เสื้อยืดผ้าฝ้าย",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("shop"))
    products = pd.DataFrame({"id": SHOP.keys(), "title": SHOP.values(), "price": range(1, len(SHOP) + 1)})
    workspace.build(
        products.assign(description=["", "", "", "Blue denim"] + [""] * 10), methods=["hybrid", "bm25"]
    )
    return workspace


@pytest.mark.parametrize(
    ("query", "first", "corrected"),
    [
        ("iphone 7", "phone", ""),
        ("iphone 7 cases", "case", ""),
        ("jeens", "jeans", "jeans"),
        ("denim", "jeans", ""),
        ("acrylic bath tub", "tub", ""),
        ("bathtub plug", "tub apart", ""),
        ("paintsprayer", "airless", "paint sprayer"),
        ("air less", "airless", "airless"),
        ("plywood 4x8", "sheet", ""),
        ("2' x 4' sheets", "small sheet", ""),
        ("sofa", "couch", ""),
        ("ازرق", "arabic", ""),
        ("耳机", "chinese", ""),
        ("すてんれす", "japanese", ""),
        ("เสื้อยืด", "thai", ""),
    ],
)
def test_the_thing_asked_for_comes_first(shop, query, first, corrected):
    found = shop.similar(query, explain=True)
    assert (found.table["id"][0], found.corrected) == (first, corrected)
    assert found.table["score"].is_monotonic_decreasing and found.rankings["hybrid"].explanations[0].words


@pytest.mark.parametrize("query", ["trombone", "qqq zzz"])
def test_nothing_is_listed_where_nothing_matches(shop, query):
    found = shop.similar(query)
    assert found.table.empty and "Nothing in the catalog matches" in found.reasons["hybrid"]


def test_a_score_depends_on_neither_the_filter_nor_k(shop):
    every = shop.similar("iphone", k=14).table.set_index("id")["score"]
    some = shop.similar("iphone", k=3, filter=Filter(min_price=2)).table.set_index("id")["score"]
    assert len(some) == 3 and some.tolist() == pytest.approx(every[some.index].tolist())


def test_the_teams_synonyms_outlive_a_build(shop, prodsim):
    assert shop.similar("chesterfield").table.empty
    assert prodsim("synonyms", "-w", shop.folder, "--add", "Chesterfield, velvet couch").code == 0
    shop.update(pd.DataFrame({"id": ["new"], "title": ["Zorvex kayak paddle"]}))
    assert [shop.similar(query).table["id"][0] for query in ("chesterfields", "zorvex")] == ["couch", "new"]
    shop.synonyms.remove("chesterfield")
    assert shop.similar("chesterfield").table.empty


@pytest.mark.parametrize(
    ("text", "fields"), [("a big old green chaise for three", {}), ("chaise", {"description": "soft"})]
)
def test_synonyms_count_in_a_long_or_described_query(shop, text, fields):
    def score():
        found = shop.similar(text, fields=fields, k=len(SHOP), explain=True).table
        return found.set_index("id")["score"].get("couch", 0)

    before = score()
    shop.synonyms.add("chaise, velvet couch")
    assert score() > before + 0.1
    shop.synonyms.remove("chaise")


def test_removing_or_editing_a_group_leaves_the_larger_ones(shop):
    synonyms = shop.synonyms
    synonyms.change(remove=synonyms.all())
    synonyms.change(add=["mug, cup", "mug, cup, beaker", "pail, bucket"])
    synonyms.remove("Cup, mug")
    with pytest.raises(ProdsimError, match="No group"):
        synonyms.remove("cup, beaker")
    with pytest.raises(ProdsimError, match="“pail” is no group"):
        synonyms.change(["pail, bucket"], ["pail"])
    synonyms.change(["pail, bucket"], ["pail, tub"])
    assert synonyms.all() == [["mug", "cup", "beaker"], ["pail", "tub"]]
    synonyms.change(synonyms.all())


GROCER = {
    "Dranken & koffie > Wijn": ["Zuidhoek Merlot rood", "Zuidhoek Chardonnay wit"],
    "Dranken & koffie > Bier": ["Pils", "Witbier"],
    "Groente": ["Rode kool", "Trostomaten los", "Paprika geel"],
    "Sauzen": ["Tomatenketchup", "Ketchup met tomaten", "Ketchup curry"],
    "Soepen": ["Soep tomaat en prei", "Soep kip"],
    "Zoutjes": ["Chips paprika", "Chips naturel", "Chips paprika ribbel", "Chips zout"],
}


def test_the_shops_language_and_aisles_decide_what_a_query_means():
    products = as_products(
        {"title": title, "category": name} for name, some in GROCER.items() for title in some
    )
    reader = Reader.fit(products, {}, "nl")
    keywords = Keywords.of(products[Keywords.columns([], 1)], reader, reader.read(products))
    search = ShopperSearch(keywords, Facets.of(products, np.arange(len(products))), SearchWeights())
    wanted = {
        "rode wijn": "Zuidhoek Merlot rood",
        "tomaten": "Trostomaten los",
        "tomatensoep": "Soep tomaat en prei",
        "paprika": "Paprika geel",
    }
    assert {query: products["title"][search.search(query, 1).rows[0]] for query in wanted} == wanted


def test_titles_are_found_by_word_beginnings_in_any_order(shop):
    def find(text):
        return shop.current.take(find_rows(shop.current, text, 3))["id"].tolist()

    assert find("CASE iph") == ["case"]
    assert find("bath") == ["tub apart", "tub"]
    assert find("耳机") == ["chinese"]
    assert find("denim") == find(" ") == []


@pytest.fixture(scope="module")
def ratings(catalog):
    """For the commonest title words: a product is the more relevant the shorter its title."""
    words = catalog.products.set_index("id")["title"].str.lower().str.findall(r"[a-z]{4,}")
    rows = words.explode().dropna().rename("query").reset_index().drop_duplicates()
    rows = rows[rows["query"].isin(rows["query"].value_counts().index[:120])]
    return rows.assign(relevance=(5 - words.str.len()[rows["id"]].to_numpy()).clip(0, 3))


def test_the_measures_are_those_of_ir_measures(built_folder, ratings):
    ir_measures = pytest.importorskip("ir_measures")
    workspace = Workspace(built_folder)
    ratings = ratings[ratings.groupby("query")["relevance"].transform("max") > 0].sample(
        frac=0.8, random_state=0
    )
    ratings = ratings[ratings.groupby("query")["relevance"].transform("max") > 0]
    table = workspace.evaluate(judgments=ratings, methods=["hybrid", "bm25"]).table.set_index("method")
    qrels = [ir_measures.Qrel(row.query, row.id, row.relevance) for row in ratings.itertuples()]
    measures = {
        "ndcg_at_10": ir_measures.nDCG @ 10,
        "mrr": ir_measures.RR @ 10,
        "judged_at_10": ir_measures.Judged @ 10,
    }
    for method in table.index:
        run = [
            ir_measures.ScoredDoc(query, row.id, -row.rank)
            for query in ratings["query"].unique()
            for row in workspace.similar(query, methods=method).table.itertuples()
        ]
        expected = ir_measures.calc_aggregate(measures.values(), qrels, run)
        assert {name: table.loc[method, name] for name in measures} == pytest.approx(
            {name: expected[each] for name, each in measures.items()}
        )
    assert (table["low"] < table["ndcg_at_10"]).all() and np.isfinite(table["p_value"].iloc[1])


def test_tuning_learns_a_taste_and_is_scored_on_other_queries(workspace, ratings):
    likes_long_titles = ratings.assign(relevance=3 - ratings["relevance"])
    tuning = workspace.tune(judgments=likes_long_titles)
    assert tuning.after > tuning.before + 0.02
    table = workspace.evaluate(judgments=likes_long_titles, methods="hybrid").table
    assert table.loc[0, ["queries", "ndcg_at_10"]].tolist() == pytest.approx([tuning.unseen, tuning.after])

    tuned = workspace.current.name
    again = workspace.tune(judgments=likes_long_titles)
    assert again.before == pytest.approx(tuning.after) and workspace.current.name == tuned


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"query": "mug", "id": "x", "relevance": "good"}, "must be a number"),
        ({"id": "x", "relevance": 1}, "query"),
    ],
)
def test_bad_ratings_are_named(shop, row, message):
    with pytest.raises(ProdsimError, match=message):
        shop.evaluate(judgments=pd.DataFrame([row]))

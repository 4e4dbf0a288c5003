import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from prodsim_core import Workspace
from prodsim_core.builds.build import Build
from prodsim_core.builds.manifest import DamagedWorkspace
from prodsim_core.catalog.schema import as_products, from_titles
from prodsim_core.comparison.evidence import SETTING_COLUMNS
from prodsim_core.comparison.rounds import conflicting
from prodsim_core.features.facts import compare_facts
from prodsim_core.features.statements import FACTS
from prodsim_core.matching.answers import Answers
from prodsim_core.matching.differences import differing_words
from prodsim_core.matching.doubts import most_instructive
from prodsim_core.matching.frozen import freeze
from prodsim_core.matching.matcher import Matcher
from prodsim_core.matching.refit import Refit
from prodsim_core.matching.sources import Outside

INPUTS = 4 + 3 * len(FACTS) + SETTING_COLUMNS
LOOK_ALIKES = [
    ("s21", "s21+"),
    ("s21", "s21 256"),
    ("c++", "c#"),
    ("+2.5", "-2.5"),
    ("half inch", "1-2 inch"),
    ("rice 1", "rice 5"),
    ("cola", "cola 6"),
    ("phone", "other phone"),
]
TWINS = [("s21", "s21 again"), ("rice 1", "rice 1 again"), ("phone", "phone again")]


def judged(matcher, shop, pairs, **options):
    return matcher.pairs(*(shop.rows_of(side) for side in zip(*pairs, strict=True)), **options)


def answers(shop, *given):
    left, right, same = zip(*given, strict=True)
    return Answers(shop.rows_of(left), shop.rows_of(right), np.array(same))


def groups_by_id(matcher, shop):
    groups = matcher.duplicates().groups
    return dict(zip(shop.column("id").take(groups["row"]), groups["group"], strict=True))


@pytest.mark.parametrize("workspace_name", ["workspace", "plain"])
def test_twins_are_told_from_look_alikes_with_or_without_hybrid(shop_folder, workspace_name):
    build = Workspace(shop_folder / workspace_name).current
    table = judged(Matcher.of(build), build, TWINS + LOOK_ALIKES)
    assert (table["probability"] > 0.5).tolist() == [True] * len(TWINS) + [False] * len(LOOK_ALIKES)
    assert "same" not in table["decision"][len(TWINS) :].tolist()


def test_reasons_can_be_checked_and_variants_are_marked(matcher, shop):
    pairs = [("s21", "s21 256"), ("s21 256", "s21"), ("phone", "phone again"), ("c++", "c#"), ("pen", "pen")]
    table = judged(matcher, shop, pairs)
    assert table["reason"].tolist() == [
        "128 GB against 256 GB",
        "256 GB against 128 GB",
        "same model number KX-TG4323B",
        "C++ against C#",
        "the same listing",
    ]
    assert table["variant"].tolist() == [True, True, False, False, False]
    assert table["probability"][0] == table["probability"][1]


def test_a_barcode_finds_its_product_unless_many_different_ones_share_it(matcher, shop):
    theirs = pd.DataFrame(
        {
            "title": ["Taschentücher", "鉛筆", "Brass lamp"],
            "UPC": ["0036000291452", "4.0064E+12", "5012345678900"],
        }
    )
    best = matcher.match(Outside(as_products(theirs)), k=1)
    assert best["decision"].tolist() == ["same", "different", "different"]
    assert (best["right"][0], best["reason"][0]) == (shop.rows_of(["tissues"])[0], "same barcode")
    assert best["right"][1] == -1


def test_a_barcode_pasted_onto_another_product_makes_no_duplicate(matcher, shop):
    pair = judged(matcher, shop, [("kettle", "sandals")]).iloc[0]
    assert (pair["decision"], pair["reason"]) == (
        "review",
        "same barcode, but the titles have little in common",
    )
    assert {"kettle", "sandals"}.isdisjoint(groups_by_id(matcher, shop))


def test_a_stray_barcode_in_a_file_of_the_same_language_is_for_review(matcher):
    titles = {
        "4006381333931": "Stabilo 88 Fineliner",
        "036000291452": "Softly tissues",
        "4012345000009": "Velvet armchair with footstool",
    }
    theirs = as_products(pd.DataFrame({"title": titles.values(), "EAN": titles.keys()}))
    assert matcher.match(Outside(theirs), k=1)["decision"].tolist() == ["same", "same", "review"]


def test_what_the_catalog_does_not_sell_is_an_answer(matcher, shop):
    theirs = from_titles(["Zingo cherry cola can, 330ml, pack of 6", "Samsung Galaxy S21 512GB Phantom Grey"])
    table = matcher.match(Outside(theirs), k=3)
    assert table["rank"].tolist() == [1, 2, 3] * 2
    best = table[table["rank"] == 1]
    assert best["decision"].tolist() == ["same", "different"]
    assert best["right"].iloc[0] == shop.rows_of(["cola 6"])[0]


def test_rivals_share_the_probability(matcher, shop):
    theirs = Outside(from_titles(["Brassfit Copper Pipe Clamp", "Stabilo Point 88 fineliner"]))
    best = matcher.match(theirs, k=1)
    assert best["decision"][0] != "same"
    assert best["probability"][0] < best["probability"][1]


def test_duplicates_neither_mix_look_alikes_nor_chain(matcher, shop):
    group = groups_by_id(matcher, shop)
    assert all(group[left] == group[right] for left, right in TWINS)
    assert all(group.get(left, left) != group.get(right, right) for left, right in LOOK_ALIKES)
    listings = shop.reading_of()
    for _, rows in matcher.duplicates().groups.groupby("group")["row"]:
        assert len(rows) > 1
        left, right = np.array(list(combinations(rows, 2))).T
        assert not conflicting(compare_facts(listings, left, listings, right)).any()


def test_an_answered_pair_is_listed_and_settles_its_rivals(matcher, shop):
    theirs = Outside(from_titles(["Brassfit Copper Pipe Clamp"]))
    before = matcher.match(theirs, k=2)
    refused = Answers(
        np.array([0, 0]), np.r_[before["right"][0], shop.rows_of(["pen"])], np.array([False, False])
    )
    after = matcher.match(theirs, k=2, answers=refused).set_index("right")["probability"]
    assert after[before["right"][1]] > before["probability"][1]
    assert after[shop.rows_of(["pen"])[0]] < 0.01


def test_many_identical_listings_are_one_group_and_still_a_match(catalog, tmp_path):
    titles = ["Boilwell steel kettle with whistle"] * 40 + catalog.products["title"][:100].tolist()
    copies = Matcher.of(
        Workspace(tmp_path).build(pd.DataFrame({"id": range(140), "title": titles}), methods="hybrid")
    )
    groups = copies.duplicates().groups.set_index("row")["group"]
    assert groups.loc[range(40)].nunique() == 1
    assert (
        copies.match(Outside(from_titles(["steel kettle with whistle, Boilwell"])))["decision"][0] == "same"
    )


def test_unrelated_rows_do_not_move_a_decision(matcher, catalog):
    titles = [title.upper() + " new" for title in catalog.products["title"][:40]]
    junk = [f"qzx{number} wyvv jjuq" for number in range(300)]
    alone, beside = (matcher.match(Outside(from_titles(each)), k=1)[:40] for each in (titles, titles + junk))
    np.testing.assert_allclose(alone["probability"], beside["probability"], atol=0.01)


@pytest.fixture(scope="module")
def grocer(tmp_path_factory):
    """A generated shop, and a supplier who has its own word for each flavour and charges three times as much."""
    rng = np.random.default_rng(0)
    makers = ["".join(rng.choice(list("bdgklmnprst"), 3)) + "ora" for _ in range(60)]
    flavours = {"apple": "jabuka", "cherry": "visnja", "lemon": "citrona", "peach": "breskva"}
    rows = [
        (maker, flavour)
        for number, maker in enumerate(makers)
        for flavour in list(flavours)[number % 4 :][: 1 + 3 * (number > 39)]
    ]
    prices = rng.uniform(1, 9, len(rows)).round(2)
    ours = pd.DataFrame(
        {"id": range(len(rows)), "title": [f"{m} fruit juice {f} 1 l" for m, f in rows], "price": prices}
    )
    theirs = ours.assign(title=[f"{m} fruit juice {flavours[f]} 1 l" for m, f in rows], price=3 * prices)
    build = Workspace(tmp_path_factory.mktemp("grocer")).build(ours, methods="hybrid")
    return replace(Matcher.of(build), remembers=True), as_products(theirs)


def test_a_supplier_s_words_are_learnt_without_labels_and_kept_for_its_next_file(grocer):
    matcher, theirs = grocer

    def right(products, name):
        best = matcher.match(Outside(products, name=name), k=1)
        return best["right"].to_numpy() == products.index

    unpriced, few = theirs.assign(price=np.nan), theirs.assign(price=np.nan)[40:52]
    assert right(few, "list 1").mean() < 0.6
    first = matcher.match(Outside(unpriced.drop(few.index), name="list 1"))
    assert right(unpriced, "").mean() > 0.95
    assert right(few.assign(title=few["title"] + "."), "list 2").mean() > 0.9
    assert first["probability"].max() > 0.8


def test_a_steady_price_gap_counts_for_a_match(grocer):
    matcher, theirs = grocer
    vague = theirs.assign(title=theirs["title"].str.replace(r"juice \w+", "juice", regex=True))
    best = replace(matcher, remembers=False).match(Outside(vague.assign(note="")), k=1)
    assert (best["right"] == best["left"]).mean() > 0.9


def test_no_pairs_and_a_catalog_of_one(matcher, tmp_path):
    assert matcher.pairs([], []).empty
    assert matcher.match(Outside(from_titles([]))).empty
    (tmp_path / "one.csv").write_text("title\nOak stool\n")
    alone = Matcher.of(Workspace(tmp_path / "workspace").build(tmp_path / "one.csv", methods=["hybrid"]))
    assert alone.duplicates().groups.empty
    assert alone.match(Outside(from_titles(["oak stool", "!!!"])))["right"].tolist() == [0, -1]


def test_a_build_keeps_its_weights_and_its_tuning(matcher, shop, tmp_path):
    folder = shutil.copytree(shop.folder, tmp_path / "build")
    freeze(folder, Refit([-20.0] + [0.0] * (INPUTS - 1)))
    assert judged(Matcher.of(Build(folder)), shop, TWINS)["probability"].max() < 0.01
    next((folder / "matching").glob("*.safetensors")).write_bytes(b"cut short")
    with pytest.raises(DamagedWorkspace):
        Matcher.of(Build(folder))


def test_refitting_learns_a_teams_view_and_ignores_random_answers(matcher):
    pairs = matcher.duplicates().doubtful
    rng = np.random.default_rng(0)
    left, right = pairs["left"].to_numpy(), pairs["right"].to_numpy()
    assert len(pairs) >= 20
    tuning = matcher.refit([Answers(left[::2], right[::2], np.ones(len(left[::2]), dtype=bool))])
    before, after = (
        each.pairs(left[1::2], right[1::2])["probability"] for each in (matcher, matcher.with_tuning(tuning))
    )
    assert (after < 0.5).sum() < 2 / 3 * (before < 0.5).sum()
    anyhow = Answers(rng.integers(300, size=200), rng.integers(300, size=200), rng.random(200) < 0.5)
    assert not matcher.refit([anyhow]).weights


def test_the_most_doubtful_pairs_teach_most():
    table = pd.DataFrame(
        {"left": [0, 0, 1, 2], "right": [5, 6, 7, 8], "probability": [0.5, 0.45, 0.3, 0.99], "reason": ""}
    )
    assert most_instructive(table, 3)["right"].tolist() == [5, 7, 6]


@pytest.mark.parametrize(
    ("title", "other", "marked"),
    [
        ("Galaxy S21+ 128 GB, Black", "galaxy s21 256GB black", ["S21+", "128", "GB"]),
        ("Rice 1 kg (KX-TG43)", "RICE kxtg43 1000g", []),
        ("Glasses +2.5", "Glasses -2.5", ["+2.5"]),
    ],
)
def test_differing_words(shop, title, other, marked):
    pieces = differing_words(shop.reader, title, other)
    assert "".join(piece for piece, _ in pieces) == title
    assert [piece for piece, differs in pieces if differs] == marked

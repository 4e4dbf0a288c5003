"""Match from Python and the command: decisions, the summary, answers, and scoring and tuning on pairs."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest

from prodsim_core import ProdsimError, Workspace
from prodsim_core.evaluation.pairs import read_pairs

THEIRS = pd.DataFrame(
    [
        ("t1", "Softly tissues", "036000291452", 2.0),
        ("t2", "Ferndale Aged Basmati Rice 2 kg", "", 16.0),
        ("t3", "Hand-forged garden trowel", "", 9.0),
        ("t4", "Stabilo fineliner", "", 4.0),
    ],
    columns=["id", "title", "UPC", "price"],
)


@pytest.fixture
def ours(shop_folder, tmp_path):
    workspace = Workspace(shutil.copytree(shop_folder / "workspace", tmp_path / "workspace"))
    workspace.update(
        pd.DataFrame({"id": ["tissues", "rice 1", "rice 1 again", "rice 5"], "price": [3, 4, 4, 20]})
    )
    return workspace


def test_each_product_gets_a_decision_and_prices_are_compared_per_unit(ours):
    matches = ours.match(THEIRS[:3].assign(title=THEIRS["title"][:3]))
    best = matches.best.set_index("query_id")
    assert best.loc["t1", ["id", "decision", "reason"]].tolist() == ["tissues", "same", "same barcode"]
    assert best.loc["t3", "decision"] == "different"
    variants = matches.table.query("query_id == 't2' and variant")
    assert set(variants["unit_price_gap_percent"]) == {100}
    assert (matches.summary.same, matches.summary.dearer) == (1, 1)
    assert matches.table.query("decision == 'different'")["price_gap"].isna().all()
    assert np.isnan(matches.summary.our_price_percent) and "median" not in str(matches.summary)


def test_each_of_their_variants_is_priced_against_ours_of_that_size(tmp_path):
    def shopify(*variants):
        columns = ["Handle", "Title", "Option1 Value", "Variant SKU", "Variant Price"]
        return pd.DataFrame(variants, columns=columns).assign(**{"Option1 Name": "Size"})

    oil, workspace = ("oil", "Oliveto cold pressed olive oil"), Workspace(tmp_path)
    others = [(name, f"Ferndale {name}", "1 kg", name, 2) for name in ("rice", "flour", "sugar")]
    workspace.build(
        shopify((*oil, "1 l", "big", 4), (*oil, "250 ml", "small", 1.5), *others), methods="hybrid"
    )
    matches = workspace.match(shopify((*oil, "250 ml", "s", 1.5), (*oil, "1 l", "b", 3.8)))
    assert matches.best[
        ["query_sku", "sku", "options", "decision", "price_gap_percent"]
    ].to_numpy().tolist() == [
        ["s", "small", "250 ml", "same", 0],
        ["b", "big", "1 l", "same", -5],
    ]
    assert matches.pair(key := matches.best.index[1]).right["price"] == 4
    assert matches.answer(key, "different").summary.same == 1


def test_an_answer_holds_for_a_new_file_and_can_be_taken_back(ours):
    matches = ours.match(THEIRS)
    key = matches.best.index[3]
    assert matches.pair(key).right["id"] == "pen"
    answered = matches.answer(key, "same", "buyer")
    assert answered.best.loc[key, ["decision", "reason"]].tolist() == ["same", "answered as same"]
    assert key not in answered.queue

    later = ours.match(THEIRS[::-1].assign(id=range(4), price=5.0), k=1)
    assert later.table.loc[0, ["id", "decision", "probability"]].tolist() == ["pen", "same", 1]
    undone = later.answer(later.best.index[0], "different", "buyer")
    assert undone.table.query("id == 'pen'")["decision"].tolist() == ["different"]
    for _ in range(2):  # The listing was answered under both of its ids.
        undone = undone.answer(later.best.index[0], None)
    assert (undone.table["answer"] == "").all() and undone.review.history.empty


@pytest.fixture(scope="module")
def offers(catalog):
    """Our titles without their last word, under our ids."""
    products = catalog.products[:60]
    return pd.DataFrame({"id": "their " + products["id"], "title": products["title"].str.rsplit(n=1).str[0]})


def test_a_finished_review_stays_finished_and_its_answers_are_all_in_the_table(ours, offers):
    matches, given = ours.match(offers[:30], k=1), []
    while matches.queue:
        given.append(("different", "unsure", "same")[len(given) % 3])
        matches = matches.answer(matches.queue[0], given[-1])
    again = ours.match(offers[:30], k=1)
    assert len(given) >= 3 and not again.queue and again.table.equals(matches.table)
    assert sorted(again.table["answer"][again.table["answer"] != ""]) == sorted(given)
    assert again.summary.review == 0 < again.summary.unsure


def test_a_judge_is_asked_up_to_the_cap_and_its_answers_are_evidence_that_people_do_not_see(ours, offers):
    asked = []

    def judge(question):
        asked.append(ids := {listing["id"].removeprefix("their ") for listing in question.listings})
        return "same" if len(ids) == 1 else "different"

    plain, judged = ours.match(offers), ours.match(offers, judge=judge, ask=60)
    errors = [
        ((one.table["probability"] > 0.5) != ("their " + one.table["id"] == one.table["query_id"])).sum()
        for one in (plain, judged)
    ]
    assert len(asked) == 60 and errors[1] < errors[0] and judged.review.history.empty
    key = judged.best.index[judged.best["reason"].str.contains("says same")][0]
    assert (judged.pair(key).probability, judged.pair(key).reason) == (
        plain.pair(key).probability,
        plain.pair(key).reason,
    )
    assert ours.match(offers, judge=judge, ask=60).table.equals(judged.table) and len(asked) == 60


def test_the_command_prints_the_summary_and_the_decisions(ours, prodsim, tmp_path):
    THEIRS.to_csv(tmp_path / "theirs.csv", index=False)
    done = prodsim("match", tmp_path / "theirs.csv", "-w", ours.folder, "-k", 1, "--format", "csv")
    table = pd.read_csv(io.StringIO(done.out))
    assert "Same product: " in done.err and table["probability"].between(0, 1).all()
    assert set(table["decision"]) <= {"same", "review", "different"}


PAIRS = "left,right,same\nphone,phone again,1\ns21,s21 256,0\ncola,cola 6,no\nrice 1,rice 1 again,yes\n"


def test_pairs_are_scored_without_their_answers(ours, prodsim, tmp_path):
    scores = []
    for text in PAIRS, PAIRS.replace(",1\n", ",0\n").replace("yes", "0"):
        (tmp_path / "pairs.csv").write_text(text)
        options = "--pairs", tmp_path / "pairs.csv", "--scores", tmp_path / "scores.csv", "--format", "csv"
        table = pd.read_csv(io.StringIO(prodsim("evaluate", "-w", ours.folder, *options).out))
        assert table.loc[0, ["method", "f1"]].tolist() == ["hybrid", text == PAIRS]
        scores.append(pd.read_csv(tmp_path / "scores.csv"))
    assert scores[0]["pair"].tolist() == [0, 1, 2, 3] and scores[0].equals(scores[1])


def test_pairs_may_lie_between_two_shops(ours):
    pairs = pd.DataFrame({"left": ["t4", "t3"], "right": ["pen", "hose"], "same": [1, 0]})
    with pytest.raises(ProdsimError, match="another shop's"):
        read_pairs(ours.current, pairs)
    [(_, asked)] = read_pairs(ours.current, pairs, ours.read(THEIRS)).questions()
    assert (asked.left.tolist(), len(asked.outside.products)) == ([3, 2], 4)
    matches = ours.match(THEIRS)
    table = matches.answer(matches.best.index[3], "same").table
    assert ours.evaluate(pairs=table).table["pairs"].tolist() == [1]


@pytest.mark.parametrize(
    ("row", "message"), [("pen,nib,1", "line 6.*'nib'"), ("pen,rice,maybe", "line 6.*1 or 0")]
)
def test_a_bad_pair_is_named(ours, tmp_path, row, message):
    (tmp_path / "pairs.csv").write_text(PAIRS + row)
    with pytest.raises(ProdsimError, match=message):
        ours.evaluate(pairs=tmp_path / "pairs.csv")


def test_tuning_learns_a_shops_own_rule_and_is_not_tested_on_it(tmp_path):
    names = [f"{first}{second}ora" for first in "bcdfghjklm" for second in "aeiouy"]
    rows = [
        (f"{name}-{colour}", f"{name} desk lamp with shade {colour}")
        for name in names
        for colour in ("red", "blue")
    ]
    workspace = Workspace(tmp_path)
    workspace.build(pd.DataFrame(rows, columns=["id", "title"]), methods="hybrid")
    same = [(f"{name}-red", f"{name}-blue", 1) for name in names]
    others = [(f"{name}-red", f"{other}-red", 0) for name, other in zip(names, names[7:], strict=False)]
    pairs = pd.DataFrame(same + others, columns=["left", "right", "same"])
    taught, unseen = pairs[pairs.index % 3 > 0], pairs[pairs.index % 3 == 0]
    assert workspace.evaluate(pairs=unseen).table["f1"][0] < 0.3
    tuning = workspace.tune(pairs=taught)
    assert 1 - tuning.after < (1 - tuning.before) / 3
    after = workspace.evaluate(pairs=pairs).table
    assert after["f1"][0] > 0.9 and after["pairs"][0] == len(unseen)

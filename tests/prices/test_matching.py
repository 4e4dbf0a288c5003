"""Matching a list or a second catalog, and the commands `price` and `match`."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prodsim_core import Workspace
from prodsim_core.runtime.errors import ProdsimError

pytestmark = pytest.mark.usefixtures("jobs_in_this_process")


@pytest.fixture(scope="module")
def shop(built_folder):
    return Workspace(built_folder)


@pytest.fixture(scope="module")
def listing(catalog):
    products = catalog.products
    return products[~products["title"].str.lower().duplicated(keep=False) & (products["price"] > 0)].iloc[0]


@pytest.fixture
def supplier(listing, tmp_path):
    path = tmp_path / "supplier.csv"
    rows = {"SKU": ["007", "008"], "Name": [listing["title"], "ᚠᚢᚦ"], "Price": [1.25 * listing["price"], 3]}
    pd.DataFrame(rows).to_csv(path, index=False, sep=";")
    return path


def test_pasted_lines_are_ids_or_titles_and_none_is_lost(shop, listing):
    matches = shop.match(f"bluetooth speaker\r\n\n ᚠᚢᚦ\n{listing['id']}\t\n", "tfidf", k=2)
    assert matches.table["estimate"].isna().all()
    table = matches.with_estimates().table
    assert table["query_id"].tolist() == ["line 1", "line 1", "line 3", listing["id"], listing["id"]]
    assert (matches.products, matches.unmatched) == (3, 1)
    assert "no match" in table["note"][2]
    assert np.isnan(table["estimate"][2])
    for rows, query in ((slice(2), {"text": "bluetooth speaker"}), (slice(3, 5), {"id": listing["id"]})):
        assert (
            table["id"][rows].tolist() == shop.similar(**query, methods=["tfidf"], k=2).table["id"].tolist()
        )
        assert table["estimate"][rows].iloc[0] == shop.prices.estimate(shop.query(**query)).estimate


def test_an_empty_list_is_refused(shop):
    with pytest.raises(ProdsimError, match="empty"):
        shop.match(" \n")


def test_prices_in_another_currency_give_no_gap(shop, catalog):
    matches = shop.match(replace(catalog, products=catalog.products.iloc[:2], currency="€"))
    assert "price_gap" not in matches.table
    assert "€" in matches.notes[0]


def test_matching_works_without_prices(catalog, tmp_path):
    shop = Workspace(tmp_path)
    shop.build(replace(catalog, products=catalog.products.iloc[:40].assign(price=np.nan)), methods=["tfidf"])
    table = shop.match(replace(catalog, products=catalog.products.iloc[:2]), k=1).table
    assert table["id"].tolist() == catalog.products["id"][:2].tolist()
    assert not {"price", "price_gap", "estimate"} & set(table)


def test_match_writes_a_spreadsheet_with_the_gaps(prodsim, built_folder, supplier, listing, tmp_path):
    done = prodsim("match", supplier, "-w", built_folder, "-k", 1, "--out", tmp_path / "out.xlsx")
    assert done.code == 0
    assert "Without a match: 1 of 2" in done.err
    first = pd.read_excel(tmp_path / "out.xlsx", engine="calamine", dtype={"query_id": str}).iloc[0]
    assert (first["query_id"], first["id"]) == ("007", listing["id"])
    assert (first["price_gap"], first["price_gap_percent"]) == (listing["price"] / 4, 25)


def test_match_reads_plain_lines(prodsim, built_folder, listing, tmp_path):
    (tmp_path / "list.txt").write_text(f"{listing['id']}\nspeaker, blue\n", encoding="utf-8-sig")
    done = prodsim("match", tmp_path / "list.txt", "--lines", "-w", built_folder, "-k", 1, "--format", "csv")
    assert pd.read_csv(io.StringIO(done.out))["query_title"].tolist() == [listing["title"], "speaker, blue"]


def test_price_gives_a_row_for_each_product(prodsim, built_folder, supplier, tmp_path):
    assert prodsim("price", supplier, "-w", built_folder, "--out", tmp_path / "out.csv").code == 0
    table = pd.read_csv(tmp_path / "out.csv", dtype={"id": str})
    assert table.columns[:4].tolist() == ["id", "estimate", "low", "high"]
    assert table["id"].tolist() == ["007", "008"]
    assert table["low"][0] <= table["estimate"][0] <= table["high"][0] and np.isnan(table["estimate"][1])


def test_a_second_file_is_read_with_the_builds_columns(prodsim, catalog, tmp_path):
    file = tmp_path / "odd.csv"
    catalog.products[["title", "price"]][:60].set_axis(["what", "ask"], axis=1).to_csv(file, index=False)
    Workspace(tmp_path / "w").build(file, methods=["tfidf"], columns={"title": "what", "price": "ask"})
    done = prodsim("price", file, "-w", tmp_path / "w", "--format", "csv")
    assert pd.read_csv(io.StringIO(done.out))["listed"].all()


@pytest.mark.parametrize("command", ["price", "match"])
def test_the_input_is_never_overwritten(prodsim, built_folder, supplier, command):
    before = supplier.read_bytes()
    assert prodsim(command, supplier, "-w", built_folder, "--out", supplier).code == 1
    assert supplier.read_bytes() == before

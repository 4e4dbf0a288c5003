"""An update finds products and variants by id, SKU or barcode, and never changes another."""

import numpy as np
import pandas as pd
import pytest

from prodsim_core import ProdsimError, Workspace, read_catalog
from prodsim_core.catalog.variants.storage import each_variant
from prodsim_core.prices.slips import odd_prices
from prodsim_core.runtime.progress import silent
from prodsim_core.runtime.templates import TEMPLATES

pytestmark = pytest.mark.usefixtures("jobs_in_this_process")

WOO = """ID,Type,SKU,"GTIN, UPC, EAN, or ISBN",Name,Stock,Sale price,Regular price,Parent
101,variable,OIL,,Olive oil,,,,
102,variation,201,4006381333931,Olive oil - 1 l,3,,4,OIL
103,variation,202,0012345678905,Olive oil - 250 ml,4,,1.5,OIL
104,simple,105,,Blue mug,7,,9,
105,simple,101,,Red cap,2,,12,
"""
SHOPIFY = """Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Qty,Variant Price,Variant Barcode
oil,Olive oil,Size,1 l,201,3,4,4006381333931
oil,,,250 ml,202,4,1.5,0012345678905
mug,Blue mug,Title,Default Title,105,7,9,
cap,Red cap,Title,Default Title,101,2,12,
"""
GOOGLE = """id,item_group_id,title,link,availability,sku,gtin,stock,price
102,oil,Olive oil 1 l,a,yes,201,4006381333931,3,4
103,oil,Olive oil 250 ml,a,yes,202,0012345678905,4,1.5
104,,Blue mug,a,yes,105,,7,9
105,,Red cap,a,yes,101,,2,12
"""
NESTED = """[{"id": 1, "name": "Olive oil", "variants": [
  {"title": "1 l", "sku": "201", "barcode": "4006381333931", "stock": 3, "price": 4},
  {"title": "250 ml", "sku": "202", "barcode": "0012345678905", "stock": 4, "price": 1.5}]},
{"id": 2, "name": "Blue mug", "variants": [{"title": "Default Title", "sku": "105", "stock": 7, "price": 9}]},
{"id": 3, "name": "Red cap", "variants": [{"title": "Default Title", "sku": "101", "stock": 2, "price": 12}]}]"""
EXPORTS = {"woo": WOO, "shopify": SHOPIFY, "google": GOOGLE, "nested": NESTED}
AT_FIRST = {"Olive oil 1 l": (4, 3), "Olive oil 250 ml": (1.5, 4), "Blue mug": (9, 7), "Red cap": (12, 2)}


def offers(products, columns):
    spread = each_variant(products, columns).products
    return {
        title: (price, stock) for title, price, stock in spread[["title", "price", columns["stock"]]].values
    }


def planned(workspace, file, **options):
    catalog = workspace.plan_update(file, **options).revision.catalog
    return offers(catalog.products, catalog.columns), catalog.products


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    """Only for plans, which change nothing."""
    folder, built = tmp_path_factory.mktemp("shops"), {}
    for name, text in EXPORTS.items():
        (folder / f"{name}.txt").write_text(text)
        built[name] = Workspace(folder / name)
        built[name].build(folder / f"{name}.txt", methods="tfidf")
    return built


@pytest.mark.parametrize("name", EXPORTS)
def test_every_layout_gives_the_same_variants_and_exports_them(shops, csv_file, prodsim, tmp_path, name):
    catalog = read_catalog(file := csv_file(EXPORTS[name], "a.txt"))
    assert catalog.products[["title", "price"]].values.tolist()[0] == ["Olive oil", 1.5]
    assert catalog.variants.drop(columns=["id", "title"]).values.tolist() == [
        ["1 l", "201", "4006381333931", 4, "3"],
        ["250 ml", "202", "0012345678905", 1.5, "4"],
    ]
    assert offers(catalog.products, catalog.columns) == AT_FIRST
    prodsim("inspect", file, "--out", clean := tmp_path / "clean.csv", "--variants", tmp_path / "v.csv")
    pd.testing.assert_frame_equal(read_catalog(clean).variants, catalog.variants)
    assert len(pd.read_csv(tmp_path / "v.csv")) == 2
    for again in file, clean, catalog.products:
        assert shops[name].plan_update(again, keep_missing=False).changes.unchanged == 3


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize(
    ("text", "changed", "lowest"),
    [
        ("SKU,Stock,Regular price\n105,0,99\n", {"Blue mug": (99, 0)}, 1.5),
        ("sku,price\n201,5\n999,1\n", {"Olive oil 1 l": (5, 3)}, 1.5),
        ("sku,price\n201,5\n202,6\n", {"Olive oil 1 l": (5, 3), "Olive oil 250 ml": (6, 4)}, 5),
        ("EAN,Name,price,qty\n12345678905,OIL SMALL,2,0\n", {"Olive oil 250 ml": (2, 0)}, 2),
    ],
)
def test_a_sku_or_barcode_changes_only_its_own(shops, csv_file, name, text, changed, lowest):
    found, products = planned(shops[name], csv_file(text))
    assert (found, products["price"][0]) == (AT_FIRST | changed, lowest)
    assert products.columns.tolist() == shops[name].current.table.columns


@pytest.mark.parametrize(
    ("name", "text", "changed"),
    [
        ("woo", "ID,Regular price\n102,5\n", {"Olive oil 1 l": (5, 3)}),
        ("woo", "ID,Regular price\n101,2\n", {"Olive oil 250 ml": (2, 4)}),
        ("woo", "\n".join(WOO.splitlines()[:2]), {}),
        ("shopify", "Handle,Option1 Value,Variant Price\noil,1 l,5\n", {"Olive oil 1 l": (5, 3)}),
        ("shopify", "Handle,Variant SKU,Variant Price\noil,201,5\n", {"Olive oil 1 l": (5, 3)}),
        ("google", "\n".join(GOOGLE.splitlines()[:2]).replace(",3,4", ",3,5"), {"Olive oil 1 l": (5, 3)}),
        ("google", "id,price\n103,2\n", {"Olive oil 250 ml": (2, 4)}),
    ],
)
def test_a_part_of_an_export_leaves_the_other_variants(shops, csv_file, name, text, changed):
    assert planned(shops[name], csv_file(text))[0] == AT_FIRST | changed


def test_variants_that_share_a_sku_stay_apart(shop, csv_file):
    text = SHOPIFY.replace(",202,", ",201,")
    assert shop(text).plan_update(csv_file(text)).changes.unchanged == 3


def test_a_card_shows_the_range_and_the_variants(shops):
    import prodsim_core.ui.html  # noqa: F401  It registers the filters.

    card = TEMPLATES.get_template("product.html").module.facts(
        shops["woo"].current.take([0]).iloc[0].to_dict(), "€"
    )
    assert "€1.50 – €4" in card and "250 ml · €1.50" in card


def test_an_odd_price_names_its_variant(shop):
    kinds = [
        (f"{colour} {thing}", price)
        for thing, price in (("mug", 9), ("lamp", 40), ("desk", 200))
        for colour in "ABCDEFGHIJKLMNOPQRST"
    ]
    rows = [
        f"h{n},{title},{size},s{n}{size},{price + n % 3 + more - 0.01:.2f}"
        for n, (title, price) in enumerate(kinds)
        for size, more in (("S", 0), ("L", 1))
    ]
    rows[1] = "h0,A mug,L,s0L,999"
    build = shop("\n".join(["Handle,Title,Option1 Value,Variant SKU,Variant Price", *rows])).current
    found = odd_prices(build, np.arange(len(build)), silent)[["id", "options", "sku", "price", "suggested"]]
    assert found.values.tolist() == [["h0", "L", "s0L", 999, 9.99]]


def test_a_build_that_lost_its_variants_is_not_repriced_by_barcode(shop, csv_file):
    workspace = shop("id,title,ean,price\n1,Olive oil,4006381333931,1.5\n2,Mug,,9\n")
    workspace.current.manifest.catalog.notes.append("Rows folded: 1. A product has its lowest price.")
    with pytest.raises(ProdsimError, match="full export"):
        workspace.plan_update(csv_file("ean,price\n4006381333931,4\n"))


def test_variants_come_and_go(shops, csv_file):
    file = csv_file(SHOPIFY.replace("250 ml,202,4,1.5,0012345678905", "5 l,203,1,15,"))
    assert planned(shops["shopify"], file)[0] == AT_FIRST | {"Olive oil 5 l": (15, 1)}
    found, products = planned(shops["shopify"], file, keep_missing=False)
    assert "Olive oil 250 ml" not in found
    assert products.loc[0, ["price", "Variant Barcode"]].tolist() == [4, "4006381333931"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sku,price\n201,5\n201,6\n", "'201' is in the file or the catalog more than once"),
        ("sku,price\n7,5\n", "None of the file's ids, such as 'SKU 7'"),
        ("ID,Name,price\n4.00638E+12,Pen,1\n", "rounded the ids"),
        ("ID,Name,price\n104,DVD player,80\n", "another catalog: its id '104' is 'DVD player'"),
    ],
)
def test_what_may_be_another_product_changes_nothing(shops, csv_file, text, cause):
    with pytest.raises(ProdsimError, match=cause):
        shops["woo"].update(csv_file(text))


def test_a_word_in_a_column_of_numbers_is_kept(shop, csv_file):
    workspace = shop("id,title,size,stock\n1,Blue mug,38,5\n2,Red cap,40,6\n")
    workspace.update(csv_file("id,size,stock\n2,M,>10\n"))
    assert workspace.current.products[["size", "stock"]].values.tolist() == [["38", "5"], ["M", ">10"]]
    many = "title,stock\n" + "".join(f"Mug {number},{number}\n" for number in range(99)) + "Cap,>10\n"
    assert read_catalog(csv_file(many)).products["stock"].iloc[-1] == ">10"


FORTY = "id,title,brand,price\n" + "".join(f"h{n},Mug {n},Acme,{n + 1}\n" for n in range(40))


def test_losing_much_needs_a_second_yes(shop, csv_file, prodsim):
    workspace = shop(FORTY)
    assert workspace.plan_update(csv_file(FORTY[: FORTY.index(",Acme,5")])).changes.changed == 0
    for text, cause in (
        (FORTY[: FORTY.index(",Acme,35")], "cut off"),
        (FORTY[: FORTY.index("h5")], "removes 35 of the catalog's 40"),
    ):
        refused = prodsim("update", few := csv_file(text), "-w", workspace.folder, "--remove-missing")
        assert refused.code == 1 and cause in refused.err and "--yes" in refused.err
    with pytest.raises(ProdsimError, match="removes 35"):
        workspace.build(few, methods="tfidf")
    assert len(workspace.builds()) == 1
    prodsim("update", few, "-w", workspace.folder, "--remove-missing", "--yes")
    assert len(workspace.current) == 5


def test_a_rebuild_keeps_the_methods_the_ids_and_the_language(tmp_path, csv_file, monkeypatch):
    monkeypatch.setattr("prodsim_core.builds.order.default_methods", lambda products: ["bm25"])
    workspace, file = Workspace(tmp_path / "shop"), csv_file("code,title\nab1,Blue mug\ncd2,Red mug\n")
    first = workspace.build(file, methods="tfidf", columns={"id": "", "language": "Dutch"})
    second = workspace.build(file)
    assert set(second.methods) == {"tfidf", "bm25"}
    assert second.column("id").equals(first.column("id"))
    assert second.manifest.catalog.columns["language"] == "nl"


def test_vectors_find_their_products_by_any_key(shop):
    workspace = shop(FORTY)
    order, vectors = np.random.default_rng(0).permutation(40), np.eye(40)
    products = workspace.current.products.take(order)
    table = pd.DataFrame({"vector": list(vectors[order])})
    keyed = [
        table.assign(id=order + 7, handle=products["id"].array),
        table.set_axis(products["id"].tolist()),
        table.assign(name=products["title"].array),
    ]
    for given in keyed:
        workspace.add("ours", vectors=given)
        assert np.array_equal(workspace.current.encoding("ours").vectors[:].argmax(axis=1), np.arange(40))

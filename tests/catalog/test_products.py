"""From cells to products: columns, ids, prices, categories and shops' layouts."""

import csv
import io

import numpy as np
import pytest

from prodsim_core.catalog.columns.choice import ColumnChoiceNeeded
from prodsim_core.catalog.health import check_health
from prodsim_core.runtime.errors import ProdsimError


def column_file(header, values):
    text = io.StringIO()
    csv.writer(text).writerows([["title", header], *([f"Item {n}", value] for n, value in enumerate(values))])
    return text.getvalue()


def test_mercari_needs_no_options(read):
    catalog = read(
        "train_id\tname\titem_condition_id\tcategory_name\tbrand_name\tprice\tshipping\titem_description\n"
        "0\tReader\t3\tElectronics/Computers & Tablets/iPad/Tablet/eBook Readers\t\t0.0\t1\tNo description yet\n",
        "train.tsv",
    )
    product = catalog.products.iloc[0]
    assert list(product[["id", "description", "price", "item_condition_id"]]) == ["0", "", 0, 3]
    assert product["category_3"] == "iPad/Tablet/eBook Readers"


def test_words_for_nothing_stay_text(read):
    products = read("title,brand\nNA,None\nnull,N/A\n").products
    assert products[["title", "brand"]].to_numpy().tolist() == [["NA", "None"], ["null", "N/A"]]


def test_ids_stay_text_with_blanks_among_them(read):
    ids = read("id,title\n00123,Mug\n,Cap\n12 34,Hat\n1e5,Bag\n").products["id"]
    assert ids[[0, 2, 3]].tolist() == ["00123", "12 34", "1e5"]
    assert ids[1].startswith("p")


def test_made_ids_ignore_price_and_row_numbers(read):
    before = read("Unnamed: 0,title,price\n0,Mug,5\n1,Cap,6\n").products
    after = read("Unnamed: 0,title,price\n0,Cap,9\n1,Mug,5\n").products
    assert before["id"].tolist() == after["id"].tolist()[::-1]
    assert "Unnamed: 0" not in before


def test_repeated_ids(read):
    catalog = read(
        "X1,id,title,category\n0,a,Desk,Office\n1,a,Desk,Tables\n2,b,Mug,Cups\n3,b,Cap,Hats\n4,b~2,Bag,Bags\n"
    )
    products = catalog.products
    assert products["title"].tolist() == ["Desk", "Mug", "Cap", "Bag"]
    assert products["id"].tolist() == ["a", "b~~2", "b", "b~2"]
    assert any("line 5" in note and "'b'" in note for note in catalog.notes)


def test_two_likely_titles_are_a_choice(read):
    text = "name,title\nMug,Big mug\n"
    with pytest.raises(ColumnChoiceNeeded, match=r"'title' \(such as Big mug\), 'name'") as raised:
        read(text)
    assert (raised.value.role, raised.value.candidates) == ("title", ["title", "name"])
    assert read(text, title="NAME").products.loc[0, ["title", "title (2)"]].tolist() == ["Mug", "Big mug"]
    assert read(text, title="name + title").products["title"][0] == "Mug Big mug"


@pytest.mark.parametrize(
    ("columns", "cause"),
    [({}, "--column title="), ({"title": "x"}, "no column 'x'"), ({"titel": "what"}, "no column role")],
)
def test_column_mistakes(read, columns, cause):
    with pytest.raises(ProdsimError, match=cause):
        read("what,cost\nMug,5\nBrand,6\n", **columns)


def test_the_reported_columns_read_the_file_again(read):
    text = "name,main_category,sub_category,discount_price,actual_price\nTV,tv,Sets,₹900,₹999\nFan,home,Fans,,₹50\n"
    catalog = read(text)
    assert catalog.products["price"].tolist() == [900, 50]
    assert read(text, **catalog.columns).products.equals(catalog.products)


@pytest.mark.parametrize(
    ("written", "prices"),
    [
        (["₹32,999"], [32999]),
        (["265,0"], [265]),
        (["7900.00 SEK"], [7900]),
        (["Rp 1.250.000", "Rp. 15.000"], [1250000, 15000]),
        (["Rp15.000"], [15000]),
        (["$1,399.00", "US $.99", "5 USD"], [1399, 0.99, 5]),
        (["1.250", "12,50"], [1250, 12.5]),
        (["1.250", "12.50"], [1.25, 12.5]),
        (["1 234,50 €", "12,- €"], [1234.5, 12]),
        (["CHF 1'299.90", "１２"], [1299.9, 12]),
        (["₹1,25,000"], [125000]),
        (["$4.99 - $7.99", "$6 to $9", "10-20", "Was $12.00 Now $9.00", "from $3"], [4.99, 6, 10, 9, 3]),
        (["4,99 – 7,99 €", "ab 12,- €", "1 234,50 €"], [4.99, 12, 1234.5]),
        (["KWD 1.250"], [1.25]),
        (["1.5E+03", "0.125"], [1500, 0.125]),
        (["-5", "call us", "2 for $15", "5 PCS", "inf", "", "7"], [*[np.nan] * 6, 7]),
    ],
)
def test_prices(read, written, prices):
    np.testing.assert_array_equal(read(column_file("price", written)).products["price"], prices)


def test_bad_prices_get_a_note(read):
    notes = " ".join(read(column_file("price", ["-5", "call us", "7"])).notes)
    assert "negative in line 2" in notes and "not a number in line 3" in notes


def test_an_ambiguous_point_is_a_choice_unless_the_file_types_its_numbers(read):
    text = column_file("price", ["1.250", "80"])
    with pytest.raises(ColumnChoiceNeeded, match=r"'1\.250' in line 2"):
        read(text)
    assert read(text, decimal=",").products["price"].tolist() == [1250, 80]
    assert read('[{"title": "Screw", "price": 1.125}]', "a.json").products["price"][0] == 1.125


@pytest.mark.parametrize(
    "text", ["title,price\nMug,$5\nCap,6 €\n", "title,price,currency\nMug,5,USD\nCap,6,EUR\n"]
)
def test_mixed_currencies_are_refused(read, text):
    with pytest.raises(ProdsimError, match=r"'price' mixes currencies.*line 2.*line 3"):
        read(text)
    assert read(text, price="").products["price"].isna().all()


@pytest.mark.parametrize(
    "written",
    [
        "Home/Kitchen/Mugs, Cups",
        "Home>Kitchen > Mugs, Cups",
        "Home;Kitchen;Mugs, Cups",
        "Home | Kitchen | Mugs, Cups",
        '["Home", "Kitchen", "Mugs, Cups"]',
        "['Home', 'Kitchen', 'Mugs, Cups']",
        '[{"name": "Home"}, {"name": "Kitchen"}, {"name": "Mugs, Cups"}]',
        '["Home >> Kitchen >> Mugs, Cups"]',
        "Home > Gifts, Home > Kitchen > Mugs, Cups",
        "Home &gt; Kitchen &gt; Mugs, Cups|Sale > Gifts",
    ],
)
def test_a_category_in_one_cell(read, written):
    assert read(column_file("category", [written])).products["category"][0] == "Home > Kitchen > Mugs, Cups"


@pytest.mark.parametrize(
    "text",
    [
        "title,category_2,category_1,category_3\nMug,Kitchen,Home,Cups/Mugs\n",
        "title,department,category,subcategory\nMug,Home,Kitchen,Cups/Mugs\n",
        "nama,root,node,leaf\nMug,Home,Home > Kitchen,Home > Kitchen > Cups/Mugs\n",
    ],
)
def test_a_category_in_several_columns(read, text):
    assert read(text).products["category"][0] == "Home > Kitchen > Cups/Mugs"


def test_a_slash_among_plain_names_is_no_path(read):
    names = ["Audio/Video", "Toys", "Books", "Garden"]
    assert read(column_file("category", names)).products["category"].tolist() == names


def test_html_becomes_text_and_other_brackets_stay(read):
    written = [
        "<p>Soft &amp; warm</p><ul><li>Wo<b>ol</b></li></ul><style>p{}</style>",
        "&lt;p&gt;Hi&lt;/p&gt;",
        "Size <M> <3 R&D",
    ]
    read_back = read(column_file("description", written)).products["description"].tolist()
    assert read_back == ["Soft & warm\nWool", "Hi", "Size <M> <3 R&D"]


def test_other_columns_keep_their_kind(read):
    products = read(
        "title;price;weight;zip;ean;size\nMug;1,5;1,25;01234;4006381333931;M\nCap;2;n/a;99999;1;40\n"
    ).products
    assert products.loc[0, ["weight", "zip", "ean", "size"]].tolist() == [1.25, "01234", "4006381333931", "M"]
    assert np.isnan(products["weight"][1])


def test_shopify_variants_fold(read):
    catalog = read(
        "Handle,Title,Body (HTML),Vendor,Type,Variant SKU,Variant Price,Image Src\n"
        "tee,Tee,<p>Soft</p>,Acme,Shirts,T-L,22.00,\ntee,,,,,T-S,20.00,\ntee,,,,,,,https://shop.example/t.jpg\n"
        "cap,Cap,,Acme,Hats,C,9.00,\nlost,,,,,L,1.00,\n"
    )
    assert catalog.products[["id", "description", "category", "price", "image"]].to_numpy().tolist() == [
        ["tee", "Soft", "Shirts", 20, "https://shop.example/t.jpg"],
        ["cap", "", "Hats", 9, ""],
    ]
    assert catalog.left_out["line"].tolist() == [6]


def test_woocommerce_variations_fold(read):
    products = read(
        "ID,Type,SKU,Name,Sale price,Regular price,Categories,Images,Parent\n"
        "3,variation,,Tee - Red,,25,,,tee\n"
        '1,variable,tee,Tee,,,"Sale, Clothing > Tees","https://shop.example/a.jpg, https://shop.example/b.jpg",\n'
        "4,variation,,Tee - Blue,21,25,,,id:1\n2,simple,,Cap,,9,Hats,,\n5,variation,,Orphan,,3,,,gone\n"
    ).products
    assert products[["title", "category", "price"]].to_numpy().tolist() == [
        ["Tee", "Clothing > Tees", 21],
        ["Cap", "Hats", 9],
        ["Orphan", "", 3],
    ]
    assert products["image"][0] == "https://shop.example/a.jpg"


def test_health(read):
    products = read("title,brand,price\nMug,A,5\nmug,,6\nCap,A,0\nHat,A,9000\nBag,A,\nPen,A,4\n").products
    found = {problem.name: problem.rows.tolist() for problem in check_health(products)}
    assert found == {
        "No description": [0, 1, 2, 3, 4, 5],
        "No category": [0, 1, 2, 3, 4, 5],
        "No brand": [1],
        "No price": [4],
        "Price is 0": [2],
        "Absurd price": [3],
        "Same title as another": [0, 1],
    }

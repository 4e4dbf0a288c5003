"""An update changes what its file speaks of, and nothing else."""

import pandas as pd
import pytest

from prodsim_core import ProdsimError

SHOP = """id,title,brand,category,price,stock,size
001,Blue mug,Acme,Audio/Video,₹500,3,M
002,Red cap,Hatco,Hats,₹900,4,1.50
003,Oak desk,Woody,Desks,"₹9,000",5,L
004,Steel pen,Inko,Pens,₹90,6,S
"""


def cells(workspace, *columns):
    return {
        key: tuple(row) for key, *row in workspace.current.products[["id", *columns]].itertuples(index=False)
    }


def test_missing_products_are_kept_unless_asked(shop, csv_file, prodsim):
    workspace = shop(SHOP)
    ran = prodsim("update", csv_file("id,title\n005,Silk tie\n002,Red cap XL\n"), "-w", workspace.folder)
    assert ran.err.index("adds 1, changes 1 and removes 0") < ran.err.index("storing vectors")
    assert list(cells(workspace)) == ["001", "002", "003", "004", "005"]
    full = csv_file("id\n003\n001\n")
    assert "removes 3" in prodsim("update", full, "-w", workspace.folder, "--remove-missing", "--dry-run").err
    assert len(workspace.current) == 5
    prodsim("update", full, "-w", workspace.folder, "--remove-missing")
    assert cells(workspace, "title") == {"003": ("Oak desk",), "001": ("Blue mug",)}


@pytest.mark.parametrize(
    ("text", "changed"),
    [
        ("id,price\n002,950\n", {"price": 950}),
        ("ID;Title;Price\n002;Red hat;950\n", {"title": "Red hat", "price": 950}),
        ("id,title,brand,price\n002,,,950\n", {"price": 950}),
        ("id,title,brand\n002,Red cap,\n", {"brand": ""}),
        ("id,Stock,size\n002,0,2.50\n", {"stock": 0, "size": "2.50"}),
        ("id,category\n002,Audio/Video\n", {"category": "Audio/Video", "category_1": "Audio/Video"}),
        ("id,price\n2,950\n999,1\n", {"price": 950}),
        ('[{"id": "002", "title": "Red cap"}, {"id": "001", "price": 500, "brand": "Acme"}]', {}),
    ],
)
def test_only_what_the_file_says_changes(shop, csv_file, text, changed):
    workspace = shop(SHOP)
    expected = workspace.current.products.copy()
    for column, value in changed.items():
        expected.loc[1, column] = value
    changes = workspace.update(csv_file(text, "later.txt"))
    pd.testing.assert_frame_equal(workspace.current.products, expected)
    assert (changes.added, changes.changed, changes.removed) == (0, bool(changed), 0)
    assert workspace.current.manifest.catalog.currency == "₹"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,price\n001,$6\n", "prices are in \\$, and the catalog's in ₹"),
        ("id,price,currency\n001,6,USD\n", "prices are in USD"),
        ("title,price\nBlue mug,600\n", "ids come from 'id'"),
        ("id,price\n777,5\n", "None of the file's ids"),
        ("id,price\n001,5\n001,6\n", "'001' is in the file more than once"),
        ("id,title\na,Blue mug\nb,Red cap\nc,Oak desk\nd,Steel pen\n", "would double the catalog"),
    ],
)
def test_a_file_that_would_do_harm_changes_nothing(shop, csv_file, text, cause):
    workspace = shop(SHOP)
    with pytest.raises(ProdsimError, match=cause):
        workspace.update(csv_file(text))
    assert len(workspace.builds()) == 1


def test_a_broken_row_does_not_remove_its_product(shop, csv_file):
    workspace = shop(SHOP)
    workspace.update(
        csv_file("id,title\n001,Blue mug\n002,Red, wool cap\n003,Oak desk\n"), keep_missing=False
    )
    assert sorted(cells(workspace)) == ["001", "002", "003"]


def test_a_new_column_is_added(shop):
    workspace = shop(SHOP)
    workspace.update(pd.DataFrame({"id": ["001"], "colour": ["blue"]}))
    assert workspace.current.products["colour"].tolist() == ["blue", "", "", ""]


CHOSEN = "sku;maker;label;offer;regular;msrp\na;Acme;mug;1.250;2.000;9\nb;Hatco;cap;;3.000;9\n"
CHOICES = {"title": "maker + label", "price": "offer | regular", "decimal": ","}


def test_choices_outlast_the_build_and_each_update(shop, csv_file):
    workspace = shop(CHOSEN, **CHOICES)
    assert workspace.update(csv_file(CHOSEN)).unchanged == 2
    workspace.update(csv_file("sku;offer\na;1.100\nb;\n"))
    workspace.update(csv_file("sku;msrp\na;7\n"))
    workspace.update(csv_file("sku;maker;label;offer;regular\nc;Inko;pen;;4.000\n"))
    assert cells(workspace, "title", "price") == {
        "a": ("Acme mug", 1100),
        "b": ("Hatco cap", 3000),
        "c": ("Inko pen", 4000),
    }
    found = workspace.match(csv_file(CHOSEN), k=1).table
    assert found[["query_title", "query_price"]].to_numpy().tolist() == [
        ["Acme mug", 1250],
        ["Hatco cap", 3000],
    ]
    with pytest.raises(ProdsimError, match="made of 'maker \\+ label'"):
        workspace.update(csv_file("sku;label\na;cup\n"))


def test_a_price_column_that_was_refused_stays_refused(shop, csv_file):
    text = "id,title,price\n1,Mug,$5\n2,Cap,6 €\n"
    workspace = shop(text, price="")
    assert workspace.update(csv_file(text)).unchanged == 2
    assert "query_price" not in workspace.match(csv_file(text)).table


def test_the_clean_table_is_not_joined_twice(shop):
    workspace = shop("id,brand,title\n1,Acme,mug\n2,Hatco,cap\n", title="brand + title", brand="brand")
    assert workspace.update(workspace.current.products).unchanged == 2


def test_a_few_columns_of_a_shop_export_fold_as_the_whole_did(shop, csv_file):
    workspace = shop("Handle,Title,Vendor,Variant Price\ntee,Tee,Acme,22\ntee,,,20\ncap,Cap,Acme,9\n")
    workspace.update(csv_file("Handle,Variant Price\ntee,19\ntee,18\n"))
    assert cells(workspace, "price") == {"tee": (18,), "cap": (9,)}


@pytest.mark.parametrize("again", ["update", "rebuild"])
def test_a_repeated_id_stays_with_its_product(shop, csv_file, again):
    def bring(rows):
        text = "id,title\n8,Oak desk\n" + rows
        workspace.update(csv_file(text), keep_missing=False) if again == "update" else shop(text)
        return {title: key for key, (title,) in cells(workspace, "title").items() if key != "8"}

    workspace = shop("id,title\n8,Oak desk\n7,Wool mittens\n")
    assert bring("7,Amber lamp\n7,Wool mittens\n") == {"Wool mittens": "7", "Amber lamp": "7~2"}
    assert bring("7,Amber lamp large\n") == {"Amber lamp large": "7~2"}
    assert bring("7,Acorn bowl\n7,Wool mittens\n") == {"Wool mittens": "7", "Acorn bowl": "7~3"}
    assert bring("7,Amber lamp large\n7,Acorn bowl\n") == {"Amber lamp large": "7~2", "Acorn bowl": "7~3"}


def test_products_without_ids_are_known_by_their_text(shop, csv_file):
    workspace = shop("title,brand,category,price\nBlue mug,Acme,Cups,5\nBundle,,Toys,6\nBundle,,Books,7\n")
    ids = list(cells(workspace))
    workspace.update(csv_file("title,price\nBlue mug,8\n"))
    workspace.update(csv_file("title,brand,category,price\nBlue mug,Acme,Mugs,8\nBundle,,Books,9\n"))
    assert cells(workspace, "category", "price") == dict(
        zip(ids, [("Mugs", 8), ("Toys", 6), ("Books", 9)], strict=True)
    )
    with pytest.raises(ProdsimError, match="Several products are called 'Bundle'"):
        workspace.update(csv_file("title,price\nBundle,1\n"))


@pytest.mark.parametrize(
    ("ours", "theirs", "gap", "note"),
    [
        ("$10", "11 USD", 10, None),
        ("10", "$11", 10, None),
        ("10", "10000 JPY", None, "seem to be in another"),
        ("10 CAD", "11 USD", None, "prices are in USD"),
        ("10", None, None, "No price column was found"),
    ],
)
def test_price_gaps_need_one_currency(shop, ours, theirs, gap, note):
    workspace = shop(f"id,title,price\n1,Blue mug,{ours}\n2,Red cap,{ours}\n")
    found = workspace.match(
        pd.DataFrame({"title": ["Blue mug"], "price" if theirs else "fee": [theirs or 3]}), k=1
    )
    assert found.table.get("price_gap_percent", [None])[0] == gap
    assert note is None or note in " ".join(found.notes)

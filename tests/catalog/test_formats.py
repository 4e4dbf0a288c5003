"""However a file is saved, it gives the products of the clean file."""

import gzip
import io
import json
import zipfile

import pandas as pd
import pytest
import xlsxwriter
from pandas.testing import assert_frame_equal

from prodsim_core.catalog.formats.any_file import read_table
from prodsim_core.catalog.reader import read_catalog
from prodsim_core.runtime.errors import ProdsimError

CLEAN = 'id,title,brand,price\n007,"Café mug, large",Müller,12.50\n008,Größe XL Jacke,NA,1200.00\n'
RECORDS = [
    {"id": "007", "title": "Café mug, large", "brand": "Müller", "price": 12.5},
    {"id": "008", "title": "Größe XL Jacke", "brand": "NA", "price": 1200},
]
ITEMS = "".join(
    "<item>" + "".join(f"<g:{key}>{value}</g:{key}>" for key, value in record.items()) + "</item>"
    for record in RECORDS
)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook():
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        book.add_worksheet("Notes").write("A1", "Exported on Monday")
        sheet = book.add_worksheet("Products")
        sheet.write("B2", "Our catalog")
        for row, cells in enumerate([list(RECORDS[0]), *(record.values() for record in RECORDS)], start=3):
            sheet.write_row(row, 1, cells)
    return buffer.getvalue()


SAVED = {
    "title above.csv": "Our catalog\nName:,Spring export\n\n" + CLEAN,
    "excel hint.csv": "sep=,\n" + CLEAN,
    "empty rows.csv": CLEAN.replace("\n008", "\n\n,,,\n  \n008") + ",,,\n",
    "header case.CSV": CLEAN.replace("id,title,brand,price", " ID , Product Name,MARKE,Preis (EUR)"),
    "trailing separator.csv": CLEAN.replace("\n", ",\n"),
    "old mac.csv": CLEAN.replace("\n", "\r"),
    "header again.csv": CLEAN.replace("\n008", "\nid,title,brand,price\n008"),
    "totals.csv": CLEAN + ",Total,,1212.50\n",
    "decomposed.csv": CLEAN.replace("é", "e\u0301").replace("XL ", "XL\xa0"),
    "windows.csv": CLEAN.encode("cp1252"),
    "unicode text.txt": CLEAN.encode("utf-16"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "packed.zip": zipped({"export/products.csv": CLEAN, "__MACOSX/._products.csv": "x", "README.txt": "x"}),
    "workbook.zip": zipped({"products.xlsx": workbook()}),
    "workbook.xlsx": workbook(),
    "array.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps(
        {"categories": [{"name": "Mugs"}] * 3, "data": {"products": RECORDS}}, indent=1
    ),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "nested.jsonl": "\n".join(
        json.dumps(record | {"brand": {"name": record["brand"]}}) for record in RECORDS
    ),
    "table.parquet": pd.DataFrame(RECORDS).to_parquet(),
    "rss.xml": f'<rss xmlns:g="urn:g"><channel><title>Shop</title>{ITEMS}</channel></rss>',
    "other names.xml": f"<shop><name>Shop</name><all>{ITEMS.replace('item>', 'ware>').replace('g:', '')}</all></shop>",
    "atom.xml": f'<feed xmlns:g="urn:g">{ITEMS.replace("item>", "entry>")}</feed>',
}


@pytest.mark.parametrize("name", SAVED)
def test_it_equals_the_clean_file(read, name):
    assert_frame_equal(read(SAVED[name], name).products, read(CLEAN).products)


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("cp1252", "Men’s shoes – red"),
        ("cp1252", "Mug £5 or 6 €"),
        ("cp1252", "Piñata"),
        ("utf-8", "Piñata"),
        ("cp1250", "Żółta łódź, urządzenie"),
        ("cp1251", "Красные кроссовки"),
        ("shift_jis", "赤いランニングシューズ"),
        ("gbk", "红色跑步鞋 男士"),
    ],
)
def test_an_encoding_is_detected_or_given(read, encoding, title):
    def last_title(rows_above, **choices):
        text = "title;price\n" + "Party hats;5\nBalloons;3\n" * rows_above + f"{title};7\n"
        return read(text.encode(encoding), **choices).products["title"].iloc[-1]

    assert last_title(1) == last_title(8000, encoding=encoding) == title
    if encoding in ("cp1252", "utf-8"):
        assert last_title(40_000) == title


@pytest.mark.parametrize(("encoding", "cause"), [("klingon", "no encoding"), ("utf-8", "is not utf-8")])
def test_a_wrong_encoding_is_named(read, encoding, cause):
    with pytest.raises(ProdsimError, match=cause):
        read(CLEAN.encode("cp1252"), encoding=encoding)


@pytest.mark.parametrize("later", ["Plain", '12" pizza stone', 'Pizza stone 12"', '"Another'])
def test_a_lone_quote_in_a_tsv_loses_no_row(read, later):
    titles = ['"Vintage lamp', "Mug", later, "Cap"]
    text = "id\ttitle\tprice\n" + "".join(f"{n}\t{title}\t5\n" for n, title in enumerate(titles))
    assert read(text, "a.tsv").products["title"].tolist() == titles


def test_a_properly_quoted_tsv_loads(read):
    products = read('title\tdescription\n"The ""best"" mug"\t"Two\nlines"\nCap\t\n', "a.tsv").products
    assert products[["title", "description"]].to_numpy().tolist() == [
        ['The "best" mug', "Two\nlines"],
        ["Cap", ""],
    ]


@pytest.mark.parametrize("later", ["Hat,8", 'Hat 12",8', '"Hat,8'])
def test_a_badly_quoted_row_is_left_out_alone(read, later):
    catalog = read(f'id,title,price\n1,Mug,5\n2,"Lamp,6\n3,Cap,7\n4,Pen,1\n5,{later}\n6,Bag,9\n')
    assert set(catalog.products["id"]) - {"5"} == {"1", "3", "4", "6"}
    assert catalog.left_out["line"][0] == 3 and "quote" in catalog.left_out["reason"][0]


def test_a_quote_may_be_escaped_with_a_backslash(read):
    products = read('title,price\n"Tube 1/2\\" steel, long",6\n"Screen 27\\"",9\n"C:\\",1\n').products
    assert products["title"].tolist() == ['Tube 1/2" steel, long', 'Screen 27"', "C:\\"]


def test_exactly_the_most_columns_are_read(read):
    headers = ["title", *(f"c{number}x" for number in range(1_999))]
    assert len(read(",".join(headers) + "\nMug" + ",a" * 1_999 + "\n").products) == 1


def test_left_out_rows_have_their_line_and_reason(read):
    catalog = read('title,price\n"Two\nlines",5\nMug, large,6\n,7\nCap,8\nHat\n')
    assert catalog.products["title"].tolist() == ["Two lines", "Cap", "Hat"]
    assert (catalog.rows_read, catalog.left_out["line"].tolist()) == (5, [4, 5])
    assert catalog.left_out["unparsed"][0] == "Mug, large,6"
    notes = " ".join(catalog.notes)
    assert "line 4: it has more than" in notes and "line 5: it has no title" in notes and "line 7" in notes


def test_a_broken_json_line_is_left_out(read):
    catalog = read('{"title": "Mug \\ud83d"}\n{"title": \n{"title": "Cap"}\n', "a.jsonl")
    assert (catalog.products["title"].tolist(), catalog.left_out["line"].tolist()) == (["Mug", "Cap"], [2])


def test_one_column_keeps_its_commas(read):
    assert read("title\nMug, large\nCap; red\n").products["title"].tolist() == ["Mug, large", "Cap; red"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "title,price\n", "no products"),
        ("a.csv", "title,price\nMug,1,50\nCap,2,50\n", "line 2 has more than"),
        ("a.csv", bytes(range(256)) * 9, "not a table"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-12], "cannot be unpacked"),
        ("a.zip", zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "'a.csv', 'b.csv'.*table=b.csv"),
        ("a.json", '[{"title": "Mug"},]', "line 1 column"),
        ("a.xml", "<rss><item>", "not valid XML"),
        ("a.xlsx", workbook()[:900], "cannot be unpacked"),
        ("a.parquet", b"PAR1 and no more", "not valid Parquet"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_gets_its_cause(read, name, content, cause):
    with pytest.raises(ProdsimError, match=cause):
        read(content, name)


def test_a_missing_file_and_a_folder(tmp_path):
    for path, cause in ((tmp_path / "none.csv", "no file"), (tmp_path, "no Parquet files")):
        with pytest.raises(ProdsimError, match=cause):
            read_catalog(path)


def test_a_folder_of_parquet_files_is_one_catalog(read, tmp_path):
    (folder := tmp_path / "parts").mkdir()
    for place in (1, 0):
        pd.DataFrame([RECORDS[place]]).to_parquet(folder / f"part-{place}.parquet")
    assert_frame_equal(read_catalog(folder).products, read(CLEAN).products)


def test_read_table_finds_the_named_headers(saved):
    path = saved("Triplets\n\n Anchor ;POSITIVE;note\n007;'=b;\n\n1;NA;x\n")
    table = read_table(path, ["anchor", "positive"])
    assert table.to_dict("index") == {
        4: {"anchor": "007", "positive": "=b", "note": ""},
        6: {"anchor": "1", "positive": "NA", "note": "x"},
    }
    with pytest.raises(ProdsimError, match="no column named 'negative'"):
        read_table(path, ["anchor", "negative"])
    with pytest.raises(ProdsimError, match="line 3"):
        read_table(saved("a,b\n1,2\n1,2,3\n"), ["a", "b"])

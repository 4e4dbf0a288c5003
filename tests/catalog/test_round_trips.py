import csv
import io
import zipfile

import pandas as pd
import pytest
from hypothesis import given, strategies as st
from pandas.testing import assert_frame_equal

from prodsim_core.catalog.exports import FORMATS, table_bytes, write_table
from prodsim_core.catalog.formats.any_file import read_table
from prodsim_core.catalog.reader import read_catalog
from prodsim_core.demo.generate import generate_catalog
from prodsim_core.runtime.errors import ProdsimError

TITLES = (
    st.text("ab ,;|\"'=+-@/é靴😀", min_size=1, max_size=12)
    .map(lambda text: " ".join(text.split()))
    .filter(bool)
)
NUMBER_FORMATS = [("", "."), (",", "."), ("", ","), (".", ","), ("\u202f", ","), ("'", ".")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round-trips")


@given(
    rows=st.lists(st.tuples(TITLES.map("x".__add__), st.integers(0, 10**9)), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    marks=st.sampled_from(NUMBER_FORMATS),
    currency=st.sampled_from(["{}", "${}", "{} €", "EUR {}", "{} zł"]),
)
def test_separators_encodings_and_number_formats(
    folder, rows, separator, encoding, line_end, quoting, marks, currency
):
    def written(cents):
        return currency.format(f"{cents / 100:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]}))

    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([("id", "title", "price"), *((f"0{n}", t, written(c)) for n, (t, c) in enumerate(rows))])
    (folder / "a.csv").write_bytes(text.getvalue().encode(encoding))
    products = read_catalog(folder / "a.csv").products
    expected = [[f"0{n}", title, cents / 100] for n, (title, cents) in enumerate(rows)]
    assert products[["id", "title", "price"]].to_numpy().tolist() == expected


@given(
    st.lists(
        st.tuples(st.sampled_from(["", "a", "a~2"]), st.sampled_from("xy"), st.integers(1, 2)), min_size=1
    ),
    st.randoms(),
)
def test_ids_are_unique_whatever_the_order(folder, rows, random):
    def products(rows):
        (folder / "ids.csv").write_text("id,title,price\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows))
        return read_catalog(folder / "ids.csv").products.sort_values("id", ignore_index=True)

    assert products(rows)["id"].is_unique
    assert_frame_equal(products(rows), products(random.sample(rows, len(rows))))


@given(st.lists(TITLES, min_size=1, max_size=5), st.sampled_from(FORMATS))
def test_exported_text_reads_back(folder, titles, format):
    write_table(pd.DataFrame({"id": "007", "=title": titles}), folder / f"a.{format}")
    assert read_table(folder / f"a.{format}", ["id"]).to_dict("list") == {
        "id": ["007"] * len(titles),
        "=title": titles,
    }


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("listings", [1, 2, 20])
def test_the_clean_table_reads_back(tmp_path, format, listings):
    products = generate_catalog(listings).products.assign(price=1.125, weight=2.375)
    write_table(products, tmp_path / f"clean.{format}")
    assert_frame_equal(read_catalog(tmp_path / f"clean.{format}").products, products)


def test_no_text_becomes_a_formula_and_numbers_stay_numbers():
    table = pd.DataFrame({"@text": ["=1+1", " +1", "-x", "\t=1", "a;=1"], "gap": -1.5})
    assert table_bytes(table, "csv").decode().splitlines() == [
        "'@text,gap", "\"'=1+1\",-1.5", "\"' +1\",-1.5", "\"'-x\",-1.5", "\"'\t=1\",-1.5", '"a;=1",-1.5'
    ]  # fmt: skip
    sheet = zipfile.ZipFile(io.BytesIO(table_bytes(table, "xlsx"))).read("xl/worksheets/sheet1.xml").decode()
    assert "<f>" not in sheet and "<t>=1+1</t>" in sheet and "<v>-1.5</v>" in sheet


def test_a_failed_write_says_why_and_keeps_the_old_file(tmp_path):
    table = pd.DataFrame({"title": ["x" * 40_000]})
    (old := tmp_path / "a.xlsx").write_text("old")
    for path, cause in ((tmp_path / "a.doc", ".csv"), (old / "a.csv", "Cannot write"), (old, "32,767")):
        with pytest.raises(ProdsimError, match=cause):
            write_table(table, path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

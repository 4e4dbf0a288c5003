import gzip
import io
import zipfile

import pandas as pd
import psutil
import pytest
import xlsxwriter

from prodsim_core.catalog import limits
from prodsim_core.catalog.reader import read_catalog
from prodsim_core.runtime.errors import ProdsimError

LONG = "x" * (limits.CELL_CHARACTERS + 1)


def test_unpacked_size(read, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    text = b"title\n" + b"Mug\n" * 10_000
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", text)
    for content in (text, gzip.compress(text), buffer.getvalue()):
        with pytest.raises(limits.TooLarge, match="size of"):
            read(content)


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.csv", f"title\nMug\n{LONG}\n", "line 3.*characters"),
        ("b.csv", "title," * 3000 + "\nMug\n", "columns"),
        ("c.csv", "title,description\nMug," + "<div>" * 30_000, "HTML tags"),
        ("a.jsonl", f'{{"title": "{LONG}"}}', "characters"),
        ("a.xml", f"<rss><item><title>{LONG}</title></item></rss>", "characters"),
        ("a.parquet", pd.DataFrame({"title": [LONG]}).to_parquet(), "characters"),
        ("a.json", "[" * 100_000, "nesting"),
        ("b.json", '[{"title": "Mug", "a": ' + "[" * 40 + "]" * 40 + "}]", "nesting"),
        ("b.xml", "<a>" * 100, "nesting"),
        ("a.gz", gzip.compress(gzip.compress(gzip.compress(b"title\nMug"))), "archives"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_past_a_limit(read, name, content, limit):
    with pytest.raises(limits.TooLarge, match=limit):
        read(content, name)


def test_rows(read, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 10)
    with pytest.raises(limits.TooLarge, match="10 rows"):
        read("title\nMug\n" + "\n" * 20)


def test_a_folder_may_pass_one_files_limit_but_not_the_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 10)
    for part in range(3):
        pd.DataFrame({"title": [f"Mug {part} {row}" for row in range(8)]}).to_parquet(
            tmp_path / f"{part}.parquet"
        )
    assert len(read_catalog(tmp_path).products) == 24
    monkeypatch.setattr(limits, "BUILD_BYTES_A_ROW", psutil.virtual_memory().total // 20)
    with pytest.raises(limits.TooLarge, match="24 rows, is past the limit of 20 rows"):
        read_catalog(tmp_path)


def test_a_stray_cell_in_a_workbooks_far_corner(read):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["title", "Mug"])
        sheet.write("XFD1048576", "x")
    with pytest.raises(limits.TooLarge, match="stray cells"):
        read(buffer.getvalue(), "a.xlsx")


@pytest.mark.parametrize("external", [False, True])
def test_xml_entities_are_not_expanded(read, saved, external):
    entity = f'SYSTEM "{saved("secret", "secret.txt").as_uri()}"' if external else '"Mug"'
    with pytest.raises(ProdsimError, match="entity 'e'"):
        read(f"<!DOCTYPE rss [<!ENTITY e {entity}>]><rss><item><title>&e;</title></item></rss>", "a.xml")

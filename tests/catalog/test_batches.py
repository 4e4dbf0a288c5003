"""A large file is read in batches, whose edges must not show."""

import pandas as pd
import pytest

from prodsim_core.catalog.formats import parquet, records
from prodsim_core.catalog.formats.any_file import load_table
from prodsim_core.runtime.errors import ProdsimError

LINES = [
    "title,price",
    "Mug,1",
    '"Cup, ""big""",2',
    '"Jug',
    "in,two",
    'lines",3',
    "",
    '12" pan,4',
    "Pot,5,6",
    "Lid,7",
]


@pytest.mark.parametrize("lines", [1, 2, 3, 100])
def test_a_record_may_span_batches(saved, monkeypatch, lines):
    monkeypatch.setattr(records, "_BATCH_LINES", lines)
    table = load_table(saved("\r\n".join(LINES), "a.csv"), {"title", "price"})
    titles = {2: "Mug", 3: 'Cup, "big"', 4: "Jug\nin,two\nlines", 8: '12" pan', 10: "Lid"}
    assert table.cells["title"].to_dict() == titles
    assert [row.line for row in table.broken] == [9]


def test_a_file_cut_within_a_letter_is_refused(saved):
    with pytest.raises(ProdsimError, match="UTF-8"):
        load_table(saved(("title\n" + "Crème brûlée\n" * 99 + "Café").encode()[:-1], "a.csv"), {"title"})


@pytest.mark.parametrize("kind", ["str", "category"])
def test_parquet_keeps_every_row(saved, monkeypatch, kind):
    monkeypatch.setattr(parquet, "_JOINED_BYTES", 8_000)
    frame = pd.DataFrame({"title": pd.array(["Mug", "Cup"] * 700, dtype=kind), "price": [1.5, None] * 700})
    cells = load_table(saved(frame.to_parquet(), "a.parquet"), ()).cells
    assert cells.to_numpy().tolist() == [["Mug", "1.5"], ["Cup", ""]] * 700

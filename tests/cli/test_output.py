import pandas as pd
import pytest

from prodsim_core.cli.options import Format
from prodsim_core.cli.output import show_rows

ROWS = pd.DataFrame(
    {
        "title": ["Mug {0} [bold]", "Lamp\x1b[2J", None],
        "price": [1234.5, None, 3.0],
        "brand": ["", "", ""],
        "rank": [1, 20, 300],
    }
)


def printed(rows, capsys):
    show_rows(rows, Format.table)
    return [line.rstrip() for line in capsys.readouterr().out.splitlines()]


@pytest.mark.parametrize("copies", [1, 1_000])
def test_a_table_of_any_length_is_whole_aligned_and_stays_text(copies, capsys):
    header, *lines = printed(pd.concat([ROWS] * copies), capsys)
    assert header == "title              price  rank"
    assert lines == copies * [
        "Mug {0} [bold]  1,234.50     1",
        "Lamp [2J                    20",
        "                    3.00   300",
    ]


def test_one_huge_cell_does_not_widen_every_line_of_a_long_table(capsys):
    rows = pd.DataFrame({"title": ["word\n" * 10_000, *["Mug"] * 1_000], "rank": 1})
    _, huge, *others = printed(rows, capsys)
    assert huge.count("word") == 10_000
    assert len(others) == 1_000 and max(map(len, others)) < 100

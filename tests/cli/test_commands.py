import csv
import io
import json
import socket
import subprocess
import sys

import pandas as pd
import pytest


def test_build_reports_on_standard_error(prodsim, tmp_path):
    (file := tmp_path / "shop.csv").write_text("kode,barang\n007,red lamp\n008,=red lamps\n009,\n")
    built = prodsim("build", file, "-w", tmp_path, "--column", "title=barang", "--column", "id=kode")
    assert (built.code, built.out) == (0, "")
    assert "2 products, 1 left out" in built.err
    assert "Left out concat-layer" in built.err
    rows = list(
        csv.DictReader(io.StringIO(prodsim("similar", "-w", tmp_path, "--id", "007", "--format", "csv").out))
    )
    assert [(row["id"], row["title"]) for row in rows] == [("008", "'=red lamps")]


def test_json_has_the_columns_of_the_csv(prodsim, built_folder):
    arguments = ("similar", "-w", built_folder, "bluetooth speaker", "-m", "tfidf", "-m", "cbow-wc", "-k", 3)
    rows = json.loads(prodsim(*arguments, "--format", "json").out)
    header = prodsim(*arguments, "--format", "csv").out.splitlines()[0].split(",")
    assert list(rows[0]) == header
    assert header[:5] == ["method", "rank", "id", "title", "score"]
    assert [(row["method"], row["rank"]) for row in rows] == [
        (m, r) for m in ("tfidf", "cbow-wc") for r in (1, 2, 3)
    ]
    assert rows[0]["title"] in prodsim(*arguments).out


def test_a_method_that_cannot_answer_gives_its_reason_and_no_rows(prodsim, built_folder):
    methods = ("-m", "word-embedding", "-m", "concat-layer")
    ran = prodsim(
        "similar",
        "-w",
        built_folder,
        "speacker",
        "--field",
        "category=Portable Speakers",
        *methods,
        "--format",
        "json",
    )
    rows = json.loads(ran.out)
    assert ran.code == 0
    assert "word-embedding" in ran.err
    assert {row["method"] for row in rows} == {"concat-layer"}
    assert all("Speakers" in row["category"] for row in rows[:5])


def test_neighbours_covers_the_catalog(prodsim, built_folder, tmp_path):
    assert (
        prodsim("neighbours", "-w", built_folder, "-m", "tfidf", "-k", 2, "--out", tmp_path / "n.csv").code
        == 0
    )
    rows = pd.read_csv(tmp_path / "n.csv")
    assert list(rows.columns) == ["query_id", "rank", "id", "score"]
    assert rows["rank"].tolist() == [1, 2] * 800
    assert not (rows["query_id"] == rows["id"]).any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["similar"], "Give either a title"),
        (["similar", " "], "empty"),
        (["similar", "--id", "nope"], "has the id 'nope'"),
        (["similar", "lamp", "-m", "best"], "Choose from: hybrid"),
        (["similar", "lamp", "-m", "pretrained"], "This build lacks"),
        (["similar", "lamp", "--field", "colour=red"], "no field 'colour'"),
        (["similar", "lamp", "--field", "price=cheap"], "plain number"),
        (["similar", "lamp", "--field", "brand"], "NAME=VALUE"),
        (["similar", "lamp", "-m", "concat-layer", "--weight", "smell=1"], "no block 'smell'"),
        (["neighbours", "--out", "rows.doc"], "which format"),
        (["build", "missing.csv"], "missing.csv"),
        (["index"], "--index URI"),
    ],
)
def test_a_mistake_gives_one_message(prodsim, built_folder, arguments, message):
    ran = prodsim(*arguments, "-w", built_folder)
    assert (ran.code, ran.out) == (1, "")
    assert message in ran.err


def test_a_taken_port_is_named(prodsim, built_folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = prodsim("serve", "-w", built_folder, "--port", taken.getsockname()[1])
    assert ran.code == 1
    assert "Choose another --port" in ran.err


def test_help_imports_nothing_slow():
    script = (
        "import sys, prodsim_core.cli.main; print(sorted({'numpy', 'pandas', 'pydantic'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"

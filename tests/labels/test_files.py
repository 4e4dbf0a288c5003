import csv
import io
import json

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from prodsim_core.catalog.exports import write_table
from prodsim_core.labels.store import LabelStore
from prodsim_core.labels.tasks.content import ROLES
from prodsim_core.runtime.errors import ProdsimError


def test_no_export_adds_anything_to_its_own_store(labelled, tmp_path):
    revision, consensus = labelled.revision(), labelled.export_consensus()
    assert len(consensus) == (labelled.consensus()["verdict"] == "closer").sum() < len(labelled.consensus())
    for rows in (labelled.export_answers(), consensus, consensus[list(ROLES)]):
        write_table(rows, path := tmp_path / "export.csv")
        result = labelled.import_file(path)
        assert (result.added, result.known) == (0, len(rows))
    assert labelled.revision() == revision
    other = LabelStore(tmp_path / "other.sqlite")
    other.import_file(consensus)
    assert other.consensus()["stream"].tolist() == consensus["stream"].tolist()


def test_a_plain_file_as_people_save_it(store, tmp_path):
    (path := tmp_path / "mine.csv").write_text(
        "My triplets\n\nNegative;Anchor;POSITIVE\nlamp;mug;NA\n;;\nlamp;mug;NA\n"
    )
    assert str(store.import_file(path)) == "Added 1 label. Already there: 1."
    assert store.consensus()[[*ROLES, "stream"]].values.tolist() == [["mug", "NA", "lamp", "imported"]]


def test_respelt_accents_and_spaces_are_the_same_triplet(store, triplets):
    spellings = ("café mug", "cafe\u0301\xa0mug")
    assert [store.import_file(triplets.assign(anchor=anchor)).added for anchor in spellings] == [2, 0]


def test_contradicting_rows_become_a_conflict(store, triplets):
    both = pd.concat(
        [triplets, triplets[:1].rename(columns={"positive": "negative", "negative": "positive"})]
    )
    assert [store.import_file(both).added for _ in range(2)] == [3, 0]
    assert store.consensus()["verdict"].tolist() == ["conflict", "closer"]


def test_an_old_export_does_not_undo_a_correction(store, triplets):
    named = triplets.assign(labeler="labeler-1")
    store.import_file(named)
    store.history("labeler-1").correct(1, "equal")
    assert store.import_file(named).differing == 1
    assert store.consensus()["verdict"][0] == "equal"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("hat,,cap,,,,", "line 3, the positive is empty"),
        ("hat,cap,cap,,,,", "line 3, the positive and the negative are the same"),
        ("hat,cap,sock,best,,,", "line 3, the stream 'best' is none of"),
        ("hat,cap,sock,gold,,,", "line 3, the stream 'gold' is a check"),
        ("hat,cap,sock,,maybe,,", "line 3, the verdict 'maybe'"),
        ("hat,cap,sock,,,cheap,", "line 3, the anchor_price 'cheap'"),
        ("mug,lamp,cup,,,,labeler-1", "line 3, labeler-1 answers otherwise than in bad.csv, line 2"),
    ],
)
def test_a_bad_file_changes_nothing_and_names_its_line(store, tmp_path, row, message):
    header = "anchor,positive,negative,stream,verdict,anchor_price,labeler"
    (path := tmp_path / "bad.csv").write_text(f"{header}\nmug,cup,lamp,,,,labeler-1\n{row}\n")
    with pytest.raises(ProdsimError, match=message):
        store.import_file(path)
    assert store.consensus().empty and store.oversight().quality().people.empty


titles = st.text("=+-@'\" ,;\\é日aN0", min_size=1, max_size=6).filter(lambda title: title == title.strip())


@settings(max_examples=6)
@given(
    st.lists(
        st.lists(titles, min_size=3, max_size=3, unique=True),
        min_size=10,
        max_size=10,
        unique_by=lambda row: row[0],
    )
)
def test_any_title_survives_the_round_trip_and_none_is_a_formula(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("trip")
    store = LabelStore(folder / "labels.sqlite")
    store.import_file(pd.DataFrame(rows, columns=ROLES).assign(labeler="=1+1", anchor_id="007"))
    write_table(store.export_answers(), path := folder / "answers.csv")
    cells = [cell for row in csv.reader(io.StringIO(path.read_text(encoding="utf-8"))) for cell in row]
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
    assert store.import_file(path).added == 0


def test_the_command(prodsim, tmp_path, triplets):
    write_table(triplets, path := tmp_path / "triplets.jsonl")
    assert "no workspace" in prodsim("labels", "import", path, "-w", tmp_path / "mistyped").err
    assert "no labels yet" in prodsim("labels", "export", "-w", tmp_path).err
    assert "Added 2 labels" in prodsim("labels", "import", path, "-w", tmp_path).err
    assert "Froze 2" in prodsim("labels", "freeze", "v1", "-w", tmp_path).err
    printed = prodsim(
        "labels", "export", "-w", tmp_path, "--test-set", "v1", "--titles-only", "--format", "json"
    )
    assert json.loads(printed.out) == triplets.to_dict("records")
    assert prodsim("labels", "export", "-w", tmp_path, "--raw", "--out", tmp_path / "raw.csv").code == 0
    assert pd.read_csv(tmp_path / "raw.csv")["labeler"].tolist() == ["imported"] * 2
    assert prodsim("labels", "export", "-w", tmp_path, "--campaign", "Spring").code == 1

import sqlite3
from contextlib import closing

from prodsim_core.labels.store import LabelStore


def test_the_last_decision_counts_and_none_is_lost(store):
    for finding, decision in (("a", "accepted"), ("b", "accepted"), ("a", "open"), ("a", "accepted")):
        store.decisions.record(finding, decision, [{"id": finding}], "shop", "lead")
    assert [row["id"] for row in store.decisions.accepted()] == ["b", "a"]
    store.decisions.record("b", "dismissed", [], "shop", "lead")
    assert store.decisions.latest() == {"a": "accepted", "b": "dismissed"}
    assert len(store.decisions.rows()) == 5


def test_an_older_findings_file_shows_at_once_and_is_taken_in_once(location, tmp_path):
    file, time = tmp_path / "findings.sqlite", "2026-01-01T09:00:00+00:00"
    with closing(sqlite3.connect(file)) as database, database:
        database.execute(
            "CREATE TABLE decisions (number, finding, verdict, corrections, catalog, person, time)"
        )
        database.execute("PRAGMA user_version = 1")
        for row in enumerate(("accepted", "open", "accepted")):
            database.execute("INSERT INTO decisions VALUES (?, 'a', ?, '[{}]', 'shop', '', ?)", (*row, time))
    with closing(LabelStore(location, read_only=True, findings_file=file)) as reader:
        assert reader.decisions.accepted() == [
            {"finding": "a", "catalog": "shop", "person": "", "time": time}
        ]
    with closing(LabelStore(location, findings_file=file)) as store:
        for finding in "bc":
            store.decisions.record(finding, "dismissed", [], "shop", "")
        assert len(store.decisions.rows()) == 5
        file.unlink()
        assert len(store.decisions.rows()) == 5 and store.decisions.latest()["a"] == "accepted"

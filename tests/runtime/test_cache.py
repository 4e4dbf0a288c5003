import pandas as pd
import pytest

from prodsim_core.runtime.cache import Cache, Result

RESULT = Result(pd.DataFrame({"id": ["007", "NA"], "score": [0.5, 0.25]}), {"notes": ["é"]})


def test_a_result_is_found_by_its_inputs_and_version_alone(tmp_path):
    Cache(tmp_path, 1, False).entry("a", b"bytes").save(RESULT)
    found = Cache(tmp_path, 1, False).entry("a", b"bytes").get(lambda: pytest.fail("computed again"))
    assert found.table.equals(RESULT.table) and found.summary == RESULT.summary
    assert Cache(tmp_path, 1, False).entry("a", b"other").load() is None
    assert Cache(tmp_path, 2, False).entry("a", b"bytes").load() is None


def test_damage_anywhere_means_computing_again(tmp_path):
    entry = Cache(tmp_path, 1, False).entry("a")
    entry.save(RESULT)
    whole = entry.stored.read_bytes()
    for place in range(0, len(whole), 7):
        entry.stored.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        assert entry.load() is None
    entry.get(lambda: Result(summary={"new": True}))
    assert entry.load().summary == {"new": True}


def test_read_only_uses_what_is_there_and_writes_elsewhere(tmp_path):
    Cache(tmp_path, 1, False).entry("old").save(RESULT)
    before, cache = list(tmp_path.iterdir()), Cache(tmp_path, 1, True)
    cache.entry("new").save(RESULT)
    assert cache.entry("old").load() and cache.entry("new").load()
    assert list(tmp_path.iterdir()) == before


def test_clearing_out_takes_the_oldest_results_and_nobody_elses_files(tmp_path, monkeypatch):
    monkeypatch.setattr("prodsim_core.runtime.cache._MOST_KEPT", 2)
    (tmp_path / "mine.result").write_text("mine")
    for number in range(4):
        Cache(tmp_path, 1, False).entry(number).save(RESULT)
    assert (tmp_path / "mine.result").exists() and len(list(tmp_path.iterdir())) == 3

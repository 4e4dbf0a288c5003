"""The labelling benchmark's crowd, with fewer answers. PRODSIM_TEST_ANSWERS=10000 runs it whole."""

import os

import pytest

from benchmarks.labelling import LABELERS, simulate


@pytest.mark.slow("the crowd of labelers")
def test_twenty_labelers_with_repeats_and_a_kill(built_folder, location, tmp_path):
    total = int(os.environ.get("PRODSIM_TEST_ANSWERS", "500"))
    crowd = simulate(built_folder, location, total // len(LABELERS), tmp_path / "receipts")
    assert (crowd.stored, crowd.lost, crowd.doubled, crowd.over_cap) == (total, 0, 0, 0)
    assert total / 2 <= crowd.acknowledged_before_kill < crowd.acknowledged
    assert crowd.acknowledged >= total - len(LABELERS) and crowd.repeated > 0

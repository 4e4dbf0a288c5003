"""Workspaces and label stores written by earlier releases open whole."""

import json
import tarfile

import pytest

from prodsim_core import Workspace
from prodsim_core.builds.manifest import FORMAT
from tests.workspace.released.keep import HERE, answers


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_workspace_gives_the_answers_that_it_gave(number, tmp_path):
    with tarfile.open(HERE / f"format-{number}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    expected = json.loads((tmp_path / "answers.json").read_text(encoding="utf-8"))
    found = answers(Workspace(tmp_path))
    assert found["facts"] == expected["facts"]
    assert found["scores"].keys() == expected["scores"].keys()
    for case, scores in expected["scores"].items():
        assert scores and found["scores"][case] == pytest.approx(scores, rel=1e-3, abs=1e-3), case

    workspace = Workspace(tmp_path)
    campaign = next(one for one in workspace.labels.campaigns() if one.name == "Kept")
    desk = workspace.labels.desk(campaign, "labeler-3")
    assert desk.answer(workspace.labels.next_task(desk, workspace.current).id, "left")
    workspace.labels.close()

"""Workspaces and label stores written by earlier releases open whole."""

import json
import tarfile

import pytest

from prodsim_core import Workspace
from prodsim_core.builds.manifest import FORMAT
from prodsim_core.matching.matcher import Matcher
from prodsim_core.matching.sources import Outside
from tests.workspace.released.keep import HERE, answers

REDESIGNED = ("hybrid", "tuned", "price")


def unpacked(number, folder):
    with tarfile.open(HERE / f"format-{number}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("read_only", [False, True])
def test_an_old_build_is_migrated_once_and_left_as_it_was(read_only, tmp_path):
    before, stages = files_of(unpacked(2, tmp_path) / "builds"), []
    workspace = Workspace(tmp_path, read_only=read_only, progress=lambda stage, done: stages.append(stage))
    old = workspace.builds().query("origin == 'tuned added'")["build"].item()
    build = workspace.open_build(old)
    assert (build.manifest.format, build.manifest.migrated_from) == (FORMAT, old)
    assert "Upgrading the build" in stages
    kept = json.loads((tmp_path / "builds" / old / "methods/tuned/model/tuning.json").read_bytes())
    assert build.method("tuned").preferences.weights == kept["taste"]["weights"]
    assert build.method("tuned").tuned_on == set(kept["tuned_on"])
    assert Matcher.of(build).match(Outside(build.products[:1]))["decision"][0] == "same"
    assert workspace.open_build(old).name == build.name
    after = files_of(tmp_path / "builds")
    assert before.items() <= after.items() and (len(after) == len(before)) == read_only


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_workspace_gives_the_answers_that_it_gave(number, tmp_path):
    unpacked(number, tmp_path)
    expected = json.loads((tmp_path / "answers.json").read_text(encoding="utf-8"))
    found = answers(Workspace(tmp_path))
    assert found["facts"] == expected["facts"]
    assert found["scores"].keys() == expected["scores"].keys()
    for case, scores in expected["scores"].items():
        if number == FORMAT or case.split()[-1] not in REDESIGNED:
            assert scores and found["scores"][case] == pytest.approx(scores, rel=1e-3, abs=1e-3), case
        else:
            assert len(found["scores"][case]) == len(scores) and min(found["scores"][case]) > 0, case

    workspace = Workspace(tmp_path)
    campaign = next(one for one in workspace.labels.campaigns() if one.name == "Kept")
    desk = workspace.labels.desk(campaign, "labeler-3")
    assert desk.answer(workspace.labels.next_task(desk, workspace.current).id, "left")
    workspace.labels.close()

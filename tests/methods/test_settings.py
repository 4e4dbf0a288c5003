import sys

import numpy as np
import pytest

from prodsim_core.catalog.schema import from_titles
from prodsim_core.methods.concat_layer import ConcatLayer
from prodsim_core.methods.contract import Training
from prodsim_core.methods.pretrained import Pretrained
from prodsim_core.methods.settings import Settings
from prodsim_core.runtime.errors import MissingExtra, ProdsimError


def from_text(tmp_path, text):
    path = tmp_path / "settings.toml"
    path.write_text(text, encoding="utf-8-sig")
    return Settings.from_toml(path)


def test_a_file_changes_parts_of_a_preset_and_survives_the_manifest(tmp_path):
    settings = from_text(tmp_path, 'preset = "article"\n[network.title_words]\nhidden = 8')
    branch = settings.network_settings().title_words
    assert (branch.encoder, branch.layers, branch.hidden) == ("gru", 2, 8)
    assert Settings.model_validate_json(settings.model_dump_json()).network_settings().title_words == branch


def test_a_network_described_in_a_file_trains(tmp_path, catalog):
    text = """
    [network]
    epochs = 1
    categorical = ["brand"]
    text = []
    head = [{kind = "skip", size = 16}]
    title_words = {encoder = "lstm", hidden = 7, bidirectional = true}
    title_characters = {encoder = "none"}
    shares = {words = 3, brand = 1}
    """
    products = catalog.products.iloc[:100]
    method, report = ConcatLayer.fit(Training(products, np.zeros(100, dtype=bool), from_text(tmp_path, text)))
    assert report.inputs == ["title", "brand"]
    assert {part.block: part.share for part in method.slices} == {"brand": 0.25, "words": 0.75}
    assert len(method.slices[-1].centre) == 14


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sed = 1", "no setting 'sed'"),
        ("[network.title_words]\nhiden = 3", "no setting 'network.title_words.hiden'"),
        ("[network]\nepochs = 0", "'network.epochs': input should be greater than 0"),
        ('preset = "slow"', "'fast' or 'article'"),
        ("seed = ", "not a TOML file.*line 1|not a TOML file.*end of document"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(ProdsimError, match=message):
        from_text(tmp_path, text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ProdsimError, match=r"absent\.toml"):
        Settings.from_toml(tmp_path / "absent.toml")


def fit_pretrained(**settings):
    return Pretrained.fit(Training(from_titles(["kettle"]), np.zeros(1, dtype=bool), Settings(**settings)))


def test_pretrained_without_its_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(MissingExtra, match="pip install"):
        fit_pretrained()


@pytest.mark.slow("pretrained models")
def test_pretrained_does_not_run_a_models_own_code(tmp_path):
    pytest.importorskip("sentence_transformers")
    (tmp_path / "modules.json").write_text('[{"idx": 0, "name": "0", "path": "", "type": "own.Module"}]')
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\nclass Module: ...")
    with pytest.raises(ProdsimError, match="not part of Sentence Transformers"):
        fit_pretrained(pretrained_model=str(tmp_path))
    assert not (tmp_path / "ran").exists()

"""8-bit layers, against the layers that they replace."""

import pytest
import torch
from hypothesis import given, strategies as st
from PIL import Image

pytest.importorskip("transformers", reason="the 'picture' extra is not installed")

from prodsim_core.pictures import model
from prodsim_core.pictures.quantised import QuantisedLinear

pytestmark = pytest.mark.skipif(
    not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="only x86 processors use them"
)


@given(st.integers(0, 999))
def test_a_large_token_costs_the_others_no_precision(seed):
    torch.manual_seed(seed)
    layer, tokens = torch.nn.Linear(64, 24), torch.randn(2, 5, 64)
    tokens[0, 0] *= 1_000
    tokens[1, 1] = 0
    quantised = QuantisedLinear(layer)
    ours, exact = quantised(tokens), layer(tokens)
    assert ((ours - exact).norm(dim=-1) < 0.03 * exact.norm(dim=-1)).all()
    torch.testing.assert_close(quantised(tokens[1:]), ours[1:])


def test_without_16_bit_numbers_the_model_runs_in_8_and_sees_the_same(picture_model, monkeypatch):
    def opened():
        return model.PictureModel(picture_model, model.newest_revision(picture_model), "cpu")

    monkeypatch.setattr(model, "_quickest_precision", lambda device: torch.float32)
    quantised = opened()
    monkeypatch.setattr(model, "quantise", lambda network: None)
    exact, pictures = opened(), [Image.new("RGB", (40, 40), colour) for colour in ("red", "blue")]
    assert 0 < abs(quantised.of_pictures(pictures) - exact.of_pictures(pictures)).max() < 0.02
    assert 0 < abs(quantised.of_texts(["red"]) - exact.of_texts(["red"])).max() < 0.02

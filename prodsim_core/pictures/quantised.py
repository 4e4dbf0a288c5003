"""A transformer's linear layers in 8-bit numbers, for x86 processors. Importing this module loads torch."""

import torch
from torch import Tensor, nn
from transformers.activations import GELUTanh

# AVX2 adds two products in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT, _LARGEST_INPUT = 63, 255
_LEAST_STEP = 1e-12


class QuantisedLinear(nn.Module):
    """Each token is rounded on its own scale. torch's own has one for a batch, which a few large tokens spoil."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weights = layer.weight.detach()
        self.steps = weights.abs().amax(dim=1) / _LARGEST_WEIGHT + _LEAST_STEP
        rounded = (weights / self.steps[:, None]).round().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, None)
        self.zero_points = torch.zeros(len(weights), dtype=torch.int64)
        self.sums = rounded.sum(dim=1) * self.steps
        self.bias = layer.bias.detach()

    def forward(self, tokens: Tensor) -> Tensor:
        lowest = tokens.amin(dim=-1, keepdim=True)
        steps = (tokens.amax(dim=-1, keepdim=True) - lowest) / _LARGEST_INPUT + _LEAST_STEP
        rounded = torch.addcmul(0.5 - lowest / steps, tokens, 1 / steps).to(torch.uint8)
        products: Tensor = torch.ops.onednn.qlinear_pointwise(
            rounded,
            1.0,
            0,
            self.packed,
            self.steps,
            self.zero_points,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        return products.mul_(steps).addcmul_(lowest, self.sums).add_(self.bias)


def quantise(network: nn.Module) -> None:
    for name, layer in list(network.named_modules()):
        if ".encoder.layers." in name and isinstance(layer, nn.Linear):
            network.set_submodule(name, QuantisedLinear(layer))
        elif isinstance(
            layer, GELUTanh
        ):  # The exact curve is quicker, and differs by less than the rounding.
            network.set_submodule(name, nn.GELU())

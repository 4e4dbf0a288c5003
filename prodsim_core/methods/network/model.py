"""The network: one branch an input, their outputs concatenated, then the head."""

import numpy as np
import torch
from torch import Tensor, nn

from prodsim_core.methods.network.inputs import TokenInput
from prodsim_core.methods.network.layout import NetworkInputs, NetworkLayout
from prodsim_core.methods.network.recurrent import Recurrent
from prodsim_core.methods.settings import HeadLayer, NetworkSettings
from prodsim_core.vectors.encoding import Matrix


class Bag(nn.Module):
    """A sparse matrix times the table. A product with no known token gets row 0."""

    def __init__(self, source: TokenInput) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag(
            len(source.entries) + 1, source.branch.embedding, mode="sum", include_last_offset=True
        )

    def forward(self, bags: Matrix) -> Tensor:
        weight = self.table.weight
        tokens, offsets = (
            torch.as_tensor(part).to(weight.device, torch.int64) for part in (bags.indices, bags.indptr)
        )
        sums = self.table(tokens, offsets, torch.as_tensor(bags.data, device=weight.device))
        return sums + (offsets.diff() == 0)[:, None] * weight[0]


def _dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU())


class SkipBlock(nn.Module):
    """Two layers of the input's width, whose outputs are joined."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = _dense(inputs, inputs), _dense(inputs, inputs)
        self.joined = _dense(2 * inputs, outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        first = self.first(inputs)
        return self.joined(torch.cat([first, self.second(first)], dim=1))


def _head(width: int, layers: list[HeadLayer], outputs: int) -> nn.Module:
    head = nn.Sequential()
    for layer in layers:
        head.append((SkipBlock if layer.kind == "skip" else _dense)(width, layer.size))
        head.append(nn.Dropout(layer.dropout))
        width = layer.size
    return head.append(nn.Linear(width, outputs))


class PriceNetwork(nn.Module):
    def __init__(self, layout: NetworkLayout, settings: NetworkSettings, outputs: int = 1) -> None:
        super().__init__()
        self.numbers = nn.BatchNorm1d(len(layout.numbers))
        self.branches = nn.ModuleList((Recurrent if one.recurrent else Bag)(one) for one in layout.tokens)
        self.dropouts = nn.ModuleList(
            nn.Dropout(settings.categorical_dropout if one.unit == "value" else settings.text_dropout)
            for one in layout.tokens
        )
        self.head = _head(layout.width, settings.head, outputs)

    def start_from(self, tables: list[np.ndarray]) -> None:
        for branch, table in zip(self.branches, tables, strict=True):
            branch.get_parameter("table.weight").data.copy_(torch.as_tensor(table))

    def concatenated(self, features: NetworkInputs) -> Tensor:
        numbers = torch.as_tensor(np.nan_to_num(features.numbers), device=self.numbers.weight.device)
        branches = zip(self.branches, self.dropouts, features.tokens, strict=True)
        return torch.cat([self.numbers(numbers), *(drop(branch(x)) for branch, drop, x in branches)], dim=1)

    def forward(self, features: NetworkInputs) -> Tensor:
        return self.head(self.concatenated(features))

    def branch_weights(self) -> list[dict[str, np.ndarray]]:
        return [
            {name: tensor.cpu().numpy() for name, tensor in branch.state_dict().items()}
            for branch in self.branches
        ]

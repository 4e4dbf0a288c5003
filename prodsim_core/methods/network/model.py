"""The network: one branch an input, their outputs concatenated, then the head."""

from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from prodsim_core.methods.network.inputs import TokenInput
from prodsim_core.methods.network.layout import NetworkInputs, NetworkLayout
from prodsim_core.methods.network.recurrent import Recurrent
from prodsim_core.methods.settings import HeadLayer, NetworkSettings
from prodsim_core.vectors.encoding import Matrix


def _product(matrix: Matrix, table: Tensor) -> Tensor:
    rows, offsets, weights = (
        torch.as_tensor(part, device=table.device) for part in (matrix.indices, matrix.indptr, matrix.data)
    )
    return nn.functional.embedding_bag(
        rows.long(), table, offsets.long(), mode="sum", per_sample_weights=weights, include_last_offset=True
    )


class _SparseProduct(torch.autograd.Function):
    """Its gradient is the transposed product, where `EmbeddingBag` would sort the batch's tokens."""

    @staticmethod
    def forward(context: Any, matrix: Matrix, table: Tensor) -> Tensor:
        context.matrix = matrix
        return _product(matrix, table.detach())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, _product(context.matrix.T.tocsr(), gradient.contiguous())


class Bag(nn.Module):
    """A sparse matrix times the table. A product with no known token gets row 0."""

    def __init__(self, source: TokenInput) -> None:
        super().__init__()
        self.table = nn.Embedding(len(source.entries) + 1, source.branch.embedding)

    def forward(self, bags: Matrix) -> Tensor:
        lengths = np.diff(bags.indptr)
        empty = bags.indptr[:-1][lengths == 0]
        offsets = np.append(0, np.cumsum(lengths.clip(min=1)))
        filled = csr_array(
            (np.insert(bags.data, empty, 1), np.insert(bags.indices, empty, 0), offsets), bags.shape
        )
        return _SparseProduct.apply(filled, self.table.weight)


class Dropout(nn.Dropout):
    """Draws 16 random bits for each number, which takes a fifth of the time of torch's own on a processor."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not self.p:
            return input
        bits = torch.empty(input.numel() // 4 + 1, dtype=torch.int64, device=input.device).random_(
            -(2**63), None
        )
        draws = bits.view(torch.int16)[: input.numel()].view(input.shape)
        return input * ((draws >= int(self.p * 2**16) - 2**15) / (1 - self.p))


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
        head.append(Dropout(layer.dropout))
        width = layer.size
    return head.append(nn.Linear(width, outputs))


class PriceNetwork(nn.Module):
    def __init__(self, layout: NetworkLayout, settings: NetworkSettings, outputs: int = 1) -> None:
        super().__init__()
        self.numbers = nn.BatchNorm1d(len(layout.numbers))
        self.branches = nn.ModuleList((Recurrent if one.recurrent else Bag)(one) for one in layout.tokens)
        self.dropouts = nn.ModuleList(
            Dropout(settings.categorical_dropout if one.unit == "value" else settings.text_dropout)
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

"""A recurrent branch whose result padding cannot change."""

from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from prodsim_core.methods.network.inputs import TokenInput
from prodsim_core.vectors.encoding import Matrix

_TOKENS_AT_ONCE = 4_096


def _by_length(lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Groups of rows of like length, longest first, so that little is spent on padding. Empty rows are in none."""
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    while len(order):
        count = max(_TOKENS_AT_ONCE // lengths[order[0]], 32)
        yield order[:count]
        order = order[count:]


class Recurrent(nn.Module):
    """Each direction of each layer runs forwards over right-padded rows, and is read at a row's last real step.

    That equals PyTorch's packed sequences, whose backward pass on a CPU is several times slower.
    """

    def __init__(self, source: TokenInput) -> None:
        super().__init__()
        branch = source.branch
        self.width = branch.width
        self.directions = 1 + branch.bidirectional
        self.table = nn.Embedding(len(source.entries) + 1, branch.embedding)
        cell = nn.GRU if branch.encoder == "gru" else nn.LSTM
        sizes = [branch.embedding] + [branch.width] * (branch.layers - 1)
        self.cells = nn.ModuleList(
            cell(size, branch.hidden) for size in sizes for _ in range(self.directions)
        )

    @classmethod
    def trained(cls, source: TokenInput, weights: Mapping[str, np.ndarray]) -> Self:
        module = cls(source)
        module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return module.eval().requires_grad_(False)

    def forward(self, texts: Matrix) -> Tensor:
        device = self.table.weight.device
        lengths = np.diff(texts.indptr)
        states = torch.zeros(len(lengths), self.width, device=device)
        for rows in _by_length(lengths):
            places = texts.indptr[rows] + np.arange(lengths[rows[0]])[:, None]
            tokens = torch.as_tensor(texts.indices[places.clip(max=texts.nnz - 1)], device=device)
            last_steps = torch.as_tensor(lengths[rows] - 1, device=device, dtype=torch.int64)
            states[torch.as_tensor(rows, device=device)] = self._last_states(self.table(tokens), last_steps)
        return states

    def _last_states(self, sequence: Tensor, last_steps: Tensor) -> Tensor:
        """`sequence` is steps × rows × features."""
        rows = torch.arange(sequence.shape[1], device=sequence.device)
        steps = torch.arange(sequence.shape[0], device=sequence.device)[:, None]
        mirror = (torch.where(steps <= last_steps, last_steps - steps, steps) * len(rows) + rows).flatten()

        def mirrored(tensor: Tensor) -> Tensor:
            return tensor.flatten(0, 1).index_select(0, mirror).view(tensor.shape)

        for first in range(0, len(self.cells), self.directions):
            outputs = [self.cells[first](sequence)[0]]
            if self.directions == 2:
                outputs.append(self.cells[first + 1](mirrored(sequence))[0])
            if first + self.directions < len(self.cells):
                sequence = torch.cat([outputs[0], *map(mirrored, outputs[1:])], dim=2)
        return torch.cat([output[last_steps, rows] for output in outputs], dim=1)

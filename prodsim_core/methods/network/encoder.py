"""The trained branches without the head. Bags run in NumPy; only a recurrent branch imports torch."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save

from prodsim_core.methods.network.inputs import TokenInput
from prodsim_core.methods.network.layout import NetworkInputs, NetworkLayout
from prodsim_core.vectors.encoding import Matrix

Weights = dict[str, np.ndarray]


def _branch(source: TokenInput, weights: Weights) -> Callable[[Matrix], np.ndarray]:
    if not source.recurrent:
        return lambda bags: bags @ weights["table.weight"]
    from prodsim_core.methods.network.recurrent import Recurrent

    module = Recurrent.trained(source, weights)
    return lambda texts: module(texts).numpy()


def supplied(tokens: Matrix) -> np.ndarray:
    """Which products have a token that the network knows."""
    return np.diff(np.concatenate(([0], np.cumsum(tokens.data > 0)))[tokens.indptr]) > 0


class NetworkEncoder:
    def __init__(self, layout: NetworkLayout, weights: list[Weights]) -> None:
        self.layout = layout
        self.weights = weights
        """Each token input's branch."""

    @cached_property
    def _branches(self) -> list[Callable[[Matrix], np.ndarray]]:
        return list(map(_branch, self.layout.tokens, self.weights))

    def outputs(self, features: NetworkInputs) -> list[np.ndarray]:
        """Each token input's part of the concatenated layer."""
        return [branch(tokens) for branch, tokens in zip(self._branches, features.tokens, strict=True)]

    def save(self, folder: Path) -> None:
        (folder / "layout.json").write_text(self.layout.model_dump_json(), encoding="utf-8")
        for place, weights in enumerate(self.weights):
            # `save_file` would make it readable by its owner alone, and workspaces are shared.
            (folder / f"branch-{place}.safetensors").write_bytes(save(weights))

    @classmethod
    def load(cls, folder: Path) -> Self:
        layout = NetworkLayout.model_validate_json((folder / "layout.json").read_bytes())
        return cls(layout, [load_file(folder / f"branch-{n}.safetensors") for n in range(len(layout.tokens))])

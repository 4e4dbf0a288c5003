"""The learnt weights: a network that judges a pair alone, and rounds of one that judges it among its rivals."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save
from scipy.sparse import csr_array

from prodsim_core.matching.context import Context
from prodsim_core.matching.evidence import COLUMNS, Evidence
from prodsim_core.runtime.resources import ASSETS

SHIPPED = ASSETS / "matching" / "weights-1.safetensors"
"""The number in its name rises whenever the evidence changes, because older weights do not fit new evidence."""
ROUNDS = 3
_IN_ROUNDS = [COLUMNS.index(name) for name in ("conflict", "same title", "across")]


def round_columns(table: np.ndarray, alone: np.ndarray) -> np.ndarray:
    """What the rounds are told of a pair's own evidence."""
    return np.column_stack([table[:, _IN_ROUNDS], alone.clip(-9, 9) / 4])


@dataclass(frozen=True)
class Networks:
    weights: dict[str, np.ndarray]
    """By "network.layer". The first axis counts the members whose results are averaged."""

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Networks":
        return cls(load(path.read_bytes()))

    def save(self, path: Path) -> None:
        path.write_bytes(save(self.weights))

    def alone(self, evidence: Evidence) -> np.ndarray:
        """Log odds. Each word is judged, the judgements are summed for each title, and those sums are judged."""
        lengths = evidence.words.lengths
        offsets = np.r_[0, np.cumsum(lengths)]
        summing = csr_array(
            (np.ones(offsets[-1], dtype=np.float32), np.arange(offsets[-1]), offsets),
            shape=(len(lengths), offsets[-1]),
        )
        table = evidence.words.table / np.float32(255)
        results = []
        for member in range(len(self.weights["alone.out"])):
            sums = summing @ self._layer("alone.word2", member, self._layer("alone.word1", member, table))
            titles = np.hstack([np.log1p(sums), sums / (lengths[:, None] + 1).astype(np.float32)])
            results.append(self._judge("alone", member, evidence.table, np.split(titles, 2)))
        return np.mean(results, axis=0)

    def among_rivals(self, number: int, contexts: Iterable[Context]) -> np.ndarray:
        """Log odds after one more round."""
        return np.concatenate([self._round(f"round{number}", context) for context in contexts])

    def _round(self, name: str, context: Context) -> np.ndarray:
        members = range(len(self.weights[f"{name}.out"]))
        changes = [self._judge(name, member, context.both, list(context.sides)) for member in members]
        return 4 * context.both[:, 0] + np.mean(changes, axis=0)

    def _judge(self, name: str, member: int, both: np.ndarray, sides: list[np.ndarray]) -> np.ndarray:
        """Applied with the listings in both orders, so that the order cannot matter."""
        hidden = sum(
            self._layer(f"{name}.hidden", member, np.hstack([both, *order])) for order in (sides, sides[::-1])
        )
        return (hidden @ self.weights[f"{name}.out"][member] + self.weights[f"{name}.out.bias"][member])[:, 0]

    def _layer(self, name: str, member: int, inputs: np.ndarray) -> np.ndarray:
        return np.maximum(inputs @ self.weights[name][member] + self.weights[f"{name}.bias"][member], 0)

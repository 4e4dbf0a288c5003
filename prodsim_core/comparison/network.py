"""The learnt model: from the evidence about two listings to the odds that they are one product."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors.numpy import load, save

from prodsim_core.comparison.alignment import FOUND, WORD_COLUMNS
from prodsim_core.comparison.evidence import Evidence
from prodsim_core.runtime.compiled import borrowing, compiled
from prodsim_core.runtime.resources import ASSETS

SHIPPED = ASSETS / "comparison" / "weights.safetensors"
WORD_UNITS, PAIR_UNITS = 48, 64
SUM_SCALE = 0.25


class Layers(NamedTuple):
    """Each is inputs × outputs, with the bias as the last input."""

    word: np.ndarray
    """One layer for the words that the other listing lacks, and one for those that it has."""
    weight: np.ndarray
    """From a word's units to what it adds by itself."""
    side: np.ndarray
    """From a title's pooled units and its standing: to the pair's units as the first title, then as the second."""
    both: np.ndarray
    out: np.ndarray


@dataclass(frozen=True)
class Network:
    weights: dict[str, np.ndarray]

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        return cls(load((path or SHIPPED).read_bytes()))

    def save(self, path: Path) -> None:
        path.write_bytes(save(self.weights))

    def judge(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's log odds from its two listings, and what each word weighs for or against by itself."""
        layers = Layers(*(self.weights[name] for name in Layers._fields))
        return _judge(layers, evidence.words, evidence.offsets, evidence.sides, evidence.both)

    def among_rivals(self, both: np.ndarray, sides: np.ndarray) -> np.ndarray:
        """Each pair's log odds in the light of the other pairs. The first of `both` is its own, over 4."""
        weights = self.weights
        shared = both @ weights["rivals.both"][:-1] + weights["rivals.both"][-1]
        first, second = np.split(sides @ weights["rivals.side"][:-1] + weights["rivals.side"][-1], 2, axis=2)
        units = np.maximum(shared + first[0] + second[1], 0) + np.maximum(shared + first[1] + second[0], 0)
        return 4 * both[:, 0] + units @ weights["rivals.out"][:-1, 0] + weights["rivals.out"][-1, 0]


@compiled
def _judge(
    layers: Layers, words: np.ndarray, offsets: np.ndarray, sides: np.ndarray, both: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A pair at a time, so that its rounding does not depend on its place in the batch."""
    log_odds, weights = np.empty(len(both), dtype=np.float32), np.empty(len(words), dtype=np.float32)
    inputs, units = np.empty(WORD_COLUMNS, dtype=np.float32), np.empty(WORD_UNITS, dtype=np.float32)
    pooled = np.empty(2 * WORD_UNITS + sides.shape[2], dtype=np.float32)
    views, shared = np.empty((2, 2 * PAIR_UNITS), dtype=np.float32), np.empty(PAIR_UNITS, dtype=np.float32)
    for pair in range(len(both)):
        for side in range(2):
            pooled[: 2 * WORD_UNITS] = 0
            for column in range(sides.shape[2]):
                pooled[2 * WORD_UNITS + column] = sides[pair, side, column]
            for word in range(offsets[2 * pair + side], offsets[2 * pair + side + 1]):
                for column in range(WORD_COLUMNS):
                    inputs[column] = words[word, column] * np.float32(1 / 255)
                _dense(inputs, layers.word[1 if words[word, FOUND] else 0], units)
                weight = np.float32(0)
                for unit in range(WORD_UNITS):
                    active = max(units[unit], np.float32(0))
                    weight += active * layers.weight[unit]
                    pooled[unit] += active * np.float32(SUM_SCALE)
                    pooled[WORD_UNITS + unit] = max(pooled[WORD_UNITS + unit], active)
                weights[word] = weight
            _dense(pooled, layers.side, views[side])
        _dense(both[pair], layers.both, shared)
        total = layers.out[PAIR_UNITS]
        for unit in range(PAIR_UNITS):
            one = max(shared[unit] + (views[0, unit] + views[1, PAIR_UNITS + unit]), np.float32(0))
            other = max(shared[unit] + (views[1, unit] + views[0, PAIR_UNITS + unit]), np.float32(0))
            total += (one + other) * layers.out[unit]
        log_odds[pair] = total
    return log_odds, weights


@borrowing
def _dense(inputs: np.ndarray, layer: np.ndarray, outputs: np.ndarray) -> None:
    for unit in range(len(outputs)):
        outputs[unit] = layer[len(inputs), unit]
    for column in range(len(inputs)):
        value = inputs[column]
        if value != 0:
            for unit in range(len(outputs)):
                outputs[unit] += value * layer[column, unit]

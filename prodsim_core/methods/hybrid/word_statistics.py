"""What the catalog's own near pairs say about each word, without any labels.

*Steadiness* is how often a title shares the word with its nearest titles: a brand is kept from one listing to
the next, "free shipping" is not. *Contrast* is how much more often the word is shared in the pairs that a first
matcher takes for one product than in those it takes for look-alikes: high for "upgrade" or "pro".
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from prodsim_core.methods.hybrid.graph import NO_TITLE
from prodsim_core.methods.hybrid.layout import NEUTRAL
from prodsim_core.methods.hybrid.matcher import Matcher
from prodsim_core.methods.hybrid.titles import TitleEncoder
from prodsim_core.vectors.encoding import Pairs


class _NearPairs:
    """The first `titles` titles of the graph, whose order is random, each with its nearest few."""

    def __init__(self, encoder: TitleEncoder, titles: int, nearest: int) -> None:
        graph = encoder.graph
        self.rows, slots = np.nonzero(graph.neighbours[:titles, :nearest] != NO_TITLE)
        self.others = graph.neighbours[self.rows, slots]
        self.weights = np.minimum(graph.closeness[self.rows, slots], 1) ** 2
        atoms = (graph.vectors[:, : len(encoder.word_statistics) - 1] > 0).astype(np.float32)
        self._had = atoms[self.rows]
        self._kept = self._had.multiply(atoms[self.others])

    def kept_share(self, weights: np.ndarray) -> np.ndarray:
        return np.append((weights @ self._kept + 0.25) / (weights @ self._had + 0.5), 0.5)


def with_steadiness(encoder: TitleEncoder) -> TitleEncoder:
    near = _NearPairs(encoder, 300_000, 3)
    steadiness = np.rint(255 * near.kept_share(near.weights)).astype(np.uint8)
    return replace(encoder, word_statistics=np.column_stack([steadiness, encoder.word_statistics[:, 1]]))


def with_contrast(encoder: TitleEncoder, titles: Sequence[str], first_pass: Matcher) -> TitleEncoder:
    """`titles` are the graph's."""
    near = _NearPairs(encoder, 10_000 + min(len(titles) // 20, 50_000), 6)
    if not len(near.rows):
        return encoder
    used, places = np.unique(np.concatenate([near.rows, near.others]), return_inverse=True)
    encoding = encoder.encode([titles[place] for place in used])
    rows, others = np.split(places, 2)
    same = expit(first_pass.judge(Pairs(encoding, rows, encoding, others), encoder.lexicon).log_odds)
    contrast = near.kept_share(same) - near.kept_share((1 - same) * near.weights)
    contrast = np.clip(np.rint(NEUTRAL + 255 * contrast), 0, 255).astype(np.uint8)
    return replace(encoder, word_statistics=np.column_stack([encoder.word_statistics[:, 0], contrast]))

"""A small network from the evidence about two titles to the odds that they name one product."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

from prodsim_core.methods.hybrid.evidence import gather_evidence
from prodsim_core.methods.hybrid.lexicon import Lexicon
from prodsim_core.runtime.resources import ASSETS
from prodsim_core.vectors.encoding import Pairs

SHIPPED = ASSETS / "hybrid"
_FILES = ("scout", "final")
_PAIRS_AT_ONCE = 4_096


@dataclass(frozen=True)
class Judgement:
    log_odds: np.ndarray
    overlap: np.ndarray
    """The dot product of the sparse vectors, at most 1."""


@dataclass(frozen=True)
class Matcher:
    """One hidden layer and a linear path, applied with the titles in both orders so that order can't matter."""

    columns: dict[str, list[str]]
    """The names of the evidence that it takes about "both" titles and about "each"."""
    weights: dict[str, np.ndarray]

    def judge(self, pairs: Pairs, lexicon: Lexicon) -> Judgement:
        judgement = Judgement(*np.empty((2, len(pairs)), dtype=np.float32))
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            chunk = slice(start, start + _PAIRS_AT_ONCE)
            evidence = gather_evidence(pairs.take(chunk), lexicon)
            judgement.overlap[chunk] = evidence.both["overlap"]
            judgement.log_odds[chunk] = self._log_odds(evidence.table(self.columns))
        return judgement

    def _log_odds(self, table: np.ndarray) -> np.ndarray:
        weights, swapped = self.weights, sides_swapped(self.columns)
        both, each = len(self.columns["both"]), len(self.columns["each"])
        # In float32 the rounding depends on a pair's place in the batch, which would reorder equal listings.
        table, hidden = table.astype(np.float64), weights["hidden"].astype(np.float64)
        ours, theirs = slice(both, both + each), slice(both + each, None)
        # The two orders share all but the sign of the titles' difference, which halves the work.
        apart = (table[:, ours] - table[:, theirs]) @ ((hidden[ours] - hidden[theirs]) / 2)
        direct = table @ (weights["linear"].astype(np.float64) + weights["linear"][swapped])
        table[:, ours] += table[:, theirs]
        shared = (
            table[:, : both + each] @ ((hidden + hidden[swapped]) / 2)[: both + each] + weights["hidden_bias"]
        )
        active = np.maximum(shared + apart, 0)
        active += np.maximum(np.subtract(shared, apart, out=shared), 0, out=shared)
        return active @ weights["output"] + direct + weights["bias"]


def sides_swapped(columns: dict[str, list[str]]) -> np.ndarray:
    both, each = len(columns["both"]), len(columns["each"])
    return np.r_[:both, both + each : both + 2 * each, both : both + each]


@dataclass(frozen=True)
class Matchers:
    first_pass: Matcher
    """Labels the catalog's near pairs while fitting, from which the words' contrast is learnt."""
    final: Matcher

    def save(self, folder: Path) -> None:
        (folder / "evidence.json").write_text(json.dumps(self.final.columns, indent=1), encoding="utf-8")
        for name, matcher in zip(_FILES, (self.first_pass, self.final), strict=True):
            (folder / f"{name}.safetensors").write_bytes(save(matcher.weights))

    @classmethod
    def load(cls, folder: Path = SHIPPED) -> "Matchers":
        columns = json.loads((folder / "evidence.json").read_text(encoding="utf-8"))
        weights = (load((folder / f"{name}.safetensors").read_bytes()) for name in _FILES)
        return cls(*(Matcher(columns, each) for each in weights))

"""What people said about pairs."""

from dataclasses import dataclass

import numpy as np

from prodsim_core.matching.sources import Outside


@dataclass(frozen=True)
class Answers:
    """Aligned arrays. Of several answers about one pair, the last counts."""

    left: np.ndarray
    """Rows of `outside` if it is given, and else of the catalog."""
    right: np.ndarray
    """Rows of the catalog."""
    same: np.ndarray
    outside: Outside | None = None
    """Needed for refitting only: elsewhere the answers are about the listings that are being matched."""


NO_ANSWERS = Answers(np.arange(0), np.arange(0), np.zeros(0, dtype=bool))

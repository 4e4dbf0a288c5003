"""Which cases are learnt from, and which judge what was learnt: in folds by turns, or by holding a fifth back."""

from typing import NamedTuple

import numpy as np

FOLDS = 5
_UNSEEN_SHARE = 0.2
_ROUNDS = 50


def folds(cases: int, count: int = FOLDS, seed: int = 0) -> np.ndarray:
    """Each case's fold, at random and of even sizes. To keep groups together, index it by the cases' groups."""
    return np.random.default_rng(seed).permutation(cases) % count


class Split(NamedTuple):
    """Masks. No member of an unseen case is in a training one; some cases are neither."""

    training: np.ndarray
    unseen: np.ndarray


def hold_back(
    members: np.ndarray,
    frozen: np.ndarray | None = None,
    preferred: np.ndarray | None = None,
    spent: np.ndarray | None = None,
) -> Split:
    """Reserve members until a fifth of the usable cases share none with those left for training.

    `members` is cases × numbers: a triplet's three products, or a query alone. A random fifth would not do: where
    products recur, it touches nearly all of them and leaves nothing to learn from. So each round reserves the cases
    that cost the fewest training ones, the `preferred` first. `frozen` cases never train, and are reserved whole
    where that is affordable. `spent` ones were learnt from before, and never test.
    """
    frozen, preferred, spent = (
        np.zeros(len(members), dtype=bool) if mask is None else mask for mask in (frozen, preferred, spent)
    )
    reserved = np.zeros(members.max(initial=0) + 1, dtype=bool)

    def current() -> Split:
        training = ~frozen & ~reserved[members].any(axis=1)
        seen = np.zeros_like(reserved)
        seen[members[training]] = True
        return Split(training, ~seen[members].any(axis=1) & ~spent)

    reserved[members[frozen]] = True
    if 2 * current().training.sum() < (~frozen).sum():
        reserved[:] = False
    tie_break = np.random.default_rng(0).random(len(members))
    while True:
        split = current()
        missing = _UNSEEN_SHARE * (split.training.sum() + split.unseen.sum()) - split.unseen.sum()
        wanted = ~split.unseen & ~spent
        if missing <= 0 or not wanted.any():
            return split
        uses = np.bincount(members[split.training].ravel(), minlength=len(reserved))
        cost = uses[members].sum(axis=1) + tie_break
        # Half of the preferred ones stay for training, so that it sees their kind too.
        if (wanted & preferred).any() and 2 * (preferred & split.unseen).sum() <= preferred.sum():
            wanted &= preferred
        candidates = np.flatnonzero(wanted)
        batch = 1 + int(min(missing, _UNSEEN_SHARE * len(members) / _ROUNDS))
        reserved[members[candidates[np.argsort(cost[candidates])[:batch]]]] = True

"""Which triplets tuning may learn from, and which stay unseen to judge it by."""

from dataclasses import dataclass

import numpy as np

_UNSEEN_SHARE = 0.2
_ROUNDS = 50


@dataclass(frozen=True)
class Split:
    """Masks. No product of an unseen triplet is in a training one; some triplets are neither."""

    training: np.ndarray
    unseen: np.ndarray


def split_triplets(members: np.ndarray, frozen: np.ndarray, preferred: np.ndarray) -> Split:
    """Reserve products until a fifth of the usable triplets share none with those left for training.

    A random fifth would not do: where products recur, it touches nearly all of them and leaves nothing to learn
    from. So each round reserves the triplets that cost the fewest training ones. `preferred` marks those
    that the leaderboard counts. Frozen triplets never train, and are reserved whole where that is affordable.
    """
    reserved = np.zeros(members.max(initial=0) + 1, dtype=bool)

    def current() -> Split:
        training = ~frozen & ~reserved[members].any(axis=1)
        seen = np.zeros_like(reserved)
        seen[members[training]] = True
        return Split(training, ~seen[members].any(axis=1))

    reserved[members[frozen]] = True
    if 2 * current().training.sum() < (~frozen).sum():
        reserved[:] = False
    tie_break = np.random.default_rng(0).random(len(members))
    while True:
        split = current()
        missing = _UNSEEN_SHARE * (split.training.sum() + split.unseen.sum()) - split.unseen.sum()
        if missing <= 0:
            return split
        uses = np.bincount(members[split.training].ravel(), minlength=len(reserved))
        cost = uses[members].sum(axis=1) + tie_break
        # Half of the preferred ones stay for training, so that tuning sees their kind too.
        wanted = preferred & ~split.unseen
        if not wanted.any() or 2 * (preferred & split.unseen).sum() > preferred.sum():
            wanted = ~split.unseen
        candidates = np.flatnonzero(wanted)
        batch = 1 + int(min(missing, _UNSEEN_SHARE * len(members) / _ROUNDS))
        reserved[members[candidates[np.argsort(cost[candidates])[:batch]]]] = True

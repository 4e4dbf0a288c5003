"""The products kept out of all supervised training."""

import numpy as np

MOST_HELD_OUT = 2_000


def hold_out(groups: np.ndarray, seed: int) -> np.ndarray:
    """A mask of min(10%, 2,000) products that never splits a group of relistings."""
    sizes = np.bincount(groups)
    room = min(len(groups) // 10, MOST_HELD_OUT)
    chosen = np.zeros(len(sizes), dtype=bool)
    for group in np.random.default_rng(seed).permutation(len(sizes)):
        if room == 0:
            break
        if sizes[group] <= room:
            chosen[group] = True
            room -= sizes[group]
    return chosen[groups]

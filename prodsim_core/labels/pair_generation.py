"""The pairs that a "Same product?" campaign asks about."""

from collections.abc import Sequence

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.labels.candidates import NearProducts
from prodsim_core.labels.generation import Slot
from prodsim_core.labels.triplets import CHECKS, DERIVED, DIFFERENT, SAME, TaskContent, snapshots

_NEAREST = 3
_DRAWN_FOR_EACH = 4
_DRAWN_FOR_A_CHECK = 30


def doubtful_pairs(build: Build, rows: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Up to `count` pairs of catalog rows that are worth a person's time, each starting at one of `rows`."""
    found = build.neighbours(build.default_method, _NEAREST, rows)
    pairs = np.column_stack([rows[found.query_rows], found.rows])
    likeliest = pairs[np.argsort(-found.scores, kind="stable")[: _NEAREST * count]]
    return random.permutation(np.unique(np.sort(likeliest), axis=0))[:count]


def generate_pairs(build: Build, slots: Sequence[Slot], random: np.random.Generator) -> list[TaskContent]:
    near = NearProducts(build, random)
    made = [_check(near, slot) for slot in slots if slot.stream in CHECKS]
    if count := len(slots) - len(made):
        pairs = doubtful_pairs(build, np.unique(near.anchors(_DRAWN_FOR_EACH * count)), count, random)
        shown = snapshots(build.take(pairs.ravel()))
        made += [
            TaskContent.pair(one, other, "representative", build.default_method)
            for one, other in zip(shown[::2], shown[1::2], strict=True)
        ]
    return [content for content in made if content]


def _check(near: NearProducts, slot: Slot) -> TaskContent | None:
    """In turn, a listing beside a barer copy of itself, and beside one that shares no word with it."""
    row, *others = near.anchors(_DRAWN_FOR_A_CHECK).tolist()
    [product] = snapshots(near.build.take([row]))
    if slot.number % 2:
        copy = product._replace(title=product.title.lower(), price=None, description="")
        return TaskContent.pair(product, copy, slot.stream, DERIVED, SAME)
    far = [other for other in others if near.words_of(other).isdisjoint(near.words_of(row)) and other != row]
    if not far:
        return None
    return TaskContent.pair(product, snapshots(near.build.take(far[:1]))[0], slot.stream, DERIVED, DIFFERENT)

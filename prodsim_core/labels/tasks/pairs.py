"""The pairs that a "Same product?" campaign asks about."""

from collections.abc import Sequence

import numpy as np

from prodsim_core.builds.build import Build
from prodsim_core.builds.neighbours import listed_neighbours
from prodsim_core.labels.tasks.candidates import NearProducts
from prodsim_core.labels.tasks.content import CHECKS, DERIVED, DIFFERENT, SAME, TaskContent, snapshots
from prodsim_core.labels.tasks.triplets import Slot
from prodsim_core.matching.doubts import most_instructive
from prodsim_core.matching.matcher import Matcher

_NEAREST = 3
_DRAWN_FOR_EACH = 6


def doubtful_pairs(build: Build, rows: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Up to `count` pairs of catalog rows that are worth a person's time, each starting at one of `rows`."""
    matcher = build.kept(Matcher.of)
    found = listed_neighbours(build, matcher.listed.method, _NEAREST, rows)
    pairs = np.unique(np.sort(np.column_stack([rows[found.query_rows], found.rows])), axis=0)
    judged = matcher.pairs(*random.permutation(pairs).T)
    judged["probability"] = judged["probability"].clip(0.001, 0.999)
    # Shuffled, so that those which people reach first are a random few of those that a model answers.
    return random.permutation(most_instructive(judged, count)[["left", "right"]].to_numpy())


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
    product, stranger = near.strangers()
    if slot.number % 2:
        copy = product._replace(title=product.title.lower(), price=None, description="")
        return TaskContent.pair(product, copy, slot.stream, DERIVED, SAME)
    return TaskContent.pair(product, stranger, slot.stream, DERIVED, DIFFERENT) if stranger else None

"""One score from the odds of being the same product, the kind, the spelling and the other columns."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel
from scipy.special import expit

from prodsim_core.comparison.evidence import gather_evidence, side_by_side
from prodsim_core.comparison.lessons import WordLessons
from prodsim_core.comparison.lexicon import overlaps
from prodsim_core.comparison.network import Network
from prodsim_core.comparison.shop import CATEGORY, EXACT_TITLE, TITLE
from prodsim_core.methods.hybrid.typos import one_typo_apart
from prodsim_core.vectors.dots import cosines
from prodsim_core.vectors.encoding import Pairs

PICTURE = "picture"
_PAIRS_AT_ONCE = 16_384


class ScoreWeights(BaseModel, frozen=True):
    """Saved with each build."""

    respelt: float = 0.99
    mistyped: float = 0.98
    sure_match: float = 0.97
    kind: float = 0.35
    spelling: float = 0.2
    near: float = 1.0
    """Two listings are compared in full if they overlap this share as much as the last neighbour of either."""
    full_say: float = 0.2
    """With less overlap than this the comparison's say fades out, and the kind decides."""
    shift: float = 0.5
    softness: float = 1.7
    other_price: float = 1.5
    usual_price_gap: float = 0.25
    accessory: float = 4.0
    """Another category and several times the price: a phone and its case, however alike their titles."""
    kind_sharpness: float = 10.0
    other_audience: float = 0.6
    """The share of its score that a pair loses where one is for men and the other for women, or the like."""
    picture: float = 0.5
    """The pictures' share of the score, where both products have one."""


@dataclass(frozen=True)
class ScoreParts:
    """What each aspect adds to each pair's score."""

    same_product: np.ndarray
    kind: np.ndarray
    spelling: np.ndarray
    picture: np.ndarray
    kind_likeness: np.ndarray
    """Like `overlap`, from 0 to 1, before it is weighted."""
    overlap: np.ndarray

    @property
    def total(self) -> np.ndarray:
        return self.same_product + self.kind + self.spelling + self.picture


def score_parts(
    pairs: Pairs, network: Network, lessons: WordLessons, width: int, weights: ScoreWeights
) -> ScoreParts:
    """`width` is that of the shop's own sparse vectors."""
    overlap = overlaps(pairs, width)
    # Bent smoothly to stay above 0.
    bent = np.logaddexp(0, np.float32(weights.kind_sharpness) * cosines(*pairs.in_place("kind")))
    likeness = bent / np.float32(weights.kind_sharpness)
    added = np.zeros((4, len(pairs)), dtype=np.float32)
    added[1:3] = weights.kind * likeness, weights.spelling * overlap
    left, left_rows, right, right_rows = pairs.in_place("closeness")
    floor = np.minimum(left[left_rows, -1], right[right_rows, -1]) * np.float32(weights.near / 255)
    near = np.flatnonzero(overlap > floor)
    for start in range(0, len(near), _PAIRS_AT_ONCE):
        some = near[start : start + _PAIRS_AT_ONCE]
        listings, asking, found = side_by_side(pairs.take(some))
        evidence = gather_evidence(listings, asking, found, overlap[some], lessons.wording(listings))
        judged = network.judge(evidence)[0], one_typo_apart(listings, asking, found)
        kind, spelling = added[1:3, some]
        added[:3, some] = _compared(pairs.take(some), *judged, overlap[some], kind, spelling, weights)
    if PICTURE in pairs.queries.parts:
        alike = pairs.dot(PICTURE)
        share = np.float32(weights.picture) * (alike != 0)
        added *= 1 - share
        added[3] = share * alike.clip(0)
    ours, theirs = (side[:, 0] for side in pairs.sides("audience"))
    added *= 1 - np.float32(weights.other_audience) * ((ours & theirs == 0) & (ours > 0) & (theirs > 0))
    same_product, kind, spelling, picture = added
    return ScoreParts(same_product, kind, spelling, picture, likeness, overlap)


def _compared(
    pairs: Pairs,
    log_odds: np.ndarray,
    mistyped: np.ndarray,
    overlap: np.ndarray,
    kind: np.ndarray,
    spelling: np.ndarray,
    weights: ScoreWeights,
) -> list[np.ndarray]:
    """What being the same product adds, and what is then left of the kind and the spelling."""
    left, right = pairs.sides("identity")
    gap = np.nan_to_num(np.abs(np.subtract(*pairs.sides("log_price"))))[:, 0]
    filed_apart = (left != right)[:, CATEGORY] & (left[:, CATEGORY] != 0) & (right[:, CATEGORY] != 0)
    log_odds -= weights.accessory * filed_apart * np.maximum(gap - 1, 0)
    doubt = weights.other_price * np.clip(gap - weights.usual_price_gap, 0, 1)
    say = np.minimum(overlap / weights.full_say, 1) ** 2
    same = say * expit((log_odds - doubt + weights.shift) / weights.softness)
    total = weights.sure_match * same + (1 - same) * (kind + spelling)
    # The other columns only part the listings of one title.
    unlike = (2 - total - kind / weights.kind) * (1 - weights.respelt) / 4
    equal = [(left == right)[:, EXACT_TITLE], (left == right)[:, TITLE], mistyped]
    total = np.select(
        equal, [level - unlike.clip(0) for level in (1, weights.respelt, weights.mistyped)], total
    )
    kind, spelling = (1 - same) * kind, (1 - same) * spelling
    return [np.maximum(total - kind - spelling, 0), kind, spelling]

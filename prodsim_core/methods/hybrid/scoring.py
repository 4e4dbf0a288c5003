"""One score from the odds of being the same product, the kind, the spelling and the other columns."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.special import expit

from prodsim_core.methods.hybrid.encoder import BRAND, CATEGORY, EXACT_TITLE, SAME_ATOMS, SKETCH
from prodsim_core.methods.hybrid.kinds import NARROW
from prodsim_core.methods.hybrid.lexicon import Lexicon
from prodsim_core.methods.hybrid.matcher import Matcher
from prodsim_core.methods.hybrid.titles import ANYTHING_UNSEEN, SPELLING_UNSEEN
from prodsim_core.vectors.encoding import Pairs

IDENTICAL, RESPELT, MISTYPED, SURE_MATCH = 1.0, 0.99, 0.98, 0.97
_KIND, _SPELLING = 0.35, 0.2
_SHIFT, _SOFTNESS = 1.0, 2.0
# With less overlap than this the matcher's say fades out, and the kind decides.
_FULL_SAY = 0.2
_PLAUSIBLE, _PLAUSIBLE_SOFTNESS = -3.0, 0.6
_OTHER_BRAND, _OTHER_PRICE = 0.5, 1.5
_USUAL_PRICE_GAP, _WIDEST_PRICE_GAP = 0.25, 1.0
# Another category and several times the price: a phone and its case, however alike their titles.
_ACCESSORY, _ACCESSORY_PRICE_GAP = 4.0, 1.0
_PAIRS_AT_ONCE = 8_192


@dataclass(frozen=True)
class Shares:
    """What each aspect adds to each pair's score."""

    same_product: np.ndarray
    kind: np.ndarray
    spelling: np.ndarray
    kind_likeness: np.ndarray
    """Like `overlap`, from 0 to 1, before it is weighted."""
    overlap: np.ndarray

    @property
    def total(self) -> np.ndarray:
        return self.same_product + self.kind + self.spelling


def score_shares(pairs: Pairs, matcher: Matcher, lexicon: Lexicon) -> Shares:
    shares = np.empty((len(fields(Shares)), len(pairs)), dtype=np.float32)
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        chunk = slice(start, start + _PAIRS_AT_ONCE)
        shares[:, chunk] = _shares(pairs.take(chunk), matcher, lexicon)
    return Shares(*shares)


def _kind_likeness(pairs: Pairs) -> np.ndarray:
    """The cosine of the kinds, bent smoothly to stay above 0."""
    left, right = (side.astype(np.float32) for side in pairs.sides("kind"))
    dots, *squares = (
        np.einsum("ij,ij->i", *sides) for sides in ((left, right), (left, left), (right, right))
    )
    # A trace of the spelling's sketch parts the pairs that a tiny catalog knows nothing else about.
    sketches = (side[:, NARROW : NARROW + SKETCH] for side in pairs.sides("dense"))
    cosines = dots / np.sqrt(np.maximum(squares[0] * squares[1], 1)) + 1e-3 * np.einsum("ij,ij->i", *sketches)
    return np.logaddexp(0, 10 * cosines) / 10


def _shares(pairs: Pairs, matcher: Matcher, lexicon: Lexicon) -> list[np.ndarray]:
    judgement = matcher.judge(pairs, lexicon)
    left, right = pairs.sides("identity")
    # A field that either side lacks says nothing.
    differs = (left != right) & (left != 0) & (right != 0)
    gap = np.nan_to_num(np.abs(np.subtract(*pairs.sides("log_price"))))[:, 0]
    doubt = _OTHER_BRAND * differs[:, BRAND] + _OTHER_PRICE * np.clip(
        gap - _USUAL_PRICE_GAP, 0, _WIDEST_PRICE_GAP
    )
    log_odds = judgement.log_odds - _ACCESSORY * differs[:, CATEGORY] * np.maximum(
        gap - _ACCESSORY_PRICE_GAP, 0
    )
    say = np.minimum(judgement.overlap / _FULL_SAY, 1) ** 2
    same = say * expit((log_odds - doubt + _SHIFT) / _SOFTNESS)
    likeness = _kind_likeness(pairs)
    kind, spelling = _KIND * likeness, _SPELLING * judgement.overlap
    # Between plausible twins the matcher alone decides: two shops file and describe one product differently.
    plausible = say * expit((log_odds - _PLAUSIBLE) / _PLAUSIBLE_SOFTNESS)
    total = SURE_MATCH * same + (1 - same) * (
        plausible * (_KIND + _SPELLING) + (1 - plausible) * (kind + spelling)
    )
    total = np.where(_one_typo_apart(pairs, judgement.overlap > 0), MISTYPED - (1 - total) / 200, total)
    unlike = (np.tanh(doubt) + np.maximum(1 - likeness, 0)) / 400
    for column, level in ((SAME_ATOMS, RESPELT), (EXACT_TITLE, IDENTICAL)):
        total = np.where(left[:, column] == right[:, column], level - unlike, total)
    kind, spelling = (1 - same) * kind, (1 - same) * spelling
    return [np.maximum(total - kind - spelling, 0), kind, spelling, likeness, judgement.overlap]


def _one_typo_apart(pairs: Pairs, possible: np.ndarray) -> np.ndarray:
    """One title has a spelling that the catalog lacks, and one slip of the fingers would explain it."""
    unseen = np.not_equal(*pairs.sides("unseen"))
    suspects = np.flatnonzero(possible & unseen[:, ANYTHING_UNSEEN])
    found = np.zeros(len(pairs), dtype=bool)
    if not len(suspects):
        return found
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cpdist

    left, right = pairs.take(suspects).sides("letters")
    texts = (side.view(f"S{side.shape[1]}")[:, 0].tolist() for side in (left, right))
    edits = cpdist(*texts, scorer=OSA.distance, score_cutoff=2)
    # In a title that was cut short, a letter more or less also moves the cut.
    allowed = 1 + ((left[:, -1] > 0) & (right[:, -1] > 0))
    # "iPhone 14" is no misspelt "iPhone 13".
    digits = (np.minimum(left, right) > 0) & (np.maximum(left, right) <= ord("9"))
    other_number = ((left == right) | digits).all(axis=1) & ~unseen[suspects, SPELLING_UNSEEN]
    found[suspects] = (edits <= allowed) & ~other_number
    return found

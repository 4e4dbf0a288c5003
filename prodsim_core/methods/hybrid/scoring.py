"""One score from the odds of being the same product, the kind, the spelling and the other columns."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np
from pydantic import BaseModel
from scipy.special import expit

from prodsim_core.methods.hybrid.encoder import BRAND, CATEGORY, EXACT_TITLE, SAME_ATOMS, SKETCH
from prodsim_core.methods.hybrid.kinds import NARROW
from prodsim_core.methods.hybrid.lexicon import Lexicon
from prodsim_core.methods.hybrid.matcher import Matcher
from prodsim_core.methods.hybrid.titles import ANYTHING_UNSEEN, SPELLING_UNSEEN
from prodsim_core.vectors.encoding import Encoding, Matrix, Pairs, unit_rows
from prodsim_core.vectors.postings import keep_entries

PICTURE = "picture"
_PAIRS_AT_ONCE = 8_192


class ScoreWeights(BaseModel, frozen=True):
    """Saved with each build. Builds that lack the file rely on these defaults, so they must never change."""

    identical: float = 1.0
    respelt: float = 0.99
    mistyped: float = 0.98
    sure_match: float = 0.97
    kind: float = 0.35
    spelling: float = 0.2
    shift: float = 1.0
    softness: float = 2.0
    full_say: float = 0.2
    """With less overlap than this the matcher's say fades out, and the kind decides."""
    plausible: float = -3.0
    plausible_softness: float = 0.6
    other_brand: float = 0.5
    other_price: float = 1.5
    usual_price_gap: float = 0.25
    widest_price_gap: float = 1.0
    accessory: float = 4.0
    """Another category and several times the price: a phone and its case, however alike their titles."""
    accessory_price_gap: float = 1.0
    kind_sharpness: float = 10.0
    sketch: float = 1e-3
    """A trace of the spelling's sketch parts the pairs that a tiny catalog knows nothing else about."""
    typo_tiebreak: float = 1 / 200
    title_tiebreak: float = 1 / 400
    pool: int = 30
    leaning: float | None = None
    """How much more the spelling counts in the second rough score. With None the vectors retrieve instead."""
    other_audience: float = 0
    """The share of its score that a pair loses where one is for men and the other for women, or the like."""
    picture: float = 0
    """The pictures' share of the score, where both products have one."""

    def picture_share(self, alike: np.ndarray) -> np.ndarray:
        return np.float32(self.picture) * (alike != 0)

    def audience_factor(self, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        crossing = (ours & theirs == 0) & (ours > 0) & (theirs > 0)
        return 1 - np.float32(self.other_audience) * crossing


FOR_NEW_BUILDS = ScoreWeights(pool=50, leaning=2, other_audience=0.6, picture=0.5)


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


def score_parts(pairs: Pairs, matcher: Matcher, lexicon: Lexicon, weights: ScoreWeights) -> ScoreParts:
    parts = np.empty((len(fields(ScoreParts)), len(pairs)), dtype=np.float32)
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        chunk = slice(start, start + _PAIRS_AT_ONCE)
        parts[:, chunk] = _parts(pairs.take(chunk), matcher, lexicon, weights)
    if PICTURE in pairs.queries.parts:
        share = weights.picture_share(alike := pairs.dot(PICTURE))
        parts[:3] *= 1 - share
        parts[3] = share * alike.clip(0)
    if weights.other_audience:
        parts[:4] *= weights.audience_factor(*pairs.sides("audience"))[:, 0]
    return ScoreParts(*parts)


def _kind_likeness(pairs: Pairs, weights: ScoreWeights) -> np.ndarray:
    """The cosine of the kinds, bent smoothly to stay above 0."""
    left, right = (side.astype(np.float32) for side in pairs.sides("kind"))
    dots, *squares = (
        np.einsum("ij,ij->i", *sides) for sides in ((left, right), (left, left), (right, right))
    )
    sketches = (side[:, NARROW : NARROW + SKETCH] for side in pairs.sides("dense"))
    cosines = dots / np.sqrt(np.maximum(squares[0] * squares[1], 1))
    cosines += weights.sketch * np.einsum("ij,ij->i", *sketches)
    return np.logaddexp(0, weights.kind_sharpness * cosines) / weights.kind_sharpness


def rough_signals(
    catalog: Encoding, by_feature: Matrix, lexicon: Lexicon, weights: ScoreWeights
) -> Callable[[Encoding], tuple[np.ndarray, np.ndarray]]:
    """From queries to their likeness of kind and their overlap with every product.

    The dense vectors would not do: they hold too little of the kind to find the highest scores.
    """
    kinds = unit_rows(catalog.parts["kind"].astype(np.float32))

    def signals(queries: Encoding) -> tuple[np.ndarray, np.ndarray]:
        cosines = unit_rows(queries.parts["kind"].astype(np.float32)) @ kinds.T
        sparse = queries.parts["sparse"]
        overlap = (keep_entries(sparse, sparse.indices < lexicon.width) @ by_feature).toarray()
        return _bent(cosines, weights), overlap

    return signals


def rough_pair_signals(
    pairs: Pairs, lexicon: Lexicon, weights: ScoreWeights
) -> tuple[np.ndarray, np.ndarray]:
    """`rough_signals` for some pairs only."""
    cosines = np.empty(len(pairs), dtype=np.float32)
    kinds = unit_rows(pairs.queries.parts["kind"].astype(np.float32))
    for start in range(0, len(pairs), _PAIRS_AT_ONCE // 4):
        chunk = slice(start, start + _PAIRS_AT_ONCE // 4)
        theirs = pairs.candidates.parts["kind"][pairs.candidate_rows[chunk]].astype(np.float32)
        lengths = np.sqrt(np.einsum("ij,ij->i", theirs, theirs)).clip(min=1)
        cosines[chunk] = np.einsum("ij,ij->i", kinds[pairs.query_rows[chunk]], theirs) / lengths
    sparse = pairs.queries.parts["sparse"]
    own = Encoding(pairs.queries.known, {"sparse": keep_entries(sparse, sparse.indices < lexicon.width)})
    return _bent(cosines, weights), replace(pairs, queries=own).dot("sparse")


def _bent(cosines: np.ndarray, weights: ScoreWeights) -> np.ndarray:
    """Nearly the bend of `_kind_likeness`, and much quicker."""
    return (cosines + np.sqrt(cosines**2 + np.float32(2 * np.log(2) / weights.kind_sharpness) ** 2)) / 2


def _parts(pairs: Pairs, matcher: Matcher, lexicon: Lexicon, weights: ScoreWeights) -> list[np.ndarray]:
    judgement = matcher.judge(pairs, lexicon)
    left, right = pairs.sides("identity")
    # A field that either side lacks says nothing.
    differs = (left != right) & (left != 0) & (right != 0)
    gap = np.nan_to_num(np.abs(np.subtract(*pairs.sides("log_price"))))[:, 0]
    price_doubt = np.clip(gap - weights.usual_price_gap, 0, weights.widest_price_gap)
    doubt = weights.other_brand * differs[:, BRAND] + weights.other_price * price_doubt
    accessory_gap = differs[:, CATEGORY] * np.maximum(gap - weights.accessory_price_gap, 0)
    log_odds = judgement.log_odds - weights.accessory * accessory_gap
    say = np.minimum(judgement.overlap / weights.full_say, 1) ** 2
    same = say * expit((log_odds - doubt + weights.shift) / weights.softness)
    likeness = _kind_likeness(pairs, weights)
    kind, spelling = weights.kind * likeness, weights.spelling * judgement.overlap
    # Between plausible twins the matcher alone decides: two shops file and describe one product differently.
    plausible = say * expit((log_odds - weights.plausible) / weights.plausible_softness)
    otherwise = plausible * (weights.kind + weights.spelling) + (1 - plausible) * (kind + spelling)
    total = weights.sure_match * same + (1 - same) * otherwise
    mistyped = weights.mistyped - (1 - total) * weights.typo_tiebreak
    total = np.where(_one_typo_apart(pairs, judgement.overlap > 0), mistyped, total)
    unlike = (np.tanh(doubt) + np.maximum(1 - likeness, 0)) * weights.title_tiebreak
    for column, level in ((SAME_ATOMS, weights.respelt), (EXACT_TITLE, weights.identical)):
        total = np.where(left[:, column] == right[:, column], level - unlike, total)
    kind, spelling = (1 - same) * kind, (1 - same) * spelling
    return [
        np.maximum(total - kind - spelling, 0),
        kind,
        spelling,
        np.zeros_like(kind),
        likeness,
        judgement.overlap,
    ]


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

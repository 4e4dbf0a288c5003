"""From an inquiry to each pair's probability: the learnt comparison, and what no public set has to learn from."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from prodsim_core.comparison.network import Network
from prodsim_core.comparison.rivals import CERTAIN, HOPELESS, twin_share
from prodsim_core.comparison.rounds import Round, compare_in_rounds
from prodsim_core.comparison.shop import DESCRIPTION
from prodsim_core.features.statements import FACTS, ONE_SIDED
from prodsim_core.matching.answers import Answers
from prodsim_core.matching.barcodes import OTHER_BARCODE, SAME_BARCODE, STRAY_BARCODE
from prodsim_core.matching.candidates import Inquiry
from prodsim_core.matching.photos import NOTHING, SAME_PHOTO, beside_titles, compare_pictures, with_photos
from prodsim_core.matching.refit import Refit
from prodsim_core.runtime.progress import Progress

UNANSWERED = -1
_USUAL_TWINS = 0.25
_FAR_PRICE = np.log(4)
_NO_BARCODE = [name != "barcode" for name in FACTS]
# Log odds. A checked barcode is nearly always right, though a multipack may carry its piece's; and one product is
# now and then sold under two.
_SURE, _DOUBTFUL, _UNLIKELY = 5.0, -0.4, -2.3


@dataclass(frozen=True)
class Judged:
    """Arrays with one entry for each of the survey's pairs. None of the odds has seen the pair's own answer."""

    inquiry: Inquiry
    compared: Round
    learnt: np.ndarray
    """Log odds among the rivals, before any tuning."""
    unaided: np.ndarray
    """Log odds without the pair's barcodes."""
    log_odds: np.ndarray
    barcodes: np.ndarray
    in_columns: np.ndarray
    """Whether both barcodes come from a column."""
    photos: np.ndarray
    answers: np.ndarray
    """1 for same, 0 for different, or `UNANSWERED`."""

    def probability(self, places: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.asarray(expit(self.log_odds[places].astype(np.float64)).round(4))


def judge(inquiry: Inquiry, network: Network, tuning: Refit, answers: Answers, progress: Progress) -> Judged:
    survey, decided = inquiry.survey, np.flatnonzero(inquiry.decided)
    pictures = np.full(len(survey), NOTHING, dtype=np.int8)
    pictures[decided] = compare_pictures(inquiry.sources, *(side[decided] for side in inquiry.pairs))

    def judged(compared: Round, learnt: np.ndarray, tuned: np.ndarray | float = 0) -> Judged:
        photos = beside_titles(pictures, compared)
        outcomes, in_columns = inquiry.barcodes.outcomes(
            survey, compared.facts[:, list(FACTS).index("barcode")]
        )
        unlikely = (compared.alone < 0) & (photos != SAME_PHOTO)
        barcodes = inquiry.barcodes.with_strays(outcomes * inquiry.decided, inquiry.pairs, unlikely)
        unaided = with_photos(learnt + tuned, photos, compared.conflict, survey.across)
        log_odds = _with_barcodes(unaided, barcodes, compared.conflict)
        said = _placed(answers, inquiry, log_odds)
        return Judged(inquiry, compared, learnt, unaided, log_odds, barcodes, in_columns, photos, said)

    def with_known(compared: Round, log_odds: np.ndarray) -> np.ndarray:
        known = judged(compared, _with_facts(log_odds, compared))
        return np.where(known.answers == UNANSWERED, known.log_odds, CERTAIN * (2 * known.answers - 1))

    compared, learnt = compare_in_rounds(survey, network, with_known, progress)
    if not inquiry.sources.outside:
        # Where hardly anything is listed twice, a pair that is merely likely is nearly always two products.
        share = twin_share(survey, learnt, survey.best(learnt, 1, above=HOPELESS)[:, 0])
        learnt = learnt + np.log(np.clip(share / _USUAL_TWINS, _USUAL_TWINS, 1))
    learnt = _with_facts(learnt, compared)
    return judged(compared, learnt, tuning.added(compared, learnt))


def _at_most(log_odds: np.ndarray, limit: float) -> np.ndarray:
    """It keeps their order."""
    return np.asarray(limit - np.logaddexp(0, limit - log_odds))


def _with_facts(log_odds: np.ndarray, compared: Round) -> np.ndarray:
    """Listings that differ in nothing are one product, and those of another brand, size or colour are two."""
    survey = compared.survey
    parts, left, right = survey.listings.parts, survey.left, survey.right
    alike = (
        ~compared.reworded & (compared.facts[:, _NO_BARCODE] != ONE_SIDED).all(axis=1) & (survey.overlap > 0)
    )
    for column in parts["identity"][:, DESCRIPTION], np.nan_to_num(parts["log_price"][:, 0]):
        alike &= column[left] == column[right]
    log_odds = np.where(alike, np.maximum(log_odds, _SURE), log_odds)
    # One shop writes one product one way, so a word that it swaps tells two apart. A far price does so for namesakes.
    far = np.abs(parts["log_price"][left, 0] - parts["log_price"][right, 0]) > _FAR_PRICE
    doubtful = (compared.swapped | (far & ~compared.reworded)) & ~survey.across
    log_odds = np.where(doubtful, _at_most(log_odds, _DOUBTFUL), log_odds)
    return np.where(
        compared.conflict | compared.other_brand | compared.unrelated, _at_most(log_odds, _UNLIKELY), log_odds
    )


def _with_barcodes(log_odds: np.ndarray, barcodes: np.ndarray, conflict: np.ndarray) -> np.ndarray:
    shared = np.where(conflict, -_DOUBTFUL, np.maximum(log_odds, _SURE))
    outcomes = [barcodes == each for each in (SAME_BARCODE, STRAY_BARCODE, OTHER_BARCODE)]
    return np.select(outcomes, [shared, _DOUBTFUL, np.minimum(log_odds - 3, -1)], log_odds)


def _placed(answers: Answers, inquiry: Inquiry, log_odds: np.ndarray) -> np.ndarray:
    said = np.full(len(log_odds), UNANSWERED, dtype=np.int8)
    if len(answers.same):
        places = inquiry.likeliest(log_odds).reindex(
            inquiry.codes(answers.left, answers.right), fill_value=-1
        )
        said[places[places >= 0]] = np.asarray(answers.same, dtype=bool)[places >= 0]
    return said

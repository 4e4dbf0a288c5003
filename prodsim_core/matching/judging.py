"""From a survey to each pair's probability."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from prodsim_core.matching.context import gather_context
from prodsim_core.matching.evidence import COLUMNS
from prodsim_core.matching.keys import (
    OTHER_BARCODE,
    SAME_BARCODE,
    STRAY_BARCODE,
    compare_barcodes,
    with_strays,
)
from prodsim_core.matching.networks import ROUNDS, Networks, round_columns
from prodsim_core.matching.photos import SAME_PHOTO, beside_titles, compare_pictures, with_photos
from prodsim_core.matching.survey import Survey
from prodsim_core.matching.tuning import Refit, tuning_inputs
from prodsim_core.runtime.progress import Progress, silent

UNANSWERED = -1
# No public set has barcodes to learn from. A checked one is nearly always right, though a multipack may carry its
# piece's; and one product is now and then sold under two.
_SHARED, _SHARED_IN_CONFLICT, _STRAY, _DIFFERING = 5.0, 0.4, -0.4, -3.0
_CERTAIN = 9.0


@dataclass(frozen=True)
class Judged:
    """Arrays with one entry for each of the survey's pairs."""

    survey: Survey
    table: np.ndarray
    """`COLUMNS`."""
    alone: np.ndarray
    """Log odds from the two listings alone."""
    learnt: np.ndarray
    """Log odds among the rivals, before any tuning."""
    probability: np.ndarray
    barcodes: np.ndarray
    photos: np.ndarray
    answers: np.ndarray
    """1 for same, 0 for different, or `UNANSWERED`."""

    def column(self, name: str) -> np.ndarray:
        return self.table[:, COLUMNS.index(name)]


def judge(
    survey: Survey, networks: Networks, tuning: Refit, answers: np.ndarray, progress: Progress = silent
) -> Judged:
    graph, pairs = survey.graph, len(survey.scores)
    table = np.empty((pairs, len(COLUMNS)), dtype=np.float16)
    alone, of_words, done = np.empty(pairs, dtype=np.float32), np.zeros(pairs, dtype=np.float32), 0
    photos = compare_pictures(survey.sources, graph.left, graph.right)
    batches, shared = survey.batches(np.arange(pairs)), (survey, networks, tuning, photos.copy())
    if batches:
        _ = survey.relatives  # Once, and not on each node.
    for places, weighed in zip(batches, survey.sources.workers.map(_weigh, shared, batches), strict=True):
        table[places], alone[places], photos[places], of_words[places] = weighed
        done += len(places)
        progress("Comparing listings", done / pairs)
    barcodes = compare_barcodes(survey.sources.keys, graph.left, graph.right)
    barcodes = with_strays(barcodes, graph, survey.sources.titles, (alone < 0) & (photos != SAME_PHOTO))
    conflict = table[:, COLUMNS.index("conflict")] > 0

    def with_known(log_odds: np.ndarray) -> np.ndarray:
        log_odds = with_photos(log_odds, photos, conflict, graph.across)
        shared = np.where(conflict, _SHARED_IN_CONFLICT, np.maximum(log_odds, _SHARED))
        other = np.minimum(log_odds, -_DIFFERING - 1) + _DIFFERING
        log_odds = np.select(
            [barcodes == SAME_BARCODE, barcodes == STRAY_BARCODE, barcodes == OTHER_BARCODE],
            [shared, _STRAY, other],
            log_odds,
        )
        return np.where(answers == UNANSWERED, log_odds, np.where(answers == 1, _CERTAIN, -_CERTAIN))

    learnt, own = alone, round_columns(table, alone)
    for number in range(ROUNDS if pairs else 0):
        learnt = networks.among_rivals(number, gather_context(graph, with_known(learnt), own))
    tuned = learnt + (
        tuning.of_evidence(tuning_inputs(learnt, alone, table)) + of_words if tuning.weights else 0
    )
    probability = np.where(answers == UNANSWERED, expit(with_known(tuned)), answers)
    progress("Comparing listings", 1.0)
    return Judged(survey, table, alone, learnt, probability, barcodes, photos, answers)


def _weigh(shared: tuple[Survey, Networks, Refit, np.ndarray], places: np.ndarray) -> tuple[np.ndarray, ...]:
    """For these pairs: the evidence, the log odds from it alone, the photos' outcome, and what tuned words add."""
    survey, networks, tuning, all_photos = shared
    chunk, photos = survey.chunk(places), all_photos[places]
    evidence = chunk.evidence()
    for at in np.flatnonzero(photos):
        photos[at] = beside_titles(
            photos[at], chunk.listings[chunk.left[at]], chunk.listings[chunk.right[at]]
        )
    of_words = list(map(tuning.of_words, chunk.differing_words())) if tuning.words else np.zeros(len(places))
    return evidence.table.astype(np.float16), networks.alone(evidence), photos, np.asarray(of_words)

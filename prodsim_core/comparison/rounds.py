"""From a survey to each pair's log odds: compare, weigh the rivals, learn from the likely twins, and again."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from prodsim_core.comparison.alignment import DISORDERED, EXACT, FACT_AGREES, FOUND, REPLACED
from prodsim_core.comparison.evidence import Evidence, gather_evidence
from prodsim_core.comparison.lessons import Lesson, WordLessons
from prodsim_core.comparison.network import Network
from prodsim_core.comparison.rivals import HOPELESS, RivalEvidence
from prodsim_core.comparison.shop import Shop, Texts, text_hashes
from prodsim_core.comparison.survey import Survey, pair_codes
from prodsim_core.features.statements import AGREE, CONFLICT, FACTS
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.runtime.workers import LOCAL

T = TypeVar("T")
ROUNDS, _ROUNDS_IN_ONE_SHOP = 3, 2
_LARGEST_LESSON = 1
UNSTATED = ("barcode", "model", "number")
"""Facts whose conflict is only evidence."""
_TEACHING_TITLES, _TEACHING_NEIGHBOURS = 6_000, 6
_PAIRS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Round:
    """Arrays with one entry for each of the survey's pairs."""

    survey: Survey
    lesson: Lesson
    alone: np.ndarray
    """Log odds from the two listings alone."""
    found: np.ndarray
    facts: np.ndarray
    reworded: np.ndarray
    """Whether they differ in a word or in the words' order. Another unit or name for one fact is no difference."""
    swapped: np.ndarray
    """Whether they differ only in that each has another word in one place, as two flavours do."""

    @classmethod
    def of(cls, survey: Survey, lesson: Lesson, network: Network) -> "Round":
        return cls(survey, lesson, *_compare(survey, lesson, network, np.arange(len(survey))))

    def again(self, lesson: Lesson, network: Network) -> "Round":
        """With a new lesson. No lesson saves a hopeless pair, and most pairs are that."""
        places, alone = np.flatnonzero(self.alone > HOPELESS - _LARGEST_LESSON), self.alone.copy()
        alone[places] = _compare(self.survey, lesson, network, places)[0]
        return replace(self, lesson=lesson, alone=alone)

    @cached_property
    def conflict(self) -> np.ndarray:
        return conflicting(self.facts)

    @cached_property
    def other_brand(self) -> np.ndarray:
        """Neither has a word of the other's brand, and no twins have shown that the two go together."""
        survey, bits = self.survey, self.survey.brand_bits
        brands = np.column_stack([bits[survey.left], bits[survey.right]])
        return np.asarray(
            ((brands > 0) & (brands & self.found == 0)).all(axis=1) & ~self.lesson.brands_go_together
        )

    @cached_property
    def lacking(self) -> np.ndarray:
        """Pairs × 2: how many of each listing's words the other lacks."""
        survey = self.survey
        words = np.diff(survey.listings.parts["words"].indptr).astype(np.uint8)
        return np.column_stack([words[survey.left], words[survey.right]]) - np.bitwise_count(self.found)

    @cached_property
    def unrelated(self) -> np.ndarray:
        """Neither has a third of the other's words, nor its model number."""
        mostly = (self.lacking > 2 * np.bitwise_count(self.found)).all(axis=1)
        return np.asarray(mostly & (self.facts[:, list(FACTS).index("model")] != AGREE))

    def teaches(self, chance: np.ndarray) -> Lesson:
        return self.lesson.next(self.survey, chance, self.found) if len(chance) else self.lesson

    def among_rivals(self, network: Network, known: np.ndarray) -> np.ndarray:
        log_odds, places = self.alone.copy(), np.flatnonzero(self.alone > HOPELESS)
        if len(places):
            evidence = RivalEvidence.of(self.survey, self.alone, known, self.conflict)
            judged = _in_chunks(lambda some: network.among_rivals(*evidence.about(some)), places)
            log_odds[places] = np.concatenate(judged)
        return log_odds


def _in_chunks(work: Callable[[np.ndarray], T], places: np.ndarray) -> list[T]:
    chunks = np.array_split(places, len(places) // _PAIRS_AT_ONCE + 1)
    return list(LOCAL.map(lambda _, some: work(some), None, chunks, threads=len(chunks) > 1))


def _compare(survey: Survey, lesson: Lesson, network: Network, places: np.ndarray) -> list[np.ndarray]:
    def compare(some: np.ndarray) -> tuple[ArrayLike, ...]:
        evidence = evidence_of(survey, lesson, some)
        words, offsets = evidence.words, evidence.offsets

        def count(flags: np.ndarray) -> np.ndarray:
            return np.diff(np.r_[0, np.cumsum(flags)][offsets]).reshape(-1, 2)

        lacking, disordered = words[:, FOUND] == 0, words[:, DISORDERED] > 0
        reworded = count(((words[:, EXACT] | words[:, FACT_AGREES]) == 0) | disordered).any(axis=1)
        replaced = lacking & (words[:, REPLACED] > 0)
        swapped = (count(replaced) > 0).all(axis=1) & ~count((lacking & ~replaced) | disordered).any(axis=1)
        return network.judge(evidence)[0], evidence.found, evidence.facts, reworded, swapped

    return [np.concatenate(column) for column in zip(*_in_chunks(compare, places), strict=True)]


def conflicting(facts: np.ndarray) -> np.ndarray:
    """Whether each pair states another size, colour or the like."""
    return np.asarray((facts[:, [name not in UNSTATED for name in FACTS]] == CONFLICT).any(axis=1))


def evidence_of(survey: Survey, lesson: Lesson, places: np.ndarray) -> Evidence:
    pairs = survey.left[places], survey.right[places], survey.overlap[places]
    return gather_evidence(survey.listings, *pairs, lesson.wording, lesson.setting(survey, places))


def word_lessons(shop: Shop, products: pd.DataFrame, texts: list[Texts], network: Network) -> WordLessons:
    """From a sample of the shop's titles and their nearest."""
    nearest = shop.graph.neighbours[:_TEACHING_TITLES, :_TEACHING_NEIGHBOURS]
    asking, ranks = np.nonzero(nearest >= 0)
    places, sides = np.unique([asking, nearest[asking, ranks]], return_inverse=True)
    wordings = np.concatenate([text_hashes(batch.letters) for batch in texts])
    rows = np.unique(wordings, return_index=True)[1][places]
    listings = shop.encode_texts(products.take(rows), Texts.taken(texts, rows))
    pairs = pair_codes(*sides.reshape(2, -1))
    survey = Survey.of(listings, np.zeros(len(places), dtype=bool), pairs, pairs[:0])
    compared = Round.of(survey, Lesson.first(survey), network)
    chance = expit(compared.among_rivals(network, compared.alone))
    return WordLessons.of(survey, compared.teaches(chance).wording)


def compare_in_rounds(
    survey: Survey,
    network: Network,
    with_known: Callable[[Round, np.ndarray], np.ndarray] = lambda _, log_odds: log_odds,
    progress: Progress = silent,
) -> tuple[Round, np.ndarray]:
    """The last round and its log odds. `with_known` brings in what barcodes and answers say, for the other pairs."""
    progress("Comparing listings", 0.0)
    compared = Round.of(survey, Lesson.first(survey), network)
    log_odds = compared.among_rivals(network, with_known(compared, compared.alone))
    rounds = ROUNDS if survey.foreign.any() else _ROUNDS_IN_ONE_SHOP
    for number in range(1, rounds):
        progress("Comparing listings", number / rounds)
        compared = compared.again(compared.teaches(expit(with_known(compared, log_odds))), network)
        log_odds = compared.among_rivals(network, with_known(compared, compared.alone))
    progress("Comparing listings", 1.0)
    return compared, log_odds

"""The pairs around a question, and the evidence about each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from prodsim_core.matching.candidates import NEAREST, find_candidates, method_scores
from prodsim_core.matching.context import Graph, pair_codes, pairs_of
from prodsim_core.matching.evidence import Evidence, gather_evidence
from prodsim_core.matching.families import RELATIVES, Families
from prodsim_core.matching.listings import Listing
from prodsim_core.matching.sources import Sources
from prodsim_core.runtime.progress import Progress, silent
from prodsim_core.search.index import place_in_run

_SURVEYED = 500
_PLAUSIBLE_SCORE, _CLOSEST = 0.5, 3
_PAIRS_AT_ONCE = 15_000


@dataclass(frozen=True)
class Survey:
    sources: Sources
    graph: Graph
    scores: np.ndarray
    """The search method's, for each of the graph's pairs."""
    _recent: dict[int, Listing] = field(default_factory=dict)
    """The last chunk's listings, many of which the next one needs."""

    @cached_property
    def relatives(self) -> np.ndarray:
        return self.graph.best(np.nan_to_num(self.scores), self.graph.found, RELATIVES)[0]

    def batches(self, places: np.ndarray) -> list[np.ndarray]:
        """Those of the graph's pairs, in batches that share many listings, so that each is read few times."""
        if not len(places):
            return []
        left, right, size = self.graph.left[places], self.graph.right[places], len(self.sources)
        position = np.argsort(
            reverse_cuthill_mckee(csr_array((np.ones(len(left)), (left, right)), (size, size)))
        )
        ordered = places[np.argsort(np.minimum(position[left], position[right]), kind="stable")]
        return np.array_split(ordered, len(places) // _PAIRS_AT_ONCE + 1)

    def chunk(self, places: np.ndarray) -> "Chunk":
        numbers, sides = np.unique([self.graph.left[places], self.graph.right[places]], return_inverse=True)
        recent = self._recent
        new = numbers[~np.isin(numbers, list(recent))]
        recent |= zip(new.tolist(), self.sources.listings(new), strict=True)
        listings = {number: recent[number] for number in numbers.tolist()}
        recent.clear()
        recent |= listings
        return Chunk(self, places, numbers, list(listings.values()), *sides.reshape(2, -1))

    def chunks(self, places: np.ndarray) -> Iterator["Chunk"]:
        return map(self.chunk, self.batches(places))


@dataclass(frozen=True)
class Chunk:
    survey: Survey
    places: np.ndarray
    numbers: np.ndarray
    listings: list[Listing]
    left: np.ndarray
    """Positions in `listings`, like `right`."""
    right: np.ndarray

    def differing_words(self) -> list[set[str]]:
        words = [listing.places.keys() for listing in self.listings]
        return [words[left] ^ words[right] for left, right in zip(self.left, self.right, strict=True)]

    def evidence(self) -> Evidence:
        listed = self.survey.sources.listed
        scores = np.where(listed.method == "hybrid", self.survey.scores[self.places], np.nan)
        across = self.survey.graph.across[self.places]
        sides, relatives = (self.left, self.right), self.survey.relatives[self.numbers]
        families = Families.of(self.survey.sources, relatives, self.numbers, *sides)
        return gather_evidence(self.listings, *sides, families, scores, across, listed.counts.titles)


def survey_catalog(
    sources: Sources, asked: tuple[np.ndarray, np.ndarray], whole: bool, progress: Progress = silent
) -> Survey:
    """The `whole` catalog's pairs, or those around the `asked` ones."""
    surveyed = sources.listed.spread(_SURVEYED)
    searched = np.arange(len(sources)) if whole else np.unique(np.r_[surveyed, *asked])
    left, right = find_candidates(sources, searched, progress=progress)
    if not whole:  # A rival's own rivals decide how serious it is.
        rivals = right[np.isin(left, asked) & (method_scores(sources, left, right) >= _PLAUSIBLE_SCORE)]
        further = find_candidates(sources, np.setdiff1d(rivals, searched), progress=progress)
        left, right = np.concatenate([(left, right), further], axis=1)
    return _survey(sources, pair_codes(left, right), asked, surveyed)


def survey_outside(
    sources: Sources, asked: tuple[np.ndarray, np.ndarray], k: int = NEAREST, progress: Progress = silent
) -> Survey:
    """Every outside listing with its candidates."""
    outside = np.arange(len(sources.listed), len(sources))
    return _survey(sources, pair_codes(*find_candidates(sources, outside, k, progress)), asked, outside)


def _survey(
    sources: Sources, found: np.ndarray, asked: tuple[np.ndarray, np.ndarray], surveyed: np.ndarray
) -> Survey:
    found = np.unique(found)
    scores = method_scores(sources, *pairs_of(found))
    closing = _between_rivals(*pairs_of(found), scores)
    more = np.setdiff1d(np.r_[closing, pair_codes(*asked)], found)
    order = np.argsort(codes := np.r_[found, more])
    scores = np.r_[scores, method_scores(sources, *pairs_of(more))][order]
    left, right = pairs_of(codes[order])
    listed = len(sources.listed)
    is_found = np.isin(codes[order], np.r_[found, closing])
    across = (left >= listed) & (right < listed)
    return Survey(sources, Graph(left, right, is_found, across, surveyed, 1 - listed / len(sources)), scores)


def _between_rivals(left: np.ndarray, right: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Pairs of one listing's closest candidates: if they are twins themselves, both can be right."""
    plausible = scores >= _PLAUSIBLE_SCORE
    one, other = np.r_[left[plausible], right[plausible]], np.r_[right[plausible], left[plausible]]
    order = np.lexsort((-np.tile(scores[plausible], 2), one))
    other, places = other[order], place_in_run(one[order])
    later = [(np.flatnonzero((places >= step) & (places < _CLOSEST)), step) for step in range(1, _CLOSEST)]
    return np.concatenate([pair_codes(other[rows], other[rows - step]) for rows, step in later])

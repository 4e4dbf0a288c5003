"""The pairs around a question: each listing with its look-alikes, and any pairs that were asked about."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prodsim_core.comparison.lexicon import overlaps
from prodsim_core.comparison.shop import COPY
from prodsim_core.comparison.words import IN_BRAND
from prodsim_core.features.reading import STARTS
from prodsim_core.runtime.compiled import compiled
from prodsim_core.vectors.encoding import Encoding, Pairs
from prodsim_core.vectors.postings import distinct, place_in_run

_CLOSEST, _CLOSE_OVERLAP = 3, 0.5


def pair_codes(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.maximum(one, other).astype(np.int64) << 32 | np.minimum(one, other)


def pairs_of(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return codes >> 32, codes & 0xFFFFFFFF


def repeats(keys: np.ndarray) -> np.ndarray:
    """How often each key has occurred before."""
    order, counts = np.argsort(keys, kind="stable"), np.empty(len(keys), dtype=np.int64)
    counts[order] = place_in_run(keys[order])
    return counts


@dataclass(frozen=True)
class Survey:
    """Pairs of rows of `listings`, each once, with `left` above `right`, and sorted. Foreign listings come last."""

    listings: Encoding
    foreign: np.ndarray
    left: np.ndarray
    right: np.ndarray
    overlap: np.ndarray
    found: np.ndarray
    """Whether a search gave the pair. One that was merely asked about is no rival to others, and teaches nothing."""

    @classmethod
    def of(cls, listings: Encoding, foreign: np.ndarray, found: np.ndarray, asked: np.ndarray) -> "Survey":
        """`found` and `asked` are `pair_codes`."""

        def with_pairs(codes: np.ndarray) -> "Survey":
            left, right = pairs_of(codes)
            overlap = overlaps(Pairs(listings, left, listings, right))
            return cls(listings, foreign, left, right, overlap, np.isin(codes, found, assume_unique=True))

        found = distinct(found)
        closing = with_pairs(found)._between_rivals() if foreign.any() else asked[:0]
        return with_pairs(distinct(np.concatenate([found, asked, closing])))

    def __len__(self) -> int:
        return len(self.left)

    @cached_property
    def across(self) -> np.ndarray:
        return self.foreign[self.left] != self.foreign[self.right]

    @cached_property
    def copies(self) -> np.ndarray:
        """Equal among the listings of one shop that say the same."""
        return self.listings.parts["identity"][:, COPY] + self.foreign

    @cached_property
    def brand_bits(self) -> np.ndarray:
        """For each listing, a bit for each of its words that is in its brand."""
        letters, offsets = self.listings.parts["letters"], self.listings.parts["words"].indptr
        words = np.flatnonzero(letters.data[letters.data & STARTS > 0] & IN_BRAND)
        rows = offsets.searchsorted(words, side="right") - 1
        return np.bincount(rows, 2.0 ** (words - offsets[rows]), len(self.listings)).astype(np.int64)

    def places(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Where these pairs are, in either order, or -1."""
        wanted = pair_codes(one, other)
        places = _places(self._firsts, self.right, *pairs_of(wanted.ravel()))
        return places.reshape(wanted.shape)

    @cached_property
    def _firsts(self) -> np.ndarray:
        """Where the pairs of each left listing begin."""
        return np.searchsorted(self.left, np.arange(len(self.listings) + 1))

    def best(self, values: np.ndarray, most: int, above: float = -np.inf) -> np.ndarray:
        """Listings × the places of their found pairs with the highest values, or -1. Copies count once."""
        return _best(
            self.left, self.right, values.astype(np.float32), self.found & (values > above), self.copies, most
        )

    def partners(self, places: np.ndarray, listings: np.ndarray) -> np.ndarray:
        return self.left[places] + self.right[places] - listings

    def _between_rivals(self) -> np.ndarray:
        """Pairs of one listing's closest candidates: if they are twins themselves, both can be right."""
        if not len(self):
            return self.left
        places = self.best(self.overlap, _CLOSEST)
        partners = self.partners(places, np.arange(len(places))[:, None])
        close = (places >= 0) & (self.overlap[places] >= _CLOSE_OVERLAP)
        firsts, seconds = np.triu_indices(_CLOSEST, 1)
        return pair_codes(partners[:, firsts], partners[:, seconds])[close[:, seconds]]


@compiled
def _places(firsts: np.ndarray, rights: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    places = np.full(len(left), -1)
    for pair in range(len(left)):
        first, end = firsts[left[pair]], firsts[left[pair] + 1]
        place = first + np.searchsorted(rights[first:end], right[pair])
        if place < end and rights[place] == right[pair]:
            places[pair] = place
    return places


@compiled
def _best(
    left: np.ndarray, right: np.ndarray, values: np.ndarray, wanted: np.ndarray, copies: np.ndarray, most: int
) -> np.ndarray:
    best = np.full((len(copies), most), -1)
    for side in range(2 * len(left)):
        place = side // 2
        one, other = (left[place], right[place]) if side % 2 else (right[place], left[place])
        if not wanted[place] or copies[one] == copies[other]:
            continue
        # It takes the slot of its copy, or else an empty one or the last, and then moves up.
        own, slot = best[one], most - 1
        for rank in range(most - 1, -1, -1):
            if own[rank] < 0 or copies[left[own[rank]] + right[own[rank]] - one] == copies[other]:
                slot = rank
        if own[slot] < 0 or values[own[slot]] < values[place]:
            while slot > 0 and values[own[slot - 1]] < values[place]:
                own[slot] = own[slot - 1]
                slot -= 1
            own[slot] = place
    return best

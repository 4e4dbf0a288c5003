"""What two listings' pictures say about their being one product."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from prodsim_core.matching.candidates import encoded_pairs
from prodsim_core.matching.listings import Listing
from prodsim_core.matching.sources import Sources
from prodsim_core.pictures.alignment import is_same_photo
from prodsim_core.pictures.decoding import NoPicture
from prodsim_core.search.index import place_in_run

NOTHING, UNLIKE, OTHER_PHOTO, SAME_PHOTO, SIBLINGS_PHOTO = range(5)
"""`SIBLINGS_PHOTO` is one photo under titles that differ by a word, as with two flavours."""
_ALIKE_FROM, _CLOSEST = 0.6, 3
_MOST_SWAPPED = 3
_SURE, _DOUBTFUL, _STEP = 2.5, -0.5, 1.5


def compare_pictures(sources: Sources, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each pair `NOTHING` if a side has no picture, else `UNLIKE`, `OTHER_PHOTO` or `SAME_PHOTO`."""
    if not (pictures := sources.listed.pictures) or not sources.listed.picture_searcher:
        return np.full(len(left), NOTHING, dtype=np.int8)
    alike = np.empty(len(left), dtype=np.float32)
    for which, pairs in encoded_pairs(sources.listed.picture_searcher, sources, left, right):
        alike[which] = np.where(pairs.known, pairs.dot("dense"), np.nan)
    outcomes = np.select([np.isnan(alike), alike < _ALIKE_FROM], [NOTHING, UNLIKE], OTHER_PHOTO).astype(
        np.int8
    )
    digests, opened = sources.digests, lru_cache(256)(pictures.thumbnails.open)
    outcomes[(outcomes != NOTHING) & (digests[left] == digests[right])] = SAME_PHOTO
    # Laying pictures over each other takes milliseconds, so only each listing's closest are tried.
    close = np.tile(np.flatnonzero(outcomes == OTHER_PHOTO), 2)
    owners = np.r_[left[close[: len(close) // 2]], right[close[: len(close) // 2]]]
    order = np.lexsort((-alike[close], owners))
    for place in np.unique(close[order][place_in_run(owners[order]) < _CLOSEST]):
        with suppress(NoPicture):
            if is_same_photo(opened(digests[left[place]]), opened(digests[right[place]])):
                outcomes[place] = SAME_PHOTO
    return outcomes


def beside_titles(outcome: int, left: Listing, right: Listing) -> int:
    """What `compare_pictures` found, in the light of what the listings say."""
    if outcome != SAME_PHOTO:
        return NOTHING if left.models.keys() & right.models.keys() else outcome
    ours, theirs = left.lacking_in(right), right.lacking_in(left)
    shared = len(left.places.keys() & right.places.keys())
    siblings = ours and theirs and len(ours) + len(theirs) <= _MOST_SWAPPED and shared >= 2
    return SIBLINGS_PHOTO if siblings else SAME_PHOTO


def with_photos(
    log_odds: np.ndarray, photos: np.ndarray, conflict: np.ndarray, across: np.ndarray
) -> np.ndarray:
    """No public set has pictures to learn from, so these are rules.

    Two shops may photograph one product quite differently. But where one shop has two photos under one title, they
    mostly show two products, so a person must decide.
    """
    return np.select(
        [
            conflict,
            photos == SAME_PHOTO,
            photos == SIBLINGS_PHOTO,
            (photos != NOTHING) & ~across,
            photos == UNLIKE,
        ],
        [
            log_odds,
            np.maximum(log_odds + _STEP, _SURE),
            np.maximum(log_odds, _DOUBTFUL),
            np.minimum(log_odds - _STEP, _DOUBTFUL),
            log_odds - _STEP,
        ],
        log_odds,
    )

"""What two listings' pictures say about their being one product."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from prodsim_core.comparison.rounds import Round
from prodsim_core.features.statements import AGREE, FACTS
from prodsim_core.indexes.index import place_in_run
from prodsim_core.matching.sources import Sources
from prodsim_core.pictures.alignment import is_same_photo
from prodsim_core.pictures.decoder import NoPicture
from prodsim_core.pictures.thumbnails import digests_of
from prodsim_core.vectors.encoding import Pairs

NOTHING, UNLIKE, OTHER_PHOTO, SAME_PHOTO, SIBLINGS_PHOTO = range(5)
"""`SIBLINGS_PHOTO` is one photo under titles that differ by a word, as with two flavours."""
_ALIKE_FROM, _CLOSEST = 0.6, 3
_MOST_SWAPPED = 3
_SURE, _DOUBTFUL, _STEP = 2.5, -0.5, 1.5


def compare_pictures(sources: Sources, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For pairs of the asking and the catalog: `NOTHING` if a side has no picture, else how they compare."""
    build, searcher = sources.listed.build, sources.listed.picture_searcher
    if not (pictures := build.pictures) or not searcher:
        return np.full(len(left), NOTHING, dtype=np.int8)
    pairs = Pairs(sources.asking_pictures, left, searcher.catalog, right)
    alike = np.where(pairs.known, pairs.dot("dense"), np.nan)
    outcomes = np.select([np.isnan(alike), alike < _ALIKE_FROM], [NOTHING, UNLIKE], OTHER_PHOTO).astype(
        np.int8
    )
    theirs, ours = (
        digests_of(images).to_numpy() for images in (sources.column("image"), build.column("image"))
    )
    opened = lru_cache(256)(pictures.thumbnails.open)
    outcomes[(outcomes != NOTHING) & (theirs[left] == ours[right])] = SAME_PHOTO
    # Laying pictures over each other takes milliseconds, so only each listing's closest are tried.
    close = np.tile(np.flatnonzero(outcomes == OTHER_PHOTO), 2)
    owners = np.r_[
        left[close[: len(close) // 2]] + len(ours) * bool(sources.outside), right[close[: len(close) // 2]]
    ]
    order = np.lexsort((-alike[close], owners))
    for place in np.unique(close[order][place_in_run(owners[order]) < _CLOSEST]):
        with suppress(NoPicture):
            if is_same_photo(opened(theirs[left[place]]), opened(ours[right[place]])):
                outcomes[place] = SAME_PHOTO
    return outcomes


def beside_titles(outcomes: np.ndarray, compared: Round) -> np.ndarray:
    """What `compare_pictures` found, in the light of what the listings say."""
    if not outcomes.any():
        return outcomes
    lacking, shared = compared.lacking, np.bitwise_count(compared.found)
    siblings = lacking.all(axis=1) & (lacking.sum(axis=1) <= _MOST_SWAPPED) & (shared.min(axis=1) >= 2)
    same_model = compared.facts[:, list(FACTS).index("model")] == AGREE
    return np.where(
        outcomes == SAME_PHOTO, np.where(siblings, SIBLINGS_PHOTO, outcomes), outcomes * ~same_model
    )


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

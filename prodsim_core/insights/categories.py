"""Products whose titles point to another category than their own.

No method's vectors are used: some read the category, and others have learnt it by heart. Each title is
compared with the rest of the catalog, itself and its relistings left out.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from prodsim_core.builds.brief import brief
from prodsim_core.builds.build import Build
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.features.tokens import Tokens
from prodsim_core.runtime.cache import Result
from prodsim_core.runtime.progress import Progress
from prodsim_core.vectors.encoding import Matrix, unit_rows
from prodsim_core.vectors.postings import Postings, entry_rows, keep_entries

SMALLEST_CATEGORY = 5
_LEAST_SCORE = 0.3
_VOTERS = 15
_POSTINGS_A_TITLE = 2_000
_TITLES_A_WORD = 3_000
_CELLS_AT_ONCE = 4_000_000
_STAGE = "Comparing each title with each category"


def find_wrong_categories(build: Build, progress: Progress) -> Result:
    facets = build.facets
    progress("Reading the titles", 0.0)
    listing = facets.title_group.astype(np.int64) * len(facets.categories) + facets.category
    _, firsts, distinct = np.unique(listing, return_index=True, return_inverse=True)
    filed = np.array([path != "" for path in facets.categories])
    judged = filed & (np.bincount(facets.category[firsts], minlength=len(filed)) >= SMALLEST_CATEGORY)
    asked = judged[facets.category[firsts]]
    scores, suggested = np.zeros(len(firsts)), np.zeros(len(firsts), dtype=np.int64)
    if judged.sum() >= 2:
        codes, own = np.unique(facets.category[firsts[asked]], return_inverse=True)
        titles = build.column("title").take(firsts[asked]).tolist()
        scores[asked], better = suspicion(titles, own, progress)
        suggested[asked] = codes[better]
    # Where titles often point elsewhere, it takes more evidence to blame the category.
    astray = float((scores > 0).sum() / max(asked.sum(), 1))
    rows = np.flatnonzero(scores[distinct] >= _LEAST_SCORE + 0.3 * astray)
    found = brief(build, rows).assign(
        suggested=pd.array(facets.categories, dtype="str").take(suggested[distinct[rows]]),
        score=scores[distinct[rows]].round(3),
    )
    pairs = zip(found["category"].tolist(), found["suggested"].tolist(), strict=True)
    found = found[np.array([not _same_branch(*pair) for pair in pairs], dtype=bool)]
    notes = []
    if astray > 0.3:
        notes.append(f"Expect false alarms: here {astray:.0%} of all titles lean towards another category.")
    if unjudged := int((~judged[facets.category]).sum()):
        notes.append(
            f"{unjudged:,} products were not checked: they have no category, "
            f"or one with fewer than {SMALLEST_CATEGORY} titles."
        )
    return Result(found.sort_values("score", ascending=False, kind="stable"), {"notes": notes})


def suspicion(titles: list[str], own: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """For each title a score below 1 that is above 0 when another category fits it better, and that category.

    A category's fit is the title's cosine to its centre, plus its share of the most similar titles' votes.
    """
    vectors = _weighted_words(titles)
    members = csr_array((np.ones(len(own), dtype=np.float32), (np.arange(len(own)), own)))
    sums = csr_array(vectors.T @ members)
    lengths = np.sqrt(sums.multiply(sums).sum(axis=0)).clip(min=1e-6)
    postings = Postings.of(_thinned(vectors))
    (own_fit, best_fit, breadth), best = np.zeros((3, len(own))), np.zeros_like(own)
    step = min(20_000, max(1, _CELLS_AT_ONCE // len(lengths)))
    for start in range(0, len(own), step):
        progress(_STAGE, start / len(own))
        chunk = slice(start, start + step)
        asked = vectors[chunk]
        at_own = np.arange(asked.shape[0]), own[chunk]
        dots, itself = (asked @ sums).toarray(), asked.multiply(asked).sum(axis=1)
        fits = dots / lengths
        others = np.sqrt((lengths[own[chunk]] ** 2 - 2 * dots[at_own] + itself).clip(min=1e-6))
        fits[at_own] = (dots[at_own] - itself).clip(min=0) / others
        similar = postings.rough_top(asked, _VOTERS + 1, _POSTINGS_A_TITLE)
        similar.data = np.where(similar.indices == entry_rows(similar) + start, 0, similar.data**2)
        votes = (similar @ members).toarray()
        fits += 0.5 * votes / (votes.sum(axis=1, keepdims=True) + 0.05)
        own_fit[chunk], fits[at_own] = fits[at_own], -1
        # One or two titles may share a rare word with this one by chance.
        voters = ((similar > 0) @ members).toarray() ** 2
        breadths = voters / (voters + 2)
        best[chunk] = (fits * breadths).argmax(axis=1)
        at_best = at_own[0], best[chunk]
        best_fit[chunk], breadth[chunk] = (fits * breadths)[at_best].clip(min=0), breadths[at_best]
    # Between two categories that use the same words, the choice is often a matter of taste.
    overlap = _overlap(unit_rows(csr_array(sums.T)), own, best)
    return breadth * (best_fit - own_fit) / (best_fit * (1 + 2 * overlap) + 4 * own_fit + 0.1), best


def _weighted_words(titles: list[str]) -> Matrix:
    words = Tokens.words_of(titles).own_counts()
    titles_with = np.bincount(words.indices)
    weights = np.log((len(titles) + 1) / titles_with) * np.where(titles_with > 1, 1, 0.5)
    words.data = weights[words.indices].astype(np.float32)
    return unit_rows(words)


def _thinned(vectors: Matrix) -> Matrix:
    """A common word keeps a random share of its titles, or the work would grow with the catalog squared."""
    titles_with = np.bincount(vectors.indices)[vectors.indices]
    return keep_entries(vectors, np.random.default_rng(0).random(vectors.nnz) * titles_with < _TITLES_A_WORD)


def _overlap(centres: Matrix, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    overlap = np.zeros(len(own))
    step = max(1, _CELLS_AT_ONCE // centres.shape[0])
    for start in range(0, centres.shape[0], step):
        rows = np.flatnonzero((own >= start) & (own < start + step))
        overlap[rows] = (centres[start : start + step] @ centres.T).toarray()[own[rows] - start, other[rows]]
    return overlap


def _same_branch(first: str, second: str) -> bool:
    """A wider or a narrower category is not a different one."""
    shorter, longer = sorted((first, second), key=len)
    return longer.startswith(shorter + CATEGORY_SEPARATOR)

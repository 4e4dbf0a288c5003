"""How well a product fits a category, judged by the rest of the catalog: itself is always left out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack
from scipy.special import softmax

from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.features.bags import first_entries, most_similar, weighted_words
from prodsim_core.features.tokens import Tokens
from prodsim_core.runtime.progress import Progress
from prodsim_core.vectors.encoding import Matrix, unit_rows
from prodsim_core.vectors.postings import entry_rows

SHOWN_NEIGHBOURS = 10
_VOTERS = 30
_GUESSES = 5
_CELLS_AT_ONCE = 2_000_000
_PRIOR_WEIGHT, _PRIOR_FLOOR = 60, 0.03
_DESCRIPTION_LENGTH = 400
# Beyond the sample, a product is left in peace if its words give its own category this chance.
_SAMPLE, _AT_HOME = 80_000, 0.5


@dataclass(frozen=True)
class CategoryFit:
    """Of the products that were examined: all of a small catalog; of a large one, a sample and the doubtful."""

    rows: np.ndarray
    sampled: np.ndarray
    """Whether each is one of the random sample, from which alone anything may be learnt."""
    signals: np.ndarray
    """Products × candidate categories × signals."""
    best: np.ndarray
    """The category that each product fits best."""
    neighbours: np.ndarray
    """Products × `SHOWN_NEIGHBOURS`, most similar first, as rows of the whole; -1 where there are fewer."""


def measure_fit(
    products: pd.DataFrame, candidates: np.ndarray, paths: list[str], progress: Progress
) -> CategoryFit:
    """`candidates` is products × places in `paths`; its first column is where each product is filed."""
    vectors, names = _vectors(products, paths)
    words = _CategoryWords(csr_array(vectors.T @ _one_hot(candidates[:, 0], len(paths)) + names.T))
    step = min(20_000, max(1, _CELLS_AT_ONCE // len(paths)))
    sampled = np.random.default_rng(0).permutation(len(products)) < _SAMPLE
    at_home = np.zeros(len(products), dtype=np.float32)
    for rows in np.array_split(np.flatnonzero(~sampled), 1 + len(products) // step):
        if len(rows):
            progress("Looking for products that do not fit", rows[0] / len(products))
            at_home[rows] = _at(words.chances(vectors[rows], candidates[rows, 0]), candidates[rows, :1])[:, 0]
    order, count = np.argsort(at_home >= _AT_HOME, kind="stable"), int(np.sum(at_home < _AT_HOME))
    vectors, candidates, at_home = vectors[order], candidates[order], at_home[order]

    own, width = candidates[:, 0], min(_GUESSES, len(paths))
    members = _one_hot(own, len(paths))
    branches = [branch_codes(paths, depth) for depth in (1, -1)]
    guesses, beliefs = own[:, None].repeat(width, axis=1), at_home[:, None] * (np.arange(width) == 0)
    parts = []
    for number, similar in enumerate(most_similar(vectors, _VOTERS, step, np.arange(count))):
        chunk = slice(number * step, number * step + similar.shape[0])
        progress("Comparing each product with each category", chunk.start / count)
        neighbours = first_entries(similar, SHOWN_NEIGHBOURS)[0]  # Before `power` sorts each row by column.
        votes = (similar.power(2) @ members).toarray()
        votes /= votes.sum(axis=1, keepdims=True) + 0.05
        chances = words.chances(vectors[chunk], own[chunk])
        belief, asked = (chances + votes) / 2, candidates[chunk]
        signals = [
            *_asked_and_best(votes, asked, 0.005),
            *_asked_and_best(words.cosines(vectors[chunk], own[chunk]), asked, 0.02),
            *_asked_and_best(chances, asked, 1e-7),
            *(np.log(_at(belief @ _one_hot(codes), codes[asked]) + 1e-4) for codes in branches),
        ]
        guesses[chunk] = np.argpartition(-belief, width - 1, axis=1)[:, :width]
        beliefs[chunk] = _at(belief, guesses[chunk])
        parts.append((np.stack(signals, axis=2), neighbours))
    direct, neighbours = (np.concatenate(part) for part in zip(*parts, strict=True))
    of_category = _category_signals(candidates, guesses, beliefs, branches, count)
    return CategoryFit(
        order[:count],
        sampled[order[:count]],
        np.concatenate([direct, of_category], axis=2, dtype=np.float32),
        guesses[np.arange(count), beliefs[:count].argmax(axis=1)],
        np.where(neighbours >= 0, order[neighbours], -1),
    )


class _CategoryWords:
    def __init__(self, sums: Matrix) -> None:
        """`sums` is words × categories."""
        self._lengths = np.sqrt(sums.power(2).sum(axis=0)).clip(min=1e-6)
        self._sums = sums
        self._prior = _PRIOR_WEIGHT * sums.sum(axis=1) / max(sums.sum(), 1) + _PRIOR_FLOOR
        self._weights = sums.copy()
        self._weights.data = np.log1p(sums.data / self._prior[entry_rows(sums)])
        self._length_cost = np.log1p(sums.sum(axis=0) / self._prior.sum())

    def cosines(self, vectors: Matrix, own: np.ndarray) -> np.ndarray:
        """To each category's centre."""
        dots, at_own = (vectors @ self._sums).toarray(), (np.arange(len(own)), own)
        without_itself = np.sqrt((self._lengths[own] ** 2 - 2 * dots[at_own] + 1).clip(min=1e-3))
        cosines: np.ndarray = dots / self._lengths
        cosines[at_own] = (dots[at_own] - 1).clip(min=0) / without_itself
        return cosines

    def chances(self, vectors: Matrix, own: np.ndarray) -> np.ndarray:
        """By naive Bayes."""
        scores, rows = (vectors @ self._weights).toarray(), entry_rows(vectors)
        of_others = (self._sums[vectors.indices, own[rows]] - vectors.data).clip(min=0) if len(rows) else 0
        own_words = vectors.data * np.log1p(of_others / self._prior[vectors.indices])
        scores[np.arange(len(own)), own] = np.bincount(rows, own_words, len(own))
        return np.asarray(softmax(scores - np.outer(vectors.sum(axis=1), self._length_cost), axis=1))


def _category_signals(
    candidates: np.ndarray, guesses: np.ndarray, beliefs: np.ndarray, branches: list[np.ndarray], count: int
) -> np.ndarray:
    """How often the shop files such products under the candidate, how well titles reveal it, and its size.

    For the first `count` products.
    """
    own, width = candidates[:, 0], len(branches[0])
    shares = beliefs**2 / (beliefs**2).sum(axis=1, keepdims=True)
    filed_as = csr_array((shares.ravel(), (guesses.ravel(), own.repeat(guesses.shape[1]))), (width, width))
    in_own = (beliefs * (guesses == own[:, None])).sum(axis=1)
    candidates, guesses, shares = candidates[:count], guesses[:count], shares[:count]
    is_own, others = candidates == candidates[:, :1], _others_in(candidates, own)
    weights = shares / (filed_as.sum(axis=1)[guesses] - shares + 2)
    usual = -(is_own * (weights * shares).sum(axis=1, keepdims=True))
    for guess, weight in zip(guesses.T, weights.T, strict=True):
        usual += weight[:, None] * np.stack([filed_as[guess, asked] for asked in candidates.T], axis=1)
    revealed = np.bincount(own, in_own, width)[candidates] - is_own * in_own[:count, None]
    signals = [
        np.log(usual.clip(min=0) + 0.002 * (others + 1) / len(own)),
        (revealed + 0.2) / (others + 2),
        np.log(others + 1),
        *(np.log(_others_in(codes[candidates], codes[own]) + 1) for codes in branches),
    ]
    return np.stack(signals, axis=2, dtype=np.float32)


def _others_in(candidates: np.ndarray, filed: np.ndarray) -> np.ndarray:
    sizes = np.bincount(filed, minlength=candidates.max() + 1)
    return np.asarray(sizes[candidates] - (candidates == candidates[:, :1]))


def _vectors(products: pd.DataFrame, paths: list[str]) -> tuple[Matrix, Matrix]:
    """The products, and the categories' own names, which tell what a small category holds."""
    blank = [""] * len(paths)
    titles = Tokens.words_of(products["title"].tolist() + paths)
    descriptions = Tokens.words_of(products["description"].str[:_DESCRIPTION_LENGTH].tolist() + blank)
    brands = Tokens.of([brand] if brand else [] for brand in products["brand"].tolist() + blank)
    blocks = [
        weighted_words(titles),
        weighted_words(titles, 4),
        0.5 * weighted_words(brands),
        weighted_words(descriptions, 6),
    ]
    vectors = unit_rows(csr_array(hstack(blocks, format="csr")))
    return vectors[: len(products)], vectors[len(products) :]


def branch_codes(paths: list[str], depth: int) -> np.ndarray:
    """A number for each path's first `depth` levels; -1 gives its parent."""
    cut = [CATEGORY_SEPARATOR.join(path.split(CATEGORY_SEPARATOR)[:depth]) for path in paths]
    return pd.factorize(np.array(cut, dtype=object))[0]


def _asked_and_best(shares: np.ndarray, asked: np.ndarray, floor: float) -> list[np.ndarray]:
    best = np.broadcast_to(shares.max(axis=1, keepdims=True), asked.shape)
    return [np.log(_at(shares, asked) + floor), np.log(best + floor)]


def _at(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.take_along_axis(matrix, columns, axis=1)


def _one_hot(codes: np.ndarray, width: int = 0) -> Matrix:
    ones, shape = np.ones(len(codes), dtype=np.float32), (len(codes), width or codes.max() + 1)
    return csr_array((ones, (np.arange(len(codes)), codes)), shape=shape)

"""What probable twins teach, with no labels: which words a shop drops, its synonyms, and what its columns are worth.

These are Fellegi and Sunter's m and u: how often something agrees among twins, and how often among their rivals.
A listing's own pairs are left out of what is learnt about it, or a guess would confirm itself.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from prodsim_core.comparison.alignment import DISORDERED, FOUND, LEARNT_BYTES
from prodsim_core.comparison.evidence import LearntWords, gather_evidence
from prodsim_core.comparison.habits import as_bytes
from prodsim_core.comparison.shop import BRAND, CATEGORY
from prodsim_core.comparison.survey import Survey
from prodsim_core.features.statements import CONFLICT
from prodsim_core.vectors.encoding import Encoding
from prodsim_core.vectors.postings import entry_rows, spans

_RIVALS = 5
_UNLIKELY = 0.05
_FEWEST_PRICES = 3
_PRICE_STEPS = (0.03, 0.2)
_NOTABLE_WORTH = 0.15
_TWINS_SEEN, _LEAST_SEEN = 2, 20
"""The column of `LearntWords.learnt` that says how many twins had the word, and its value for a quarter of one."""
_STYLE_SAMPLE = 5_000


@dataclass(frozen=True)
class Lesson:
    wording: LearntWords
    style: np.ndarray
    worths: np.ndarray
    """Pairs × how much likelier its brands, categories and price gap are among twins than among rivals."""
    price_shift: float
    """The usual log ratio of the two shops' prices, or NaN while it is unknown."""
    twins: float = 0

    @classmethod
    def first(cls, survey: Survey) -> "Lesson":
        """Before anything is learnt."""
        worths = np.zeros((len(survey), 2 + len(_PRICE_STEPS)), dtype=np.float16)
        one_shop = not survey.foreign.any()
        style = _style(survey) if one_shop else np.zeros(5)
        return cls(LearntWords.unknown(survey.foreign), style, worths, 0 if one_shop else np.nan)

    def next(self, survey: Survey, chance: np.ndarray, found: np.ndarray) -> "Lesson":
        """`chance` is each pair's probability, and `found` its `Evidence.found`."""
        weights = _twins_and_rivals(survey, chance)
        gaps, identity = _price_gaps(survey, slice(None)), survey.listings.parts["identity"]
        shift = _median(gaps, weights[:, 0]) if survey.foreign.any() else 0
        outcomes = [_outcomes(survey, identity[:, column]) for column in (BRAND, CATEGORY)]
        outcomes += [np.where(gaps == 0, np.inf, np.round((gaps - shift) / step)) for step in _PRICE_STEPS]
        worths = np.column_stack([_worth(outcome, weights) for outcome in outcomes]).astype(np.float16)
        return Lesson(_wording(survey, weights, found), self.style, worths, shift, weights[:, 0].sum())

    @property
    def brands_go_together(self) -> np.ndarray:
        return np.asarray(self.worths[:, 0] > _NOTABLE_WORTH)

    def setting(self, survey: Survey, places: np.ndarray) -> np.ndarray:
        """These pairs × `SETTING_COLUMNS`."""
        across = survey.across[places]
        gaps = _price_gaps(survey, places)
        shifted = np.abs(gaps - np.where(across, self.price_shift, 0))
        priced, shifted = np.isfinite(shifted), np.nan_to_num(shifted)
        shops = np.tile([*self.style, self.twins / (self.twins + 100)], (len(across), 1))
        prices = [priced, priced & (gaps == 0), np.minimum(2 * shifted, 1), np.minimum(shifted / 2, 1)]
        return np.column_stack([across, shops, *prices, self.worths[places]])


@dataclass(frozen=True)
class WordLessons:
    """What a catalog's own twins taught about each word. The ranking keeps it with the build."""

    hashes: np.ndarray
    learnt: np.ndarray
    """With a last row of zeros, for any other word."""

    @classmethod
    def of(cls, survey: Survey, wording: LearntWords) -> Self:
        learnt = pd.DataFrame(wording.learnt).groupby(survey.listings.parts["words"].indices).mean()
        learnt = learnt[learnt[_TWINS_SEEN] >= _LEAST_SEEN]
        rows = np.vstack([learnt.to_numpy().round(), np.zeros(LEARNT_BYTES)])
        return cls(np.append(learnt.index, np.iinfo(np.int32).max).astype(np.int32), rows.astype(np.uint8))

    def wording(self, listings: Encoding) -> LearntWords:
        words = listings.parts["words"].indices
        places = self.hashes.searchsorted(words)
        learnt = self.learnt[np.where(self.hashes[places] == words, places, -1)]
        return LearntWords(
            np.zeros(len(listings), dtype=bool), learnt, np.full(len(words), -1, dtype=np.int32)
        )


def _style(survey: Survey) -> np.ndarray:
    """Whether near titles follow one shop's template, or were worded by many sellers."""
    places = survey.best(survey.overlap, 1)[:, 0]
    places = places[places >= 0][:: len(places) // _STYLE_SAMPLE + 1]
    left, right, overlap = survey.left[places], survey.right[places], survey.overlap[places]
    evidence = gather_evidence(survey.listings, left, right, overlap)
    titles = np.repeat(np.arange(2 * len(places)), np.diff(evidence.offsets))
    lacking, disordered = (
        np.bincount(titles, words, 2 * len(places)).reshape(-1, 2).max(axis=1, initial=0)
        for words in (evidence.words[:, FOUND] == 0, evidence.words[:, DISORDERED])
    )
    signs, weights = [disordered > 0, lacking == 1, (evidence.facts == CONFLICT).any(axis=1)], overlap**4
    shares = [(weights @ sign + 0.25) / (weights.sum() + 1) for sign in signs]
    return np.array([1, *shares, weights.sum() / (weights.sum() + 30)])


def _twins_and_rivals(survey: Survey, chance: np.ndarray) -> np.ndarray:
    """Pairs × how much each counts as twins, and as a twin's rival. A listing without a twin teaches nothing."""
    places = survey.best(chance, _RIVALS + 1)
    places = places[survey.foreign] if survey.foreign.any() else places
    chances = np.where(places >= 0, chance[places], 0)
    sure = np.where(chances[:, :1] > _UNLIKELY, chances[:, :1], 0)
    twins = chances * (chances > _UNLIKELY) / np.maximum(chances.sum(axis=1, keepdims=True), 1)
    rivals = sure * (1 - chances) / _RIVALS
    return np.column_stack(
        [np.bincount(places[places >= 0], each[places >= 0], len(survey)) for each in (twins, rivals)]
    )


def _price_gaps(survey: Survey, places: np.ndarray | slice) -> np.ndarray:
    prices = survey.listings.parts["log_price"][:, 0]
    gaps = prices[survey.left[places]] - prices[survey.right[places]]
    return np.where(survey.across[places], gaps, np.abs(gaps))


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    stated = np.isfinite(values)
    if weights[stated].sum() < _FEWEST_PRICES:
        return np.nan
    return float(np.quantile(values[stated], 0.5, weights=weights[stated], method="inverted_cdf"))


def _outcomes(survey: Survey, hashes: np.ndarray) -> np.ndarray:
    """A number for each pair of two values, or NaN where one is missing."""
    left, right = hashes[survey.left], hashes[survey.right]
    return np.where((left != 0) & (right != 0), (left + right * (1 + survey.across)) >> 12, np.nan)


def _worth(outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    codes = pd.factorize(outcomes)[0] + 1
    twins, rivals = (np.bincount(codes, each)[codes] - each for each in weights.T)
    usual = (weights[codes > 0, 0].sum() + 1) / (weights[codes > 0, 1].sum() + 1)
    return np.tanh(np.log((twins + 1).clip(1) / (usual * rivals + 1).clip(1)) / 2) * (codes > 0)


def _wording(survey: Survey, weights: np.ndarray, found: np.ndarray) -> LearntWords:
    words = survey.listings.parts["words"]
    kinds, names = pd.factorize(2 * words.indices.astype(np.int64) + survey.foreign[entry_rows(words)])
    used = np.flatnonzero(weights.any(axis=1))
    rows = np.column_stack([survey.left[used], survey.right[used]]).ravel()
    lengths = np.diff(words.indptr)[rows]
    entries, titles = spans(words.indptr[rows], lengths), np.repeat(np.arange(len(rows)), lengths)
    has = found[used].ravel()[titles] >> entries - words.indptr[rows][titles] & 1

    def from_others(each: np.ndarray) -> np.ndarray:
        own = np.bincount(entries, each, words.nnz)
        return (np.bincount(kinds, own)[kinds] - own).astype(np.float32).clip(0)

    shares, trust = [], []
    for weight in weights[used].T[:, titles // 2]:
        seen, usual = from_others(weight), (weight @ has + 1) / (weight.sum() + 2)
        shares.append((from_others(weight * has) + usual) / (seen + 1))
        trust.append(seen / (seen + 3))
    twins, rivals = (share.clip(1e-3, 1 - 1e-3) for share in shares)
    ratios = np.log(twins / rivals) / 3, np.log((1 - rivals) / (1 - twins)) / 4
    twin_weights = weights[used, 0][titles // 2]
    lacking = (has == 0) & (twin_weights > 0.1)
    synonyms, strengths = _synonyms(
        kinds[entries[lacking]], titles[lacking], twin_weights[lacking], len(names)
    )
    learnt = np.column_stack([as_bytes(each) for each in (*shares, *trust, *ratios, strengths[kinds])])
    return LearntWords(survey.foreign, learnt, (names[synonyms] // 2).astype(np.int32)[kinds])


def _synonyms(
    words: np.ndarray, titles: np.ndarray, weights: np.ndarray, count: int
) -> tuple[np.ndarray, ...]:
    """For each word, the one that twins most often have instead, and how firmly. Titles 2i and 2i + 1 are twins."""
    lacking = pd.DataFrame({"word": words, "title": titles, "weight": weights})
    instead = lacking.merge(pd.DataFrame({"other": words, "title": titles ^ 1}), on="title")
    together = instead.groupby(["word", "other"], as_index=False)["weight"].sum()
    uses = np.bincount(words, weights, count) + 1
    together["weight"] = (together["weight"] - 1) / np.sqrt(uses[together["word"]] * uses[together["other"]])
    best = together.sort_values("weight", kind="stable").drop_duplicates("word", keep="last")
    synonyms, strengths = np.zeros(count, dtype=np.int64), np.zeros(count)
    synonyms[best["word"]], strengths[best["word"]] = best["other"], np.sqrt(best["weight"].clip(0))
    return synonyms, strengths

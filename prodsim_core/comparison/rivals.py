"""What the other pairs say about a pair: rivals for either listing, and twins in common."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from prodsim_core.comparison.survey import Survey

CERTAIN = 9.0
"""Log odds go no further."""
HOPELESS = -6
"""A listing with lower log odds is no rival at all, so that unrelated rows move nothing."""
_RIVALS = 6


def twin_share(survey: Survey, log_odds: np.ndarray, best: np.ndarray) -> float:
    """How often a close listing is a twin. `best` is each listing's likeliest pair; an unrelated row has none."""
    best = best[best >= 0]
    closeness = survey.overlap[best] ** 4
    return float((closeness @ expit(log_odds[best]) + 1) / (closeness.sum() + 2))


@dataclass(frozen=True)
class RivalEvidence:
    survey: Survey
    own: np.ndarray
    """Each pair's log odds from its two listings."""
    known: np.ndarray
    """Its log odds as a rival of other pairs."""
    conflict: np.ndarray
    partners: np.ndarray
    """Listings × their likeliest partners, or -1."""
    odds: np.ndarray
    shops: tuple[bool, float]
    """Whether it is one catalog, and then its `twin_share`."""

    @classmethod
    def of(cls, survey: Survey, own: np.ndarray, known: np.ndarray, conflict: np.ndarray) -> Self:
        own, known = (np.clip(odds, -CERTAIN, CERTAIN).astype(np.float32) for odds in (own, known))
        places, one_shop = survey.best(known, _RIVALS + 1, above=HOPELESS), not survey.foreign.any()
        partners = np.where(places >= 0, survey.partners(places, np.arange(len(places))[:, None]), -1)
        odds = np.where(places >= 0, known[places], np.float32(HOPELESS))
        shops = one_shop, one_shop and twin_share(survey, known, places[:, 0])
        return cls(survey, own, known, conflict, partners, odds, shops)

    def about(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For these pairs: columns about both listings, and 2 × pairs × columns about each."""
        survey, own = self.survey, self.own[places]
        left, right, shops = survey.left[places], survey.right[places], np.tile(self.shops, (len(own), 1))
        both = np.column_stack([own / 4, expit(own), self.conflict[places], survey.overlap[places], shops])
        sides = self._view(left, right, own), self._view(right, left, own)
        return both.astype(np.float32), np.array(sides, dtype=np.float32)

    def _view(self, one: np.ndarray, other: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Columns about the `other` listing among the rivals for the `one`. A copy of it is no rival."""
        survey, partners, odds = self.survey, self.partners, self.odds
        is_other = survey.copies[partners[one]] == survey.copies[other][:, None]
        order = np.arange(_RIVALS) + np.maximum.accumulate(is_other, axis=1)[:, :-1]
        rivals, rival_odds = partners[one[:, None], order], odds[one[:, None], order]
        chance, weights = expit(rival_odds), np.exp(rival_odds - rival_odds[:, :1])
        # How each rival stands with the other listing: its twin, so no rival at all, or a stranger to it.
        link = survey.places(rivals.clip(0), other[:, None])
        linked = (link >= 0) & (rivals >= 0)
        link_odds = np.where(linked, self.known[link].clip(HOPELESS), HOPELESS)
        friendly = expit(link_odds)
        columns = [
            *(rival_odds[:, place] / 4 for place in (0, 1, 2, -1)),
            np.tanh((own - rival_odds[:, 0]) / 2),
            np.log1p(expit(2 * (rival_odds - own[:, None])).sum(axis=1)),
            np.minimum(rival_odds, link_odds).max(axis=1) / 4,
            np.minimum(rival_odds, -link_odds).max(axis=1) / 4,
            np.log1p((chance * friendly).sum(axis=1)),
            np.log1p((chance * (1 - friendly)).sum(axis=1)),
            (chance * link_odds).sum(axis=1) / (chance.sum(axis=1) + 0.3) / 4,
            (weights * link_odds).sum(axis=1) / weights.sum(axis=1) / 4,
            (chance * ~linked).max(axis=1),
            (chance * linked * self.conflict[link]).max(axis=1),
            # The best rival may itself have a better match.
            np.tanh((odds[rivals[:, 0], 0] - rival_odds[:, 0]) / 3) * (rivals[:, 0] >= 0),
            survey.foreign[one],
        ]
        return np.column_stack(columns)

"""What the other pairs say about a pair: rivals for either listing, and twins in common."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from prodsim_core.comparison.survey import Survey

CERTAIN = 9.0
"""Log odds go no further."""
_RIVALS = 6
_HOPELESS = -6
"""A listing with lower log odds is no rival at all, so that unrelated rows move nothing."""
_PAIRS_AT_ONCE = 8_192


def rival_evidence(
    survey: Survey, own: np.ndarray, known: np.ndarray, conflict: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For all the pairs, a few at a time: columns about both listings, and 2 × pairs × columns about each.

    `own` are the pairs' log odds from their two listings. As rivals they have the `known` ones.
    """
    own, known = (np.clip(odds, -CERTAIN, CERTAIN).astype(np.float32) for odds in (own, known))
    places = survey.best(known, _RIVALS + 1)
    places[known[places] <= _HOPELESS] = -1
    partners = np.where(places >= 0, survey.partners(places, np.arange(len(places))[:, None]), -1)
    odds = np.where(places >= 0, known[places], np.float32(_HOPELESS))
    one_shop = not survey.foreign.any()
    # How often a close listing is a twin, in a catalog. Unrelated rows have none that is close.
    closeness = (places[:, 0] >= 0) * survey.overlap[places[:, 0]] ** 4
    twins = one_shop * (closeness @ expit(odds[:, 0]) + 1) / (closeness.sum() + 2)
    for start in range(0, len(survey), _PAIRS_AT_ONCE):
        chunk = slice(start, start + _PAIRS_AT_ONCE)
        left, right, ours = survey.left[chunk], survey.right[chunk], own[chunk]
        shops = np.tile([one_shop, twins], (len(ours), 1))
        both = np.column_stack([ours / 4, expit(ours), conflict[chunk], survey.overlap[chunk], shops])
        sides = [
            _view(survey, known, conflict, partners, odds, one, other, ours)
            for one, other in ((left, right), (right, left))
        ]
        yield both.astype(np.float32), np.array(sides, dtype=np.float32)


def _view(
    survey: Survey,
    log_odds: np.ndarray,
    conflict: np.ndarray,
    partners: np.ndarray,
    odds: np.ndarray,
    one: np.ndarray,
    other: np.ndarray,
    own: np.ndarray,
) -> np.ndarray:
    """Columns about the `other` listing among the rivals for the `one`. A copy of it is no rival."""
    is_other = survey.copies[partners[one]] == survey.copies[other][:, None]
    order = np.arange(_RIVALS) + np.maximum.accumulate(is_other, axis=1)[:, :-1]
    rivals, rival_odds = partners[one[:, None], order], odds[one[:, None], order]
    chance, weights = expit(rival_odds), np.exp(rival_odds - rival_odds[:, :1])
    # How each rival stands with the other listing: its twin, so no rival at all, or a stranger to it.
    link = survey.places(rivals.clip(0), other[:, None])
    linked = (link >= 0) & (rivals >= 0)
    link_odds = np.where(linked, log_odds[link].clip(_HOPELESS), _HOPELESS)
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
        (chance * linked * conflict[link]).max(axis=1),
        # The best rival may itself have a better match.
        np.tanh((odds[rivals[:, 0], 0] - rival_odds[:, 0]) / 3) * (rivals[:, 0] >= 0),
        survey.foreign[one],
    ]
    return np.column_stack(columns)

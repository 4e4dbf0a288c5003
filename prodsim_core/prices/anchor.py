"""The last word on an estimate belongs to its comparables: the same product leads, and none is contradicted."""

from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import expit

from prodsim_core.features.relistings import first_of_each
from prodsim_core.prices.calibration import COVERAGE
from prodsim_core.prices.comparables import Comparables

SHOWN = 5
_SLIGHT = 0.02
# Only an equal title shows how twins are priced: within one catalog, a merely high score is mostly a sibling's.
_SURE_TWIN = 0.98
_LIKELY_TWIN, _SEVERAL = 0.93, 3
# A catalog with few twins of its own stays near these.
_USUAL_SPREAD, _USUAL_TWINS = 0.35, 15


class Anchoring(BaseModel, frozen=True):
    """Saved with each build."""

    elasticity: tuple[float, float]
    """The power of the contents, and of the pieces, that prices follow."""
    lead: float = 1.0
    """How far the same product's price overrules the model. Used goods, whose prices vary, bring it down."""
    sibling_lead: float = 0.0
    """The same where several listings are about as near, so that the product is likelier one more of their family."""
    spread: float = _USUAL_SPREAD
    """Half the range around the same product's price, on a log scale."""
    sibling_spread: float = _USUAL_SPREAD
    even_score: float = 0.65
    """The score at which the nearest listing has half of its say."""
    softness: float = 0.05
    rivalry: float = 0.025
    clear_lead: float = 0.1
    tolerance: float = 0.5
    telling_gap: float = 2.0
    slack: float = 0.1
    """How far an estimate may lie beyond the prices of several listings of the same product, on a log scale."""

    def fitted(self, comparables: Comparables, estimates: np.ndarray, truth: np.ndarray) -> Self:
        """From listings whose price the `estimates` have not seen."""
        pull, error = self._twins(comparables)[1] - estimates, truth - estimates
        sure = np.flatnonzero(comparables.scores[:, 0] >= _SURE_TWIN)
        sure = sure[first_of_each(comparables.rows[sure, 0])]
        near = np.flatnonzero(comparables.scores[:, 0] >= self.even_score)

        def best_lead(among: np.ndarray) -> float:
            usual = _USUAL_TWINS * 0.25
            return float(
                np.clip((pull[among] @ error[among] + usual) / (pull[among] @ pull[among] + usual), 0, 1)
            )

        lead = best_lead(sure)
        left, widest = np.abs(error - lead * pull), np.quantile(np.abs(truth - np.median(truth)), COVERAGE)

        def spread(among: np.ndarray, usual: float) -> float:
            return float(min(np.quantile(np.r_[left[among], [usual] * _USUAL_TWINS], COVERAGE), widest))

        sibling = spread(near, _USUAL_SPREAD)
        # Where a family's prices lie far apart, so do those of one product.
        own = spread(sure, max(_USUAL_SPREAD, sibling / 2))
        leads = {"lead": lead, "sibling_lead": min(lead, best_lead(np.setdiff1d(near, sure)))}
        return self.model_copy(update={**leads, "spread": own, "sibling_spread": sibling})

    def apply(
        self, logs: np.ndarray, comparables: Comparables, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows of log estimate, low and high, and the comparables' weights. NaN without a real comparable."""
        shares, twin = self._twins(comparables)
        nearest, second = comparables.scores[:, :1], comparables.scores[:, 1:2]
        stands_out = expit((nearest - second - self.clear_lead) / self.rivalry)
        is_twin = np.maximum(stands_out, nearest >= _SURE_TWIN)
        say = is_twin * self.lead + (1 - is_twin) * self.sibling_lead
        say *= expit((nearest - self.even_score) / self.softness)
        # The model prices a rare, dear thing by its common words, so much dearer comparables are mostly right.
        closest = weights * np.exp((comparables.scores - nearest) / self.clear_lead)
        theirs = (closest * comparables.log_prices).sum(axis=1) / closest.sum(axis=1).clip(min=1e-30)
        dearer = (theirs - logs[:, 0]).clip(0)
        risen = logs[:, 0] - dearer * np.expm1(-((dearer / self.telling_gap) ** 2))
        moved = logs + (self._bounded(risen, comparables) - logs[:, 0])[:, None]
        # The model may have been right after all, so the range keeps what it held.
        logs = np.column_stack([moved[:, 0], np.minimum(logs, moved)[:, 1], np.maximum(logs, moved)[:, 2]])
        # The model reads more than the search does, so a comparable priced far from its estimate counts less.
        weights = weights * np.exp(
            -0.5 * ((comparables.log_prices - np.nan_to_num(logs[:, :1])) / self.tolerance) ** 2
        )
        weights = (1 - say) * weights / weights.sum(axis=1, keepdims=True).clip(min=1e-30) + say * shares
        estimate = (1 - say) * logs[:, :1] + say * twin[:, None]
        spread = stands_out * self.spread + (1 - stands_out) * self.sibling_spread
        reach = (1 - say) * np.abs(logs[:, 1:] - logs[:, :1]) + say * spread

        first = np.argsort(-weights, axis=1, kind="stable")[:, :SHOWN]
        shown = np.take_along_axis(
            np.ma.masked_array(comparables.unclipped, comparables.rows < 0), first, axis=1
        )
        # A cheap accessory with next to no weight is no reason to stay below all the others.
        slight = np.take_along_axis(weights, first, axis=1) < _SLIGHT * weights.max(axis=1, keepdims=True)
        lowest, highest = np.ma.masked_where(slight, shown).min(axis=1), shown.max(axis=1)
        held = estimate.clip(lowest.filled(0)[:, None], highest.filled(0)[:, None])
        ends = np.column_stack(
            [np.minimum(estimate - reach[:, :1], held), np.maximum(estimate + reach[:, 1:], held)]
        )
        return np.where(comparables.found[:, None] > 0, np.hstack([held, ends]), np.nan), weights

    def _bounded(self, estimates: np.ndarray, comparables: Comparables) -> np.ndarray:
        """The model prices a rare thing by its common words, and must not stray far from that thing's listings."""
        twins = comparables.scores >= _LIKELY_TWIN
        prices = np.ma.masked_array(
            comparables.unclipped, ~twins | (twins.sum(axis=1, keepdims=True) < _SEVERAL)
        )
        low, high = prices.min(axis=1).filled(-np.inf), prices.max(axis=1).filled(np.inf)
        return np.asarray(estimates.clip(low - self.slack, high + self.slack))

    def _twins(self, comparables: Comparables) -> tuple[np.ndarray, np.ndarray]:
        """The shares of those that are about as near as the nearest, and their log price."""
        shares = np.exp((comparables.scores - comparables.scores[:, :1]) / self.rivalry) * (
            comparables.rows >= 0
        )
        shares /= shares.sum(axis=1, keepdims=True).clip(min=1e-30)
        return shares, (shares * comparables.unclipped).sum(axis=1)

"""The prices that a shop likes to write. Where all end in .99, both 129.90 and 1.30 are suspect."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

# Prices are counted in thousandths, so that a tenth of 12.99 is not taken for 1.30.
_PARTS = 1_000
_MOST_DIGITS = 12
_DIGIT_PRIOR = 2.0


def _whole(prices: np.ndarray) -> np.ndarray:
    return np.rint(prices.clip(max=1e14) * _PARTS).astype(np.int64).clip(min=1)


@dataclass(frozen=True)
class PricePoints:
    prices: np.ndarray
    trust: np.ndarray
    """The chance that each is right."""

    @cached_property
    def _endings(self) -> list[tuple[pd.Series, pd.Series]]:
        """For each digit from the right, the prices with each ending up to it, and with each ending after it."""
        whole, tables = _whole(self.prices), []
        for place in range(_MOST_DIGITS):
            reaches = whole >= 10 ** (place + 1)
            trust = pd.Series(self.trust[reaches])
            tables.append(
                tuple(trust.groupby(whole[reaches] % 10**digits).sum() for digits in (place + 1, place))
            )
        return tables

    def appeal_before(self, prices: np.ndarray, factor: float | np.ndarray, trust: np.ndarray) -> np.ndarray:
        """`appeal` of the prices that would have become these when multiplied by `factor`."""
        exact = self.appeal(prices / factor, prices, trust)
        if np.max(factor) > 0.1:
            return exact
        # A tenth of 12.99 may have been rounded to 1.30.
        return exact + 0.5 * self.appeal(prices / factor - 0.01, prices, trust)

    def appeal(self, asked: np.ndarray, own: np.ndarray, own_trust: np.ndarray) -> np.ndarray:
        """What turns a density of log prices into the chance of exactly this price.

        Each listing's `own` price is left out of the counts, or it would vouch for itself.
        """
        whole, ours = _whole(asked), _whole(own)
        appeal = 1 / whole
        for place, (longer, shorter) in enumerate(self._endings):
            size = 10 ** (place + 1)
            counted = own_trust * (ours >= size)
            same, rivals = (
                table.reindex(whole % step, fill_value=0).to_numpy() - counted * (ours % step == whole % step)
                for table, step in ((longer, size), (shorter, size // 10))
            )
            chance = (same.clip(min=0) + _DIGIT_PRIOR / 10) / (rivals.clip(min=0) + _DIGIT_PRIOR)
            appeal *= np.where(whole >= size, 10 * chance, 1)
        return appeal

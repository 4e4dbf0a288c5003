"""What a team means by similar: weights on a few signals, each between 0 and 1 for a pair."""

import numpy as np
from pydantic import BaseModel

from prodsim_core.methods.tuned.traits import Traits

HYBRID, KIND, SPELLING = "hybrid's score", "the kind of product", "the spelling"
WORDS, BAND, WINDOW = "sharing certain words", "price band", "a price within a margin"
# The gap in log price at which each of these signals has fallen to 1/e.
PRICE_SCALES = {"nearly the same price": 0.3, "a similar price": 1.5}
LIKENESS, BY_PRICE = (HYBRID, KIND, SPELLING), (WINDOW, *PRICE_SCALES)


class Preferences(BaseModel):
    weights: dict[str, float] = {HYBRID: 1.0}
    """Signal -> weight. A signal that is not named above is 1 when both products have the same such label."""
    cuts: list[float] = []
    """The log prices between the bands."""
    window: float = 0.0
    """The gap in log price that is still within the margin."""
    words: dict[int, float] = {}
    """A word's hash -> what sharing it adds to its signal."""

    @property
    def depart_from_hybrid(self) -> bool:
        return len(self.weights) > 1

    @property
    def weighs_price(self) -> bool:
        return bool(self.weights.keys() & set(BY_PRICE))

    def labels(self, traits: Traits) -> dict[str, np.ndarray]:
        bands = 1 + np.searchsorted(self.cuts, traits.log_prices)
        return traits.labels | {BAND: np.where(np.isnan(traits.log_prices), 0, bands)}

    def price_signals(self, left: np.ndarray, right: np.ndarray) -> dict[str, np.ndarray]:
        gaps = np.nan_to_num(np.abs(left - right), nan=np.inf)
        signals = {name: np.exp(-gaps / scale) for name, scale in PRICE_SCALES.items()}
        return signals | {WINDOW: (gaps <= self.window).astype(np.float32)}

    def describe(self) -> str:
        if not self.depart_from_hybrid:
            return "The labels gave no clear reason to depart from hybrid, so the two rank alike."
        total = sum(map(abs, self.weights.values()))
        ranked = sorted(self.weights.items(), key=lambda item: -abs(item[1]))
        shares = (f"{self.name(name)} {abs(weight) / total:.0%}" for name, weight in ranked)
        return f"What counts now: {'; '.join(shares)}."

    def name(self, signal: str) -> str:
        if signal == WINDOW:
            return f"a price within {np.expm1(self.window):.0%}"
        if signal in (*LIKENESS, WORDS, *PRICE_SCALES):
            return signal
        edges = f" (parted at {' and '.join(f'{price:,.2f}' for price in np.exp(self.cuts))})"
        return f"{'the same' if self.weights[signal] > 0 else 'another'} {signal}{edges if signal == BAND else ''}"


def agreement(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return ((left == right) & (left != 0)).astype(np.float32)


def label_margins(labels: np.ndarray) -> np.ndarray:
    """From three rows: the anchors', the positives' and the negatives'."""
    return agreement(labels[0], labels[1]) - agreement(labels[0], labels[2])

"""Prices as people read them."""

import math

import numpy as np

from prodsim_core.catalog.cells.currencies import has_three_decimals

_OTHER_CURRENCY_FROM = 3


def money(amount: float | None, currency: str = "") -> str:
    if amount is None or not math.isfinite(amount):
        return ""
    # Without a currency, the decimals are what shows a small number to be a price.
    written_so = round(amount, 3) == amount != round(amount, 2)
    decimals = 3 if written_so or has_three_decimals(currency) else 2
    whole = amount >= 1000 or (currency and round(amount, decimals) % 1 == 0)
    number = f"{amount:,.{0 if whole else decimals}f}"
    return f"{number} {currency}" if len(currency) > 1 and currency.isalpha() else f"{currency}{number}"


def on_one_scale(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two lists of the same products' prices are near enough to be in one currency."""
    both = (first > 0) & (second > 0)
    return not both.any() or bool(
        abs(np.median(np.log(first[both] / second[both]))) < np.log(_OTHER_CURRENCY_FROM)
    )

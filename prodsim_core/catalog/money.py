"""Prices as people read them."""

import math


def money(amount: float | None, currency: str = "") -> str:
    if amount is None or not math.isfinite(amount):
        return ""
    # Without a currency, the decimals are what shows a small number to be a price.
    whole = amount >= 1000 or (currency and round(amount, 2) % 1 == 0)
    number = f"{amount:,.0f}" if whole else f"{amount:,.2f}"
    return f"{number} {currency}" if len(currency) > 1 and currency.isalpha() else f"{currency}{number}"

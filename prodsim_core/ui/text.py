"""Catalog text and numbers as pages show them."""

import math
import re

_MARKUP = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds addresses, emoji codes and arrows after escapes are resolved; an invisible joiner breaks them up.
_SHORTCUT = re.compile(r"(?<=[:@<>\-])(?=\S)|(?<=www)(?=\.)", re.IGNORECASE)


def plain(text: object) -> str:
    """Text that stays text in a label, caption, heading or message, all of which render Markdown."""
    return _MARKUP.sub(r"\\\g<0>", _SHORTCUT.sub("\u2060", " ".join(str(text).split())))


def money(amount: float | None, currency: str = "") -> str:
    if amount is None or not math.isfinite(amount):
        return ""
    # Without a currency, the decimals are what shows a small number to be a price.
    whole = amount >= 1000 or (currency and round(amount, 2) % 1 == 0)
    number = f"{amount:,.0f}" if whole else f"{amount:,.2f}"
    return f"{number} {currency}" if len(currency) > 1 and currency.isalpha() else f"{currency}{number}"

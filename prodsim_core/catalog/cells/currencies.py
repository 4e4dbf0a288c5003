"""The ways in which a price names its currency, and prices as people read them."""

import math

import numpy as np
from babel.numbers import get_currency_precision, is_currency

_SIGNS = {
    "USD": "$ US$",
    "EUR": "€ Euro",
    "GBP": "£",
    "INR": "₹ Rs",
    "JPY": "¥ 円",
    "CNY": "¥ 元 RMB",
    "IDR": "Rp",
    "BRL": "R$",
    "CAD": "$ C$ CA$",
    "AUD": "$ A$ AU$",
    "NZD": "$ NZ$",
    "SGD": "$ S$",
    "HKD": "$ HK$",
    "TWD": "$ NT$",
    "MXN": "$ MX$",
    "ARS": "$",
    "CLP": "$",
    "COP": "$",
    "SEK": "kr",
    "NOK": "kr",
    "DKK": "kr",
    "PLN": "zł zl",
    "CZK": "Kč",
    "HUF": "Ft",
    "RON": "lei",
    "CHF": "Fr SFr",
    "TRY": "₺ TL",
    "RUB": "₽ руб р RUR",
    "UAH": "₴ грн",
    "KRW": "₩ 원",
    "THB": "฿ บาท",
    "VND": "₫ đ",
    "MYR": "RM",
    "PHP": "₱",
    "PKR": "Rs",
    "BDT": "৳",
    "ILS": "₪",
    "SAR": "SR ر.س ريال",
    "AED": "د.إ درهم",
    "EGP": "ج.م",
    "NGN": "₦",
    "KES": "KSh",
    "ZAR": "R",
    "PEN": "S/",
    "KWD": "KD",
    "BHD": "BD",
    "OMR": "",
    "JOD": "JD",
    "TND": "DT",
}
CODES = tuple(_SIGNS)

_MEANINGS: dict[str, set[str]] = {}
for _code, _signs in _SIGNS.items():
    for _sign in (_code, *_signs.split()):
        _MEANINGS.setdefault(_sign.casefold(), set()).add(_code)
_OTHER_CURRENCY_FROM = 3


def may_be_one(first: str, second: str) -> bool:
    """Whether two marks can name one currency, as "$" and "USD" do. No mark may be any."""
    return not first or not second or first == second or bool(meanings(first) & meanings(second))


def meanings(mark: str) -> set[str]:
    """The currencies that a mark such as "$", "kr." or "US $" can stand for; none if it is another word."""
    mark = mark.replace(" ", "").rstrip(".")
    # A rarer code counts in capitals only, as several are also words.
    return _MEANINGS.get(mark.casefold()) or ({mark} if len(mark) == 3 and is_currency(mark) else set())


def has_three_decimals(mark: str) -> bool:
    return any(get_currency_precision(code) == 3 for code in meanings(mark))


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

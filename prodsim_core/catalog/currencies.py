"""The ways in which a price names its currency."""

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
    "RUB": "₽ руб р",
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
THREE_DECIMALS = frozenset({"KWD", "BHD", "OMR", "JOD", "TND"})

_MEANINGS: dict[str, set[str]] = {}
for _code, _signs in _SIGNS.items():
    for _sign in (_code, *_signs.split()):
        _MEANINGS.setdefault(_sign.casefold(), set()).add(_code)


def meanings(mark: str) -> set[str]:
    """The currencies that a mark such as "$", "kr." or "US $" can stand for; none if it is another word."""
    mark = mark.replace(" ", "").rstrip(".")
    unlisted_code = len(mark) == 3 and mark.isascii() and mark.isalpha() and mark.isupper()
    return _MEANINGS.get(mark.casefold(), {mark} if unlisted_code else set())

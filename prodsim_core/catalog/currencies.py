"""The ways in which a price names its currency."""

import re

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
# In capitals only, as several are also words.
_RARER_CODE = re.compile(
    "AMD|AZN|BAM|BGN|BOB|BYN|CRC|DOP|DZD|ETB|GEL|GHS|GTQ|HNL|HRK|IQD|IRR|ISK|JMD|KGS|KHR|KZT|LAK|LBP|LKR|LYD|MAD|"
    "MDL|MKD|MMK|MNT|MOP|MUR|NIO|NPR|PAB|PYG|QAR|RSD|RWF|TZS|UGX|UYU|UZS|VES|XAF|XOF|ZMW"
)

_MEANINGS: dict[str, set[str]] = {}
for _code, _signs in _SIGNS.items():
    for _sign in (_code, *_signs.split()):
        _MEANINGS.setdefault(_sign.casefold(), set()).add(_code)


def may_be_one(first: str, second: str) -> bool:
    """Whether two marks can name one currency, as "$" and "USD" do. No mark may be any."""
    return not first or not second or first == second or bool(meanings(first) & meanings(second))


def meanings(mark: str) -> set[str]:
    """The currencies that a mark such as "$", "kr." or "US $" can stand for; none if it is another word."""
    mark = mark.replace(" ", "").rstrip(".")
    return {mark} if _RARER_CODE.fullmatch(mark) else _MEANINGS.get(mark.casefold(), set())

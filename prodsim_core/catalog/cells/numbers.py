"""Numbers as people write them: with a currency, and with either decimal mark, decided per column."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from prodsim_core.catalog.cells.currencies import meanings

_MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "–", "—", "\\n"})
_PLAIN = r"-?(?:[0-9]+|[0-9]*\.(?:[0-9]{1,2}|[0-9]{4,}))(?:[eE][+-]?[0-9]+)?"
_AMOUNT = re.compile(
    r"(?P<minus>[-−–(])?\s*(?P<before>[^\d\-−–(]*?)\s*(?P<inner_minus>[-−–])?\s*"
    r"(?P<digits>\d(?:[\d.,]|[ '’](?=\d{3}))*(?<![.,])|(?<![^\W\d])[.,]\d+)(?P<exponent>[eE][+-]?\d+)?"
    r"(?:[.,:/][-–]+|\.)?\s*(?P<after>[^\d)]*)\)?"
)
_GROUPED = r"(?:\d*|\d{{1,3}}(?:{group}\d{{2,3}})*{group}\d{{3}})(?:{decimal}\d+)?"
_WITH_POINT = re.compile(_GROUPED.format(group=",", decimal=r"\."))
_WITH_COMMA = re.compile(_GROUPED.format(group=r"\.", decimal=","))
_ARABIC_MARKS = str.maketrans({"٫": ".", "٬": ",", "\u200e": "", "\u200f": ""})


@dataclass(frozen=True)
class _Reading:
    with_point: float = np.nan
    """The value if the decimal mark is a point; NaN if it cannot be read so."""
    with_comma: float = np.nan
    currency: str = ""


def _read(text: str) -> _Reading:
    if len(text) > 60:
        return _Reading()
    amount = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", text).translate(_ARABIC_MARKS).strip())
    if amount is None:
        return _Reading()
    marks = [mark for mark in (amount["after"], amount["before"]) if mark]
    if not all(map(meanings, marks)):
        return _Reading()
    digits, exponent = re.sub("[ '’]", "", amount["digits"]), amount["exponent"] or ""
    sign = -1 if amount["minus"] or amount["inner_minus"] else 1

    def value(form: re.Pattern[str], group: str, decimal: str) -> float:
        if not form.fullmatch(digits) or (
            group in digits and (exponent or int(digits[0].strip(".,") or 0) == 0)
        ):
            return np.nan
        return sign * float(digits.replace(group, "").replace(decimal, ".") + exponent)

    return _Reading(value(_WITH_POINT, ",", "."), value(_WITH_COMMA, ".", ","), marks[0] if marks else "")


class WrittenNumbers:
    """A column of text read both ways, each distinct cell once."""

    def __init__(self, cells: pd.Series) -> None:
        self.cells = cells
        self._codes, distinct = pd.factorize(cells)
        self._with_point, self._with_comma = np.full((2, len(distinct)), np.nan)
        self._currency = np.full(len(distinct), "", dtype=object)
        self._blank = np.asarray(distinct.str.lower().isin(_MISSING))
        self.has_codes = bool(distinct.str.fullmatch("0[0-9]+|[0-9]{16,}").any())

        plain = np.asarray(distinct.str.fullmatch(_PLAIN), dtype=bool)
        self._with_point[plain] = distinct[plain].astype("float64")
        whole = plain & ~np.asarray(distinct.str.contains(".", regex=False))
        self._with_comma[whole] = self._with_point[whole]
        rest = np.flatnonzero(~plain & ~self._blank)
        for place, reading in zip(rest, map(_read, distinct[rest].tolist()), strict=True):
            self._with_point[place], self._with_comma[place] = reading.with_point, reading.with_comma
            self._currency[place] = reading.currency
        self._point_fits, self._comma_fits = np.isfinite(self._with_point), np.isfinite(self._with_comma)

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that some cell proves, as "12,5" proves the comma and "1,234,567" the point."""
        proofs = {".": self._point_fits & ~self._comma_fits, ",": self._comma_fits & ~self._point_fits}
        return {mark for mark, proof in proofs.items() if proof.any()}

    @property
    def ambiguous(self) -> pd.Series:
        """Cells such as "1.250"."""
        return self._where(self._point_fits & self._comma_fits & (self._with_point != self._with_comma))

    @property
    def unreadable(self) -> pd.Series:
        return self._where(~self._point_fits & ~self._comma_fits & ~self._blank)

    @property
    def currencies(self) -> set[str]:
        return set(self._currency) - {""}

    @property
    def marks(self) -> pd.Series:
        """Each cell's currency mark, or ""."""
        return pd.Series(pd.array(self._currency, dtype="str").take(self._codes), index=self.cells.index)

    def values(self, decimal: str) -> pd.Series:
        """A cell that can be read only one way is read that way; `decimal` settles the others."""
        with_point = self._point_fits & (~self._comma_fits | (decimal == "."))
        numbers = np.where(with_point, self._with_point, np.where(self._comma_fits, self._with_comma, np.nan))
        return pd.Series(numbers[self._codes], index=self.cells.index)

    def _where(self, distinct: np.ndarray) -> pd.Series:
        return self.cells[distinct[self._codes]]

"""Any of a catalog's columns, as filters see it. A condition is data: it is never run as code."""

import operator
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from threading import Lock
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from cachetools import LRUCache

from prodsim_core.catalog.cells.numbers import WrittenNumbers
from prodsim_core.catalog.formats.table import cell_text
from prodsim_core.catalog.schema import VARIANTS
from prodsim_core.runtime.errors import ProdsimError, unknown_choice

T = TypeVar("T")
BLANK = -1
_ABSENT = -2
_CONDITION = re.compile(r"\s*([^<>=!~]+?)\s*(>=|<=|!=|==|=|>|<|~)\s*([^<>=]*?)\s*")
_ORDERS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


class Columns:
    """It remembers what it has read, so keep one for each build."""

    def __init__(
        self, names: Sequence[str], read: Callable[[str], pd.Series], headers: Mapping[str, str]
    ) -> None:
        """`headers` gives the file's own name for some of `names`."""
        self.names = names = [name for name in names if name != VARIANTS]
        self._read = read
        self._by_spelling = {header.casefold(): name for name, header in headers.items() if name in names}
        self._by_spelling |= {name.casefold(): name for name in names}
        self._remembered: LRUCache[Hashable, Any] = LRUCache(32)
        self._lock = Lock()
        self._codes: dict[str, tuple[np.ndarray, pd.Index]] = {}

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        """Keep what was worked out from the columns, for as long as the build is open and it is asked for."""
        with self._lock:
            made: T | None = self._remembered.get(key)
        if made is None:
            made = make()
            with self._lock:
                self._remembered[key] = made
        return made

    def name(self, given: str) -> str:
        if given in self.names:
            return given
        if given.strip().casefold() not in self._by_spelling:
            raise unknown_choice("column", given, self.names)
        return self._by_spelling[given.strip().casefold()]

    def codes(self, name: str) -> np.ndarray:
        """For each product a number that is equal for equal values, in any letter case, or `BLANK`."""
        return self._coded(name)[0]

    def code_of(self, name: str, value: object) -> int:
        values, folded = self._coded(name)[1], _folded(value)
        return cast(int, values.get_loc(folded)) if folded in values else _ABSENT

    def meeting(self, condition: str) -> np.ndarray:
        """Mask of the products for which a condition such as "stock>0" or "colour=red|blue" holds."""
        parts = _CONDITION.fullmatch(condition)
        if not parts:
            raise ProdsimError(
                f"Cannot read the condition '{condition}'. Write a column, one of = != > >= < <= ~, and a value, "
                "as in stock>0. Give each condition by itself."
            )
        name, sign, value = self.name(parts[1]), parts[2], parts[3].strip("'\"")
        codes, values = self._coded(name)
        if sign in _ORDERS:
            holds = _ORDERS[sign](self._numbers(name, condition), _number(value, condition))
        elif sign == "~":
            holds = np.asarray(values.str.contains(value.casefold(), regex=False))
        else:
            wanted = [each.strip().casefold() for each in (value, *value.split("|"))]
            if self._read(name).dtype.kind == "f":
                wanted = [cell_text(_number(each, condition)) if each else "" for each in wanted[1:]]
            equal = np.append(values.isin(wanted), "" in wanted)[codes]
            return np.asarray(~equal if sign == "!=" else equal)
        return np.asarray(np.append(holds, False)[codes])

    def _coded(self, name: str) -> tuple[np.ndarray, pd.Index]:
        if name not in self._codes:
            column = self._read(name)
            places, written = pd.factorize(column.mask(column == ""))
            codes, values = pd.factorize(
                pd.array([_folded(value) for value in written.tolist()], dtype="str")
            )
            self._codes[name] = np.append(codes, BLANK).astype(np.int32)[places], pd.Index(values)
        return self._codes[name]

    def _numbers(self, name: str, condition: str) -> np.ndarray:
        """A column of numbers may have a word here and there, which meets no comparison."""
        codes, values = self._coded(name)
        if self._read(name).dtype.kind == "f":
            return np.asarray(values, dtype=float)
        written = WrittenNumbers(pd.Series(values, dtype="str"))
        numbers = written.values("," if written.decimal_marks == {","} else ".").to_numpy()
        if np.isnan(numbers[codes[codes != BLANK]]).sum() > np.count_nonzero(codes != BLANK) / 2:
            raise ProdsimError(
                f"The condition '{condition}' compares by size, but '{name}' holds text, such as '{values[0]}'. "
                "Use =, != or ~ for text."
            )
        return numbers


def _folded(value: object) -> str:
    return cell_text(value) if isinstance(value, float) else str(value).strip().casefold()


def _number(text: str, condition: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ProdsimError(
            f"The condition '{condition}' needs a plain number such as 12.5, not '{text}'."
        ) from None

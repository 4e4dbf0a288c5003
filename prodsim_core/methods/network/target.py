"""What the network learns to predict: a number, such as the price, or a class."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prodsim_core.catalog.schema import CATEGORY_LEVELS
from prodsim_core.runtime.errors import CannotTrain, ProdsimError, unknown_choice

FEWEST_ROWS = 10
_MOST_CLASSES = 2_000


def signed_log(values: np.ndarray) -> np.ndarray:
    """log1p, mirrored for negative numbers."""
    return np.sign(values) * np.log1p(np.abs(values))


def find_column(products: pd.DataFrame, name: str) -> str:
    by_lower_case = {column.casefold(): column for column in products.columns}
    if name not in products and name.strip().casefold() not in by_lower_case:
        raise unknown_choice("column", name, products.columns)
    return name if name in products else by_lower_case[name.strip().casefold()]


@dataclass(frozen=True)
class Target:
    column: str
    values: np.ndarray
    """One a product: the number's signed log, or the class's number. NaN where there is none."""
    classes: int = 0

    @property
    def columns(self) -> tuple[str, ...]:
        """The target's column and those that are parts of it."""
        category = ("category", *CATEGORY_LEVELS)
        return category if self.column in category else (self.column,)


def _read(products: pd.DataFrame, column: str, held_out: np.ndarray) -> Target:
    cells = products[column]
    if pd.api.types.is_numeric_dtype(cells):
        numbers = cells.to_numpy(dtype=np.float64, na_value=np.nan)
        # A price of 0 stands for "not given", while a demand of 0 is a fact.
        given = np.isfinite(numbers) & ((numbers > 0) | (column != "price"))
        return Target(column, np.where(given, signed_log(numbers), np.nan))
    classes = cells[~held_out & (cells != "")].value_counts().index[:_MOST_CLASSES]
    codes = classes.get_indexer(cells)
    return Target(column, np.where(codes >= 0, codes, np.nan), len(classes))


def choose_target(products: pd.DataFrame, held_out: np.ndarray, wanted: str | None) -> Target:
    candidates = [find_column(products, wanted)] if wanted else ["price", "category"]
    if candidates[0] in ("id", "title"):
        raise ProdsimError(f"The {candidates[0]} cannot be the target. Choose a number, such as the price.")
    for column in candidates:
        target = _read(products, column, held_out)
        given = target.values[~held_out & ~np.isnan(target.values)]
        if len(given) >= FEWEST_ROWS and np.ptp(given) > 0:
            return target
    needed = f"values of '{candidates[0]}'" if wanted else "prices or categories"
    raise CannotTrain(f"the network needs {needed} to learn from: {FEWEST_ROWS} or more, not all the same")

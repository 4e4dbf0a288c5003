"""The public sets in which the listings of one product are known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core.catalog.reader import read_catalog
from prodsim_core.catalog.tables import read_table

MATCH_SETS = ("abt_buy", "amazon_google", "pricerunner")


@dataclass(frozen=True)
class MatchSet:
    products: pd.DataFrame
    groups: np.ndarray
    """Equal for the rows that are one product. No method is shown this while it builds."""

    @classmethod
    def read(cls, data: Path, name: str, file: str = "titles.csv") -> "MatchSet":
        products = read_catalog(data / "matches" / name / file).products
        groups = read_table(data / "matches" / name / "groups.csv", required=("id", "group"))
        return cls(products, pd.factorize(groups.set_index("id")["group"].loc[products["id"]])[0])

    @property
    def with_twins(self) -> np.ndarray:
        return np.flatnonzero(np.bincount(self.groups)[self.groups] > 1)

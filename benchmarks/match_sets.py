"""The public sets in which the listings of one product are known."""

import string
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core.catalog.formats.any_file import read_table
from prodsim_core.catalog.reader import read_catalog

MATCH_SETS = ("abt_buy", "amazon_google", "pricerunner", "wdc")
SHOPS = ("ar_grocery", "br_pharmacy", "hr_grocery")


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


@dataclass(frozen=True)
class TwoShops:
    ours: pd.DataFrame
    theirs: pd.DataFrame
    truth: np.ndarray
    """For each of their rows, ours, or -1."""

    @classmethod
    def read(cls, folder: Path) -> "TwoShops":
        ours, theirs = (read_catalog(folder / name).products for name in ("ours.csv", "theirs.csv"))
        truth = read_table(folder / "truth.csv", required=("theirs", "ours")).set_index("theirs")["ours"]
        return cls(ours, theirs, pd.Index(ours["id"]).get_indexer(truth[theirs["id"]]))


def mistyped(title: str, rng: np.random.Generator) -> str:
    """One character anywhere is dropped, doubled, swapped with the next, replaced or preceded by a letter."""
    at, letter = int(rng.integers(len(title))), str(rng.choice(list(string.ascii_lowercase)))
    head, own, after, tail = title[:at], title[at], title[at + 1 : at + 2], title[at + 2 :]
    slips = [after, own + own + after, after + own, letter + after, letter + own + after]
    typed = head + slips[rng.integers(len(slips))] + tail
    return typed if typed.lower() != title.lower() else mistyped(title, rng)

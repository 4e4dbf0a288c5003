"""What is wrong with a catalog's data, found before any time is spent on a build."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

_ABSURD_FACTOR = 100
_SMALLEST_GROUP = 5
_MISSING = {
    "description": "Methods that read descriptions have only the title to go on.",
    "brand": "Brand filters will pass these by.",
    "category": "Category filters will pass these by.",
    "price": "They can be browsed, but teach the price models nothing.",
}


@dataclass(frozen=True)
class Problem:
    name: str
    meaning: str
    rows: np.ndarray
    """Positions in the product table, with alike rows together and the worst first."""


def check_health(products: pd.DataFrame) -> list[Problem]:
    """Only the problems that some product has."""
    problems = [
        Problem(
            f"No {name}",
            meaning,
            np.flatnonzero(products[name].isna() if name == "price" else products[name] == ""),
        )
        for name, meaning in _MISSING.items()
    ]
    problems += [
        Problem("Price is 0", _MISSING["price"], np.flatnonzero(products["price"] == 0)),
        Problem(
            "Absurd price",
            f"Over {_ABSURD_FACTOR} times, or under 1/{_ABSURD_FACTOR} of, the usual price in the category: "
            "a slip of the decimal mark, a wrong category or a true rarity.",
            _absurd_prices(products),
        ),
        Problem(
            "Same title as another",
            "They will be each other's closest neighbours. Explore can collapse them.",
            _same_titles(products),
        ),
    ]
    return [problem for problem in problems if len(problem.rows)]


def _absurd_prices(products: pd.DataFrame) -> np.ndarray:
    magnitude = pd.Series(np.log(products["price"].where(products["price"] > 0)))
    if not magnitude.count():
        return np.empty(0, dtype=np.intp)
    in_category = magnitude.groupby(products["category"])
    usual = in_category.transform("median").where(
        in_category.transform("count") >= _SMALLEST_GROUP, magnitude.median()
    )
    distance = (magnitude - usual).abs()
    return distance[distance > np.log(_ABSURD_FACTOR)].sort_values(ascending=False).index.to_numpy()


def _same_titles(products: pd.DataFrame) -> np.ndarray:
    codes, _ = pd.factorize(products["title"].str.lower())
    rows = np.flatnonzero(np.bincount(codes)[codes] > 1)
    return rows[np.argsort(codes[rows], kind="stable")]

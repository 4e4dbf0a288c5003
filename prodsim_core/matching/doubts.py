"""Which pairs to ask people about first."""

import numpy as np
import pandas as pd

_REPEAT_DISCOUNT = 0.3


def most_instructive(pairs: pd.DataFrame, count: int | None = None) -> pd.DataFrame:
    """The rows of a table from `Matcher` that are in any doubt: the most doubtful first, spread over the listings."""
    doubt = (pairs["probability"] * (1 - pairs["probability"])).to_numpy()
    order = np.argsort(-doubt, kind="stable")[: np.sum(doubt > 0)]
    pairs = pairs.iloc[order]
    repeats = pairs.groupby("left").cumcount() + pairs.groupby("right").cumcount()
    worth = doubt[order] * _REPEAT_DISCOUNT ** repeats.to_numpy()
    return pairs.iloc[np.argsort(-worth, kind="stable")[:count]]

"""Which pairs to ask people about first."""

import numpy as np
import pandas as pd

_REPEAT_DISCOUNT, _KIND_DISCOUNT = 0.3, 0.995


def most_instructive(pairs: pd.DataFrame, count: int | None = None) -> pd.DataFrame:
    """Rows of a table from `Matcher`, the most doubtful first, spread over listings and over kinds of doubt.

    Answered pairs are left out, and so is a listing without a candidate.
    """
    pairs = pairs[(pairs["probability"] > 0) & (pairs["probability"] < 1)]
    doubt = pairs["probability"] * (1 - pairs["probability"])
    pairs = pairs.iloc[np.argsort(-doubt.to_numpy(), kind="stable")]
    repeats = pairs.groupby("left").cumcount() + pairs.groupby("right").cumcount()
    kinds = pairs.groupby(pairs["reason"].str.replace(r'"[^"]*"|\S*\d\S*', "", regex=True)).cumcount()
    worth = (
        pairs["probability"] * (1 - pairs["probability"]) * _REPEAT_DISCOUNT**repeats * _KIND_DISCOUNT**kinds
    )
    return pairs.iloc[np.argsort(-worth.to_numpy(), kind="stable")[:count]]

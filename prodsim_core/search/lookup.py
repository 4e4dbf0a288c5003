"""Products by what they are called: those that some words may mean, and those that are listed again."""

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build


def find_rows(build: Build, text: str, limit: int = 10) -> np.ndarray:
    """The rows of the product with this id and of those whose titles have these words, or their beginnings."""
    rows = np.concatenate([build.rows_of([text.strip()]), build.keywords.find(text, limit)])
    return pd.unique(rows[rows >= 0])[:limit]


def relistings(build: Build) -> np.ndarray:
    """Equal among listings of one title and brand. A short title says too little, so the price must agree too."""
    facets, short = build.facets, build.column("title").str.count(" ").to_numpy() < 2
    keys = pd.DataFrame(
        {"title": facets.title_group, "brand": build.columns.codes("brand"), "price": facets.price * short}
    )
    return keys.fillna(0).groupby(list(keys), sort=False).ngroup().to_numpy(dtype=np.int32)

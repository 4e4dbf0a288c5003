"""The short columns of many products."""

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build


def brief(build: Build, rows: np.ndarray) -> pd.DataFrame:
    """`row, id, title, brand, category, price`. `Build.take` would read a large catalog's every description."""
    facets = build.facets
    return pd.DataFrame(
        {
            "row": rows,
            "id": build.column("id").array.take(rows),
            "title": build.column("title").array.take(rows),
            "brand": pd.array(facets.brands, dtype="str").take(facets.brand[rows]),
            "category": pd.array(facets.categories, dtype="str").take(facets.category[rows]),
            "price": facets.price[rows],
        }
    )

import numpy as np
import pandas as pd
import pytest

from prodsim_core.labels.tasks.content import ROLES


@pytest.fixture(scope="session")
def labelled(build):
    """Generated labels: the positive has the anchor's value in `rule`, and the negative has another."""

    def make(count, stream="representative", rule="category", seed=0):
        random = np.random.default_rng(seed)
        products = build.products[build.products[rule] != ""]
        values = products[rule].to_numpy()
        found = []
        for anchor in random.integers(len(products), size=3 * count):
            same = np.flatnonzero((values == values[anchor]) & (np.arange(len(values)) != anchor))
            if len(same) and len(found) < count:
                found.append(
                    (anchor, random.choice(same), random.choice(np.flatnonzero(values != values[anchor])))
                )
        table = {"stream": stream}
        for role, rows in zip(ROLES, np.array(found).T, strict=True):
            side = products.take(rows).reset_index(drop=True)
            table |= {role: side["title"], f"{role}_id": side["id"], f"{role}_category": side["category"]}
        return pd.DataFrame(table)

    return make

"""How often hybrid's first results stay the same when more or fewer are asked for."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from prodsim_core import Workspace
from prodsim_core.builds.build import Build
from prodsim_core.builds.neighbours import listed_neighbours

CATALOGS = ["mercari_10k.tsv", "amazon_in_11k.csv", "tokopedia_16k.csv"]
DEPTHS = (1, 3, 50, 100, 200)
SHOWN, QUERIES = 12, 300


def equal_lists(build: Build, method: str) -> dict[int, float]:
    """For each depth, the share of queries whose first results equal those at a depth of `SHOWN`."""
    rows = np.random.default_rng(1).permutation(np.flatnonzero(build.encoding(method).known))[:QUERIES]
    lists = {k: listed_neighbours(build, method, k, rows).rows.reshape(-1, k) for k in (SHOWN, *DEPTHS)}
    return {k: float((lists[k][:, :SHOWN] == lists[SHOWN][:, :k]).all(axis=1).mean()) for k in DEPTHS}


if __name__ == "__main__":
    for name in CATALOGS:
        with tempfile.TemporaryDirectory() as folder:
            built = Workspace(folder).build(Path(sys.argv[1], "catalogs", name), methods=["hybrid"])
            print(name, {k: round(share, 3) for k, share in equal_lists(built, "hybrid").items()}, flush=True)

"""What 500 simulated labels do for `tuned`: python -m benchmarks.tuning DATA_FOLDER"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.labelers import RULES, Labeler, accuracy, slipped
from prodsim_core.catalog.reader import read_catalog
from prodsim_core.catalog.schema import from_titles
from prodsim_core.features.relistings import title_groups
from prodsim_core.methods.contract import Training
from prodsim_core.methods.holdout import hold_out
from prodsim_core.methods.hybrid.method import Hybrid
from prodsim_core.methods.tuned.method import tune

CATALOGS = ("mercari_10k.tsv", "amazon_in_11k.csv")
TRIPLETS, TESTS = 500, 2_000


def measure(path: Path, runs: int) -> list[dict[str, object]]:
    products = read_catalog(path).products
    titles = title_groups(products["title"])
    hybrid, _ = Hybrid.fit(Training(products, hold_out(titles, 0)))
    stored = hybrid.encode(products)
    bare = from_titles(products["title"])
    # No title is in both halves.
    taught, unseen = (np.flatnonzero(stored.known & (titles % 2 == half)) for half in (0, 1))
    results = []
    for rule, grouping in RULES.items():
        labeler = Labeler(hybrid, stored, grouping(products))
        if labeler.groups.max() < 1:
            continue
        tests = labeler.label(unseen, TESTS, np.random.default_rng(0))
        before = 1 - accuracy(hybrid, stored, tests)
        for labels, rate, table in (
            ("listings", 0.1, products),
            ("titles", 0.1, bare),
            ("random", 0.5, products),
        ):
            for seed in range(1, runs + 1):
                rng = np.random.default_rng(seed)
                sides = [
                    table.take(side) for side in slipped(labeler.label(taught, TRIPLETS, rng), rate, rng)
                ]
                started = time.process_time()
                tuned = tune(hybrid, *sides, products, stored, seed)
                seconds = time.process_time() - started
                after = 1 - accuracy(tuned, next(tuned.encode_catalog(products)), tests)
                case = {"catalog": path.stem, "rule": rule, "labels": labels}
                results.append(case | {"before": before, "after": after, "seconds": seconds})
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    rows = [row for name in CATALOGS for row in measure(arguments.data / "catalogs" / name, arguments.runs)]
    grouped = pd.DataFrame(rows).groupby(["catalog", "rule", "labels"], sort=False)
    table = grouped.agg(
        errors_before=("before", "mean"),
        errors_after=("after", "mean"),
        worst_run=("after", "max"),
        cpu_seconds=("seconds", "mean"),
    )
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()

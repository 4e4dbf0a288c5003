"""How many planted category mistakes and known twins the Insights lists find, and how long the lists take.

python -m benchmarks.insights DATA_FOLDER [--only categories|duplicates] [--time WORKSPACE]
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.maps import timing
from prodsim_core import Workspace
from prodsim_core.catalog.reader import read_catalog
from prodsim_core.catalog.schema import as_products
from prodsim_core.insights.insights import Insights
from prodsim_core.querying.comparison import side_by_side_methods

SWAPPED_SHARE = 0.02


def swapped_categories(file: Path, scratch: Path) -> None:
    """Each chosen product gets another of the catalog's categories, all being equally likely."""
    catalog = read_catalog(file)
    products, random = catalog.products.copy(), np.random.default_rng(0)
    filed = np.flatnonzero(products["category"] != "")
    codes, names = pd.factorize(products["category"].iloc[filed])
    chosen = random.choice(len(filed), round(SWAPPED_SHARE * len(filed)), replace=False)
    truth = products.iloc[filed[chosen]].set_index("id")["category"]
    products.loc[filed[chosen], "category"] = names[
        (codes[chosen] + random.integers(1, len(names), len(chosen))) % len(names)
    ]
    workspace = Workspace(scratch / file.stem)
    workspace.build(replace(catalog, products=as_products(products)), methods=["tfidf"])
    found = workspace.insights.wrong_categories().table
    planted, swaps = found["id"].isin(truth.index), len(truth)
    restored = (found["suggested"] == found["id"].map(truth))[planted].mean()
    print(
        f"{file.name}: {len(names)} categories, {swaps} swaps, {len(found)} listed. "
        f"Top 100: {planted[:100].sum()} are swaps. Found in the top {swaps}: {planted[:swaps].sum() / swaps:.0%}; "
        f"in the top {2 * swaps}: {planted[: 2 * swaps].sum() / swaps:.0%}; "
        f"in all: {planted.sum() / swaps:.0%}. Suggestion right: {restored:.0%}."
    )


def known_twins(folder: Path, scratch: Path) -> None:
    workspace = Workspace(scratch / folder.name)
    workspace.build(folder / "titles.csv", methods=["hybrid"])
    truth = pd.read_csv(folder / "groups.csv", dtype=str).set_index("id")["group"]
    found = workspace.insights.duplicates().table
    found = found.assign(product=found["id"].map(truth))
    right = found.duplicated(["group", "product"], keep=False)
    print(
        f"{folder.name}: {len(found):,} listings in {found['group'].nunique():,} groups; "
        f"{right.mean():.0%} of them are grouped with a twin, "
        f"which is {right.sum() / truth.duplicated(keep=False).sum():.0%} of those that have one."
    )


def time_lists(workspace: Workspace, scratch: Path) -> None:
    build = workspace.current
    insights = Insights(build, workspace.labels, scratch, read_only=False)
    for question in (
        ("duplicates",),
        ("categories",),
        ("prices",),
        ("disagreement", *side_by_side_methods(build)),
    ):
        if not insights.obstacle(question):
            spent = timing(insights.start(question).wait)
            print(f"{len(build):,} products, {' '.join(question)}: {spent}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["categories", "duplicates"])
    parser.add_argument(
        "--time", type=Path, metavar="WORKSPACE", help="Only time the lists of this workspace."
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.time:
            time_lists(Workspace(given.time), Path(scratch))
            return
        if given.only != "duplicates":
            for name in "tokopedia_16k.csv", "amazon_in_11k.csv", "mercari_10k.tsv":
                swapped_categories(given.data / "catalogs" / name, Path(scratch))
        if given.only != "categories":
            for name in "abt_buy", "amazon_google":
                known_twins(given.data / "matches" / name, Path(scratch))


if __name__ == "__main__":
    main()

"""How many planted mistakes the Insights lists find, and how long the lists take.

python -m benchmarks.insights DATA_FOLDER [--only categories|prices] [--time WORKSPACE]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.maps import timing
from prodsim_core import Workspace
from prodsim_core.catalog.reader import read_catalog
from prodsim_core.catalog.schema import CATEGORY_SEPARATOR
from prodsim_core.features.reading import Reader
from prodsim_core.features.relistings import title_groups
from prodsim_core.insights.categories import misfiled
from prodsim_core.insights.insights import Insights
from prodsim_core.prices.amounts import log_amounts
from prodsim_core.prices.slips import find_slips
from prodsim_core.runtime.progress import silent
from prodsim_core.search.comparison import side_by_side_methods

SWAPPED_SHARE = 0.01
CATALOGS = (
    "catalogs/tokopedia_16k.csv",
    "catalogs/amazon_in_11k.csv",
    "catalogs/mercari_10k.tsv",
    "catalogs/mercari_women_68k.csv.gz",
    "exports/ikea_semicolon.csv",
    # No setting was chosen on these.
    "pictures/fashion/catalog.csv",
    "matches/pricerunner/catalog.csv",
    *(f"shops/{name}/theirs.csv" for name in ("ar_grocery", "br_pharmacy", "hr_grocery")),
)
PLANTINGS = ("any", "another product's", "sibling", "none")


def plant(categories: pd.Series, planting: str, seed: int) -> pd.Series:
    """Give 1% of the products another category: any, that of another product, or one with the same parent."""
    random, planted = np.random.default_rng(seed), categories.copy()
    sizes = categories[categories != ""].value_counts()
    parents = sizes.index.str.rpartition(CATEGORY_SEPARATOR, expand=False).str[0]
    if planting == "sibling":
        sizes, parents = sizes[parents.duplicated(keep=False)], parents[parents.duplicated(keep=False)]
    able = categories.index[categories.isin(sizes.index)]
    for row in random.permutation(able)[
        : 0 if planting == "none" else round(SWAPPED_SHARE * len(categories))
    ]:
        is_own = sizes.index == categories[row]
        weights = {"another product's": sizes, "sibling": parents == parents[is_own][0]}.get(
            planting, 1
        ) * ~is_own
        planted[row] = random.choice(sizes.index, p=weights / weights.sum())
    return planted


def swapped_categories(file: Path, seed: int) -> None:
    products, figures = read_catalog(file).products, []
    groups = title_groups(products["title"])
    for planting in PLANTINGS:
        planted = plant(products["category"], planting, seed)
        found, overlaps = misfiled(products.assign(category=planted), groups, silent)
        swapped, listed = set(products.index[planted != products["category"]]), set(found.index)
        right = len(swapped & listed)
        figures.append(
            f"{2 * right / (len(swapped) + len(listed)):.2f} ({right} of {len(listed)})"
            if swapped
            else f"{len(listed)} listed, {len(overlaps)} overlaps"
        )
    print(
        f"{file}: {products['category'].nunique()} categories",
        *map(": ".join, zip(PLANTINGS, figures, strict=True)),
        sep="; ",
        flush=True,
    )


def slipped_prices(file: Path, seed: int) -> None:
    """1% of the prices are multiplied or divided by ten, and rounded to two decimals."""
    catalog = read_catalog(file)
    products = catalog.products[catalog.products["price"] > 0].reset_index(drop=True)
    if products.empty:
        return
    random, prices = np.random.default_rng(seed), products["price"].to_numpy().copy()
    rows = random.permutation(len(prices))[: round(SWAPPED_SHARE * len(prices))]
    prices[rows] = (prices[rows] * random.choice([0.1, 10], len(rows))).round(2).clip(min=0.01)
    amounts = log_amounts(Reader.fit(products, catalog.columns).read(products))
    listed = find_slips(products.assign(price=prices), amounts, silent).index
    right, clean = len(listed.intersection(rows)), len(find_slips(products, amounts, silent))
    f1 = 2 * right / (len(rows) + len(listed))
    print(
        f"{file}: F1 {f1:.2f} ({right} of {len(listed)}; {len(rows)} planted); none: {clean} listed",
        flush=True,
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
    parser.add_argument("--only", choices=["categories", "prices"])
    parser.add_argument(
        "--time", type=Path, metavar="WORKSPACE", help="Only time the lists of this workspace."
    )
    parser.add_argument("--seed", type=int, default=100, help="Of the planted mistakes.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.time:
            time_lists(Workspace(given.time), Path(scratch))
            return
        for name in CATALOGS:
            if given.only != "prices":
                swapped_categories(given.data / name, given.seed)
            if given.only != "categories":
                slipped_prices(given.data / name, given.seed)


if __name__ == "__main__":
    main()

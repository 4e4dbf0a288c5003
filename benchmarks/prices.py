"""Price estimates beside a TF-IDF ridge, on listings that neither has seen.

python -m benchmarks.prices DATA_FOLDER
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from benchmarks.match_sets import MatchSet
from benchmarks.unseen_weights import CACHE, weights_without
from prodsim_core import Workspace
from prodsim_core.builds.neighbours import outside_neighbours
from prodsim_core.catalog.reader import read_catalog
from prodsim_core.catalog.schema import CATEGORY_LEVELS, from_titles

FILES = ("mercari_10k.tsv", "mercari_women_68k.csv.gz")
SAMPLE = 2_000


def ridge_estimates(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    columns = make_column_transformer(
        *(
            (TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), name)
            for name in ("title", "description")
        ),
        (
            OneHotEncoder(handle_unknown="ignore"),
            ["brand", *CATEGORY_LEVELS, "item_condition_id", "shipping"],
        ),
    )
    return np.expm1(make_pipeline(columns, Ridge(alpha=2)).fit(train, np.log1p(train["price"])).predict(test))


def scored(estimates: pd.DataFrame, products: pd.DataFrame, otherwise: float) -> dict[str, float]:
    """A product without an estimate counts with the price `otherwise`."""
    prices, guesses = products["price"].to_numpy(), estimates["estimate"].fillna(otherwise)
    figures = {"RMSLE": np.sqrt(np.mean((np.log1p(guesses) - np.log1p(prices)) ** 2))}
    if "low" in estimates:
        inside = (estimates["low"] <= prices) & (prices <= estimates["high"])
        fifths = inside.groupby(pd.qcut(estimates["estimate"].rank(method="first"), 5, labels=False)).mean()
        figures |= {"estimated": estimates["estimate"].notna().mean(), "in range": inside.mean()}
        figures |= {f"fifth {number + 1:g}": share for number, share in fifths.items()}
    return figures


def same_product(data: Path, name: str, cache: Path) -> pd.DataFrame:
    """Build on each product's first listing and price its others from the title, with weights that saw neither."""
    known = MatchSet.read(data, name, "catalog.csv")
    priced = (known.products["price"] > 0).to_numpy()
    products, groups = known.products[priced], pd.Series(known.groups[priced])
    train, test = (
        products[(groups.duplicated() == later).to_numpy()].reset_index(drop=True) for later in (False, True)
    )
    with tempfile.TemporaryDirectory() as folder, weights_without(data, name, cache):
        workspace = Workspace(folder)
        build = workspace.build(train, methods="hybrid")
        nearest = outside_neighbours(build.searcher("hybrid"), 1, from_titles(test["title"]))
        copied = pd.DataFrame({"estimate": build.facets.price[nearest.rows]}, nearest.query_rows).reindex(
            test.index
        )
        rows = {"nearest listing": copied, "estimate": workspace.prices.table(test[["title"]])}
    print(f"{name}: {len(train):,} listed, {len(test):,} tested")
    return pd.DataFrame({name: scored(each, test, train["price"].median()) for name, each in rows.items()}).T


def measure(path: Path) -> pd.DataFrame:
    catalog = read_catalog(path)
    priced = catalog.products[catalog.products["price"] >= 1]
    is_test = np.arange(len(priced)) % 5 == 4
    train, test = priced[~is_test].reset_index(drop=True), priced[is_test].reset_index(drop=True)
    usual = train["price"].median()
    rows = {"TF-IDF ridge": scored(pd.DataFrame({"estimate": ridge_estimates(train, test)}), test, usual)}
    moments = []

    def time_prices(stage: str, done: float) -> None:
        if stage == "Learning prices":
            moments.append(time.process_time())

    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        workspace.build(replace(catalog, products=train), methods=["hybrid"])
        workspace.prices.table(test[:1], time_prices)
        typed, listed = (
            products.sample(SAMPLE, replace=len(products) < SAMPLE, random_state=0)
            for products in (test, train)
        )
        for name, products, columns in (
            ("new", test, test.columns.drop("price")),
            ("new, title alone", typed, ["title"]),
            ("listed", listed, listed.columns),
        ):
            started = time.process_time()
            estimates = workspace.prices.table(products[columns])
            rows[name] = scored(estimates, products, usual) | {
                "products/CPU-s": len(products) / (time.process_time() - started)
            }
    print(
        f"{path.name}: {len(train):,} rows fitted in {moments[-1] - moments[0]:.1f} CPU-s, {len(test):,} tested"
    )
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=CACHE)
    given = parser.parse_args()
    for name in ("abt_buy", "amazon_google"):
        print(same_product(given.data, name, given.cache).round(3).to_string(), end="\n\n", flush=True)
    for name in FILES:
        print(measure(given.data / "catalogs" / name).round(3).to_string(), end="\n\n", flush=True)

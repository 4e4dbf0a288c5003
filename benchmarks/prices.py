"""Price estimates beside a TF-IDF ridge, on listings that neither has seen.

python -m benchmarks.prices DATA_FOLDER
"""

import sys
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

from prodsim_core import Workspace
from prodsim_core.catalog.reader import read_catalog
from prodsim_core.catalog.schema import CATEGORY_LEVELS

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


def scored(estimates: pd.DataFrame, products: pd.DataFrame) -> dict[str, float]:
    prices = products["price"].to_numpy()
    figures = {"RMSLE": np.sqrt(np.mean((np.log1p(estimates["estimate"]) - np.log1p(prices)) ** 2))}
    if "low" in estimates:
        figures["in range"] = np.mean((estimates["low"] <= prices) & (prices <= estimates["high"]))
    return figures


def measure(path: Path) -> pd.DataFrame:
    catalog = read_catalog(path)
    priced = catalog.products[catalog.products["price"] >= 1]
    is_test = np.arange(len(priced)) % 5 == 4
    train, test = priced[~is_test].reset_index(drop=True), priced[is_test].reset_index(drop=True)
    rows = {"TF-IDF ridge": scored(pd.DataFrame({"estimate": ridge_estimates(train, test)}), test)}
    moments = []

    def time_prices(stage: str, done: float) -> None:
        if stage == "Learning prices":
            moments.append(time.process_time())

    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        workspace.build(replace(catalog, products=train), methods=["hybrid"], progress=time_prices)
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
            rows[name] = scored(estimates, products) | {
                "products/CPU-s": len(products) / (time.process_time() - started)
            }
    print(
        f"{path.name}: {len(train):,} rows fitted in {moments[-1] - moments[0]:.1f} CPU-s, {len(test):,} tested"
    )
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    for name in FILES:
        print(measure(Path(sys.argv[1]) / "catalogs" / name).round(4).to_string(), end="\n\n", flush=True)

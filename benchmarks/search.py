"""Typed searches against people's ratings, lists against the audience, and a user's own vectors.

python -m benchmarks.search DATA_FOLDER
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core import Workspace


def typed_searches(folder: Path, workspace: Workspace) -> None:
    """The search's weights were chosen on the even queries, in alphabetical order."""
    workspace.build(folder / "catalog.csv", methods=["hybrid", "bm25"])
    ratings = pd.read_csv(folder / "judgments.csv", dtype={"id": str})
    ratings["relevance"] -= 1
    odd = ratings.groupby("query").ngroup() % 2 == 1
    for name, half in ("odd queries, unseen", ratings[odd]), ("even queries", ratings[~odd]):
        print(name, workspace.evaluate(judgments=half).table.round(3).to_string(), sep="\n")
    print(milliseconds(workspace, ratings["query"].drop_duplicates()[:300].tolist()))


def milliseconds(workspace: Workspace, queries: list[str]) -> str:
    spent = []
    for query in queries:
        started = time.perf_counter()
        workspace.similar(query)
        spent.append(1000 * (time.perf_counter() - started))
    return (
        f"A query takes {np.median(spent):.0f} ms at the median and {np.quantile(spent, 0.95):.0f} ms at p95."
    )


def audiences(folder: Path, workspace: Workspace) -> None:
    products = pd.read_csv(folder / "catalog.csv", dtype=str).set_index("id")
    workspace.build(products[["title", "category"]].reset_index(), methods="hybrid")
    lists = workspace.neighbours(k=10)
    own, other = (lists[side].map(products["gender"]) for side in ("query_id", "id"))
    adult = own.isin(["Men", "Women"])
    crossing = (other.isin(["Men", "Women"]) & (own != other))[adult].groupby(lists["query_id"]).any()
    print(f"Men's and women's lists with a product of the other: {crossing.mean():.1%} of {len(crossing):,}")


def own_vectors(folder: Path, workspace: Workspace) -> None:
    workspace.build(folder / "catalog.csv", methods="tfidf")
    workspace.add("openai", vectors=folder / "openai_3_small.npy")
    print(workspace.evaluate(groups=folder / "groups.csv").table.round(3).to_string())


if __name__ == "__main__":
    for measure, name in (
        (typed_searches, "searches"),
        (audiences, "pictures/fashion"),
        (own_vectors, "vectors"),
    ):
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(sys.argv[1], name), Workspace(scratch))

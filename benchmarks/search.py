"""Typed searches against ratings and aisles, the facts of true pairs, audiences, and a user's own vectors.

python -m benchmarks.search DATA_FOLDER
"""

import sys
import tempfile
import time
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core import Workspace, read_catalog
from prodsim_core.features.facts import compare_facts
from prodsim_core.features.reading import Reader
from prodsim_core.features.statements import CONFLICT
from prodsim_core.search.typed_query import shopper_search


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


def aisles(data: Path) -> None:
    """The share of the first five results that are in a right category."""
    for file, queries in tomllib.loads(
        Path(__file__).with_name("aisles.toml").read_text(encoding="utf-8")
    ).items():
        with tempfile.TemporaryDirectory() as scratch:
            workspace = Workspace(scratch)
            workspace.build(data / file, methods="tfidf")
            build = workspace.current
            found = {
                query: build.short_rows(shopper_search(build).search(query, 5).rows[:5]) for query in queries
            }
        shares = [found[query]["category"].str.contains(right).mean() for query, right in queries.items()]
        print(f"{file}: {np.nan_to_num(shares).mean():.2f} over {len(queries)} queries")


def false_conflicts(folder: Path) -> None:
    """Among pairs that are the same product by their barcodes."""
    ours, theirs = (read_catalog(folder / f"{side}.csv") for side in ("ours", "theirs"))
    truth = pd.read_csv(folder / "truth.csv", dtype=str).dropna()
    reader = Reader.fit(ours.products, ours.columns)
    outcomes = compare_facts(
        reader.read(ours.products),
        pd.Index(ours.products["id"]).get_indexer(truth["ours"]),
        reader.for_file(theirs.products, theirs.columns).read(theirs.products),
        pd.Index(theirs.products["id"]).get_indexer(truth["theirs"]),
    )
    print(f"{folder.name}: {(outcomes == CONFLICT).any(axis=1).mean():.1%} of true pairs state a conflict")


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
    aisles(Path(sys.argv[1]))
    for shops in sorted(Path(sys.argv[1], "shops").iterdir()):
        false_conflicts(shops)
    for measure, name in (
        (typed_searches, "searches"),
        (audiences, "pictures/fashion"),
        (own_vectors, "vectors"),
    ):
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(sys.argv[1], name), Workspace(scratch))

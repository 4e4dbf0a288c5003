"""Hybrid beside its peers on public data: python -m benchmarks.quality DATA_FOLDER

Hybrid is measured on each same-product set with weights that have not seen it.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.match_sets import MATCH_SETS, MatchSet, mistyped
from benchmarks.peers import CategoryClassifier, TfidfWords
from benchmarks.unseen_weights import CACHE, weights_without
from prodsim_core.catalog.formats.any_file import read_table
from prodsim_core.catalog.reader import read_catalog
from prodsim_core.catalog.schema import from_titles
from prodsim_core.features.relistings import title_groups
from prodsim_core.indexes.searcher import UNLISTED, Searcher
from prodsim_core.indexes.setup import is_approximate, measure_search, open_searcher, write_index
from prodsim_core.methods.contract import Method, Training, score_known
from prodsim_core.methods.holdout import hold_out
from prodsim_core.methods.registry import method_entry
from prodsim_core.vectors.encoding import Encoding, Pairs
from prodsim_core.vectors.storage import load_encoding, save_encoding

TRIPLET_SETS = ("mercari", "tokopedia", "amazon_in")
ALL_COLUMNS, TITLES_ONLY = "hybrid", "hybrid-titles"
OWN_PEERS: dict[str, type[Method]] = {"tfidf-words": TfidfWords, "classifier": CategoryClassifier}
METHODS = (
    ALL_COLUMNS,
    TITLES_ONLY,
    *OWN_PEERS,
    "tfidf",
    "cbow-avg",
    "cbow-wc",
    "sg-avg",
    "sg-wc",
    "pretrained",
)
SAME_PRODUCT, TYPOS, TRIPLETS = "Same product: top-1", "One typo: found first", "Same kind: triplets"
_TYPO_QUERIES = 1_000


@dataclass(frozen=True)
class Figure:
    table: str
    value: float


def training_on(products: pd.DataFrame) -> Training:
    return Training(products, hold_out(title_groups(products["title"]), 0))


def fit(name: str, training: Training) -> Method:
    name = ALL_COLUMNS if name == TITLES_ONLY else name
    return (OWN_PEERS.get(name) or method_entry(name).load_class()).fit(training)[0]


def first_neighbours(searcher: Searcher, queries: Encoding, own_rows: np.ndarray) -> np.ndarray:
    """-1 for a query that gets no answer."""
    firsts = np.full(len(queries), -1)
    for start in range(0, len(queries), 2_000):
        chunk = slice(start, start + 2_000)
        found = searcher.search(searcher.method.as_queries(queries.take(chunk)), own_rows[chunk], 1)
        firsts[start + found.query_rows] = found.rows
    return firsts


def same_product(method: Method, match_set: MatchSet, most_queries: int | None) -> Iterator[Figure]:
    titles, groups = match_set.products["title"].to_numpy(), match_set.groups
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        save_encoding(Path(scratch, "vectors"), method.encode_catalog(match_set.products))
        stored = load_encoding(Path(scratch, "vectors"))
        index, searched = Path(scratch, "index"), int(stored.known.sum())
        write_index(index, stored, is_approximate(searched, method.searched_roughly))
        searcher_at = partial(open_searcher, index, method, stored)
        searcher = searcher_at(measure_search(searcher_at).effort)
        rows = rng.permutation(match_set.with_twins)[:most_queries]
        firsts = first_neighbours(searcher, stored.take(rows), rows)
        yield Figure(SAME_PRODUCT, float(np.mean((firsts >= 0) & (groups[firsts] == groups[rows]))))

        meant = titles[rng.permutation(len(titles))[:_TYPO_QUERIES]]
        typed = method.encode(from_titles(mistyped(title, rng) for title in meant))
        firsts = first_neighbours(searcher, typed, np.full(len(meant), UNLISTED))
        yield Figure(TYPOS, float(np.mean((firsts >= 0) & (titles[firsts] == meant))))


def same_kind(method: Method, triplets: pd.DataFrame) -> Figure:
    """A tie or a missing score is wrong."""
    codes, titles = pd.factorize(triplets[["anchor", "positive", "negative"]].to_numpy().T.ravel())
    encoding, (anchors, *sides) = method.encode(from_titles(titles)), codes.reshape(3, -1)
    queries = method.as_queries(encoding)
    positive, negative = (score_known(method, Pairs(queries, anchors, encoding, side)) for side in sides)
    return Figure(TRIPLETS, float(np.mean(positive > negative)))


def measure(name: str, methods: list[str], arguments: argparse.Namespace) -> Iterator[tuple[str, Figure]]:
    data = arguments.data
    if name in TRIPLET_SETS:
        products = read_catalog(data / "triplets" / name / "catalog.csv").products
        triplets = read_table(
            data / "triplets" / name / "triplets.csv", required=("anchor", "positive", "negative")
        )
        whole, titles = training_on(products), training_on(from_titles(products["title"]))
        for method in methods:
            yield (
                method,
                same_kind(fit(method, whole if method in (ALL_COLUMNS, "classifier") else titles), triplets),
            )
        return
    sets = [MatchSet.read(data, name, file) for file in ("titles.csv", "catalog.csv")]
    trainings = [training_on(each.products) for each in sets]
    for method in (method for method in methods if method != "classifier"):
        with weights_without(data, name, arguments.cache):
            fitted = fit(method, trainings[method == ALL_COLUMNS])
        for figure in same_product(fitted, sets[method == ALL_COLUMNS], arguments.queries):
            yield method, figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    everything = (*MATCH_SETS, *TRIPLET_SETS)
    parser.add_argument("--sets", nargs="+", choices=everything, default=everything)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument(
        "--queries", type=int, help="a sample of this many queries a same-product set, not all"
    )
    parser.add_argument("--cache", type=Path, default=CACHE, help="keeps the trained weights")
    arguments = parser.parse_args()
    rows = []
    for name in arguments.sets:
        for method, figure in measure(name, arguments.methods, arguments):
            print(f"{name}, {method}, {figure.table}: {figure.value:.4f}", flush=True)
            rows.append({"set": name, "method": method, **vars(figure)})
    for heading, figures in pd.DataFrame(rows).groupby("table", sort=False):
        table = figures.pivot_table("value", "method", "set", sort=False)
        print(f"\n{heading}\n{table.assign(mean=table.mean(axis=1)).round(3).to_string()}")


if __name__ == "__main__":
    main()

"""`hybrid`'s build, lists, duplicates and a match, beside character TF-IDF with sparse_dot_topn.

    python -m benchmarks.hybrid_speed CATALOG [--sizes 30000 100000 300000]

Both read the titles alone. Each step of ours opens the workspace anew.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core import Workspace, read_catalog

_K, _TIMED, _FILE = 10, 6_000, 10_000


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def tfidf(ours: pd.Series, theirs: pd.Series) -> dict[str, float]:
    """Searching costs the same for every query, so only some are run, and their time is scaled."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sparse_dot_topn import sp_matmul_topn

    started = time.perf_counter()
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), dtype=np.float32)
    vectors = vectorizer.fit_transform(ours)
    by_feature, build = vectors.T.tocsr(), time.perf_counter() - started
    each = seconds(lambda: sp_matmul_topn(vectors[:_TIMED], by_feature, _K + 1, n_threads=2)) / _TIMED
    everything, reading = each * len(ours), seconds(lambda: vectorizer.transform(theirs))
    match = build + reading + each * len(theirs)
    return {"build": build, "neighbours": everything, "duplicates": everything, "match": match}


def hybrid(ours: pd.DataFrame, theirs: pd.DataFrame) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        return {
            "build": seconds(lambda: Workspace(folder).build(ours, methods="hybrid")),
            "neighbours": seconds(lambda: Workspace(folder).neighbours("hybrid", _K)),
            "duplicates": seconds(lambda: Workspace(folder).matcher.duplicates()),
            "match": seconds(lambda: Workspace(folder).match(theirs).table),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[30_000, 100_000, 300_000])
    arguments = parser.parse_args()
    products = read_catalog(arguments.catalog).products[["id", "title"]]
    hybrid(products[:500], products[-100:])  # Loads the compiled code.
    for size in arguments.sizes:
        ours, theirs = products[:size], products[-_FILE:]
        table = pd.DataFrame(
            {"hybrid": hybrid(ours, theirs), "TF-IDF": tfidf(ours["title"], theirs["title"])}
        )
        table["ratio"] = table["hybrid"] / table["TF-IDF"]
        print(f"\n{size:,} products, in seconds\n{table.round(2).to_string()}", flush=True)


if __name__ == "__main__":
    main()

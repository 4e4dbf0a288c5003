"""The 10 nearest of every title: prodsim beside what an engineer would write in an afternoon.

    python -m benchmarks.all_neighbours CATALOG [--titles 300000]

Accuracy is the share of neighbours in the product's own category, which no method is shown.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from prodsim_core import Workspace, read_catalog

_K, _TIMED = 10, 6_000


def tfidf(titles: list[str]) -> tuple[np.ndarray, np.ndarray, float]:
    """Its time grows with the square of the catalog, so only the first queries are run, and their time scaled."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sparse_dot_topn import sp_matmul_topn

    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), dtype=np.float32).fit_transform(titles)
    by_feature, started = vectors.T.tocsr(), time.perf_counter()
    found = sp_matmul_topn(vectors[:_TIMED], by_feature, _K + 1, n_threads=2).tocoo()
    return found.row, found.col, (time.perf_counter() - started) * max(len(titles) / _TIMED - 1, 0)


def static_embeddings(titles: list[str]) -> tuple[np.ndarray, np.ndarray, float]:
    import faiss
    from model2vec import StaticModel

    vectors = StaticModel.from_pretrained("minishlab/potion-base-8M").encode(
        titles, use_multiprocessing=False
    )
    index = faiss.IndexHNSWFlat(vectors.shape[1], 32, faiss.METRIC_INNER_PRODUCT)
    index.add(vectors)
    return np.arange(len(titles)).repeat(_K + 1), index.search(vectors, _K + 1)[1].ravel(), 0


def ours(method: str) -> Callable[[list[str]], tuple[np.ndarray, np.ndarray, float]]:
    def run(titles: list[str]) -> tuple[np.ndarray, np.ndarray, float]:
        with tempfile.TemporaryDirectory() as folder:
            workspace = Workspace(folder)
            workspace.build(pd.DataFrame({"id": range(len(titles)), "title": titles}), methods=method)
            found = workspace.lists(method, _K).found
            return found.query_rows, found.rows, 0

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Path)
    parser.add_argument("--titles", type=int, default=300_000)
    arguments = parser.parse_args()
    products = read_catalog(arguments.catalog).products[: arguments.titles]
    categories = pd.factorize(products["category"])[0]
    ways = {"TF-IDF with sparse_dot_topn": tfidf, "Static embeddings with faiss": static_embeddings}
    for name, run in (ways | {method: ours(method) for method in ("cbow-wc", "hybrid")}).items():
        started = time.perf_counter()
        queries, rows, not_run = run(products["title"].tolist())
        seconds, counted = time.perf_counter() - started + not_run, (queries != rows) & (queries < _TIMED)
        accuracy = (categories[queries] == categories[rows])[counted].mean()
        print(f"{name}: {seconds:,.0f} s, accuracy {accuracy:.3f}", flush=True)


if __name__ == "__main__":
    main()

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
from prodsim_core.builds.neighbours import listed_neighbours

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
    """The mean of a small model's token vectors, without running the model."""
    import faiss
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    table = model[0].auto_model.get_input_embeddings().weight.detach()
    static = SentenceTransformer(modules=[StaticEmbedding(model.tokenizer, table)])
    vectors = static.encode(titles, batch_size=2_048, normalize_embeddings=True)
    index = faiss.IndexHNSWFlat(vectors.shape[1], 32, faiss.METRIC_INNER_PRODUCT)
    index.add(vectors)
    return np.arange(len(titles)).repeat(_K + 1), index.search(vectors, _K + 1)[1].ravel(), 0


def after_an_update(workspace: Workspace, method: str, titles: list[str]) -> None:
    new = [f"{title} new" for title in titles[:: len(titles) // 300][:300]]
    workspace.update(pd.DataFrame({"id": [f"n{number}" for number in range(300)], "title": new}))
    started = time.perf_counter()
    carried = workspace.lists(method, _K).found.between(0, _TIMED)
    seconds, fresh = (
        time.perf_counter() - started,
        listed_neighbours(workspace.current, method, _K, np.arange(_TIMED)),
    )
    ours, theirs = (each.query_rows << 32 | each.rows for each in (carried, fresh))
    entered = np.isin(theirs[fresh.rows >= len(titles)], ours).mean()
    print(
        f"{method}, again after 300 new titles: {seconds:,.0f} s. Of a fresh export's rows it has "
        f"{np.isin(theirs, ours).mean():.4f}, and of those with a new title {entered:.3f}."
    )


def ours(method: str) -> Callable[[list[str]], tuple[np.ndarray, np.ndarray, float]]:
    def run(titles: list[str]) -> tuple[np.ndarray, np.ndarray, float]:
        with tempfile.TemporaryDirectory() as folder:
            workspace = Workspace(folder)
            workspace.build(pd.DataFrame({"id": range(len(titles)), "title": titles}), methods=method)
            found = workspace.lists(method, _K).found
            started = time.perf_counter()
            after_an_update(workspace, method, titles)
            return found.query_rows, found.rows, started - time.perf_counter()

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

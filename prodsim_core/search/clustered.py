"""Approximate retrieval by dense vectors: a faiss index of clusters, of which a query scans the nearest."""

from pathlib import Path

import faiss
import numpy as np

from prodsim_core.search.filters import Selection
from prodsim_core.search.index import TIGHT_FILTER, Candidates, ExactIndex, allowed_products
from prodsim_core.vectors.encoding import Matrix

_FILE = "clusters.faiss"
_ROWS_AT_ONCE = 100_000
_TRAINING_ROWS_A_CLUSTER = 40
# The index holds 8-bit vectors, so it hands on more candidates for the exact score to order.
_OVERFETCH = 2
# A lone query has time to scan more. It may need to: a typed title or reweighted blocks fit the clusters less.
_LONE_QUERY_EFFORT = 6


class ClusteredIndex:
    def __init__(self, folder: Path, vectors: np.ndarray, known: np.ndarray, probes: int) -> None:
        self.index = faiss.read_index(str(folder / _FILE), faiss.IO_FLAG_MMAP | faiss.IO_FLAG_READ_ONLY)
        self.clusters = faiss.extract_index_ivf(self.index).nlist
        self.exact = ExactIndex(vectors, known)
        self.probes = probes

    @staticmethod
    def write(folder: Path, vectors: np.ndarray, known: np.ndarray) -> None:
        rows = np.flatnonzero(known)
        clusters = max(1, min(int(2.5 * np.sqrt(len(rows))), len(rows) // _TRAINING_ROWS_A_CLUSTER))
        index = faiss.index_factory(vectors.shape[1], f"IVF{clusters},SQ8", faiss.METRIC_INNER_PRODUCT)
        sample = np.random.default_rng(0).permutation(rows)[: clusters * _TRAINING_ROWS_A_CLUSTER]
        index.train(vectors[np.sort(sample)])
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            chunk = rows[start : start + _ROWS_AT_ONCE]
            index.add_with_ids(vectors[chunk], chunk)
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / _FILE).open("wb") as file:
            faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))

    def top(self, queries: Matrix, k: int, selection: Selection | None = None) -> Candidates:
        probes = self.probes * (_LONE_QUERY_EFFORT if len(queries) == 1 else 1)
        settings = faiss.SearchParametersIVF()
        count = len(self.exact.known)
        if selection is not None:
            allowed = allowed_products(self.exact.known, selection)
            count = int(np.count_nonzero(allowed))
            if count <= TIGHT_FILTER:
                return self.exact.top(queries, k, selection)
            bitmap = np.packbits(allowed, bitorder="little")
            selector = faiss.IDSelectorBitmap(bitmap)
            settings.sel = selector
            # What a filter keeps may lie far from the query, and skipping the rest is cheap.
            probes = int(probes * (len(allowed) / count) ** 2)
        wanted = min(k * _OVERFETCH, count)
        settings.nprobe = min(max(probes, 4 * wanted * self.clusters // count), self.clusters)
        _, rows = self.index.search(np.ascontiguousarray(queries), wanted, params=settings)
        real = rows >= 0  # faiss pads with -1
        return Candidates(np.nonzero(real)[0], rows[real])

"""Approximate retrieval by dense vectors: a faiss index of clusters, of which a query scans the nearest."""

from pathlib import Path

import faiss
import numpy as np

from prodsim_core.indexes.index import (
    CLUSTERS,
    TIGHT_FILTER,
    Candidates,
    ExactIndex,
    Selected,
    allowed_products,
    join,
    largest,
)
from prodsim_core.vectors.encoding import Matrix

_ROWS_AT_ONCE = 100_000
_NUMBERS_AT_ONCE = 1_000_000
# Filing a vector takes time for each cluster, and scanning a larger one costs little.
_MOST_CLUSTERS = 800
_TRAINING_ROWS_A_CLUSTER, _TRAINING_ROUNDS = 40, 7
# The index keeps 2 bits of each number, which scans 20 times as fast as 8 do. The true vectors then choose
# among this many times the wanted candidates.
_OVERFETCH = 16
# A long list needs fewer for each place.
_ENOUGH_CANDIDATES, _LEAST_OVERFETCH = 320, 6


class ClusteredIndex:
    def __init__(self, folder: Path, vectors: np.ndarray, known: np.ndarray, probes: int) -> None:
        with (folder / CLUSTERS).open("rb") as file:  # On Windows, faiss itself opens only ASCII paths.
            self.index = faiss.read_index(faiss.PyCallbackIOReader(file.read))
        self.clusters = faiss.extract_index_ivf(self.index).nlist
        self.exact = ExactIndex(vectors, known)
        self.probes = probes

    @staticmethod
    def write(folder: Path, vectors: np.ndarray, known: np.ndarray) -> None:
        rows = np.flatnonzero(known)
        clusters = max(
            1, min(int(1.2 * np.sqrt(len(rows))), _MOST_CLUSTERS, len(rows) // _TRAINING_ROWS_A_CLUSTER)
        )
        sample = np.random.default_rng(0).permutation(rows)[: clusters * _TRAINING_ROWS_A_CLUSTER]
        examples = _padded(vectors[np.sort(sample)])
        width = examples.shape[1]
        index = faiss.index_factory(width, f"IVF{clusters},PQ{width // 2}x4fsr", faiss.METRIC_INNER_PRODUCT)
        index.cp.niter = _TRAINING_ROUNDS
        index.train(examples)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            chunk = rows[start : start + _ROWS_AT_ONCE]
            index.add_with_ids(_padded(vectors[chunk]), chunk)
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / CLUSTERS).open("wb") as file:
            faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))

    def top(self, queries: Matrix, k: int, selection: Selected | None = None) -> Candidates:
        probes, wanted = self.probes, max(min(k * _OVERFETCH, _ENOUGH_CANDIDATES), k * _LEAST_OVERFETCH)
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
        wanted = min(wanted, count)
        settings.nprobe = min(max(probes, 2 * wanted * self.clusters // count), self.clusters)
        _, rows = self.index.search(_padded(queries), wanted, params=settings)
        return self._closest(queries, np.sort(rows, axis=1), min(k, wanted))

    def _closest(self, queries: np.ndarray, candidates: np.ndarray, k: int) -> Candidates:
        found = []
        step = max(1, _NUMBERS_AT_ONCE // (candidates.shape[1] * queries.shape[1]))
        for start in range(0, len(queries), step):
            rows = candidates[start : start + step]
            scores = (self.exact.vectors.take(rows, axis=0) @ queries[start : start + step, :, None])[:, :, 0]
            real = (rows >= 0) & self.exact.known[rows]  # faiss pads with -1
            best = largest(np.where(real, scores, -np.inf), k)
            found.append(Candidates(best[0][real[best]] + start, rows[best][real[best]]))
        return join(found)


def _padded(vectors: np.ndarray) -> np.ndarray:
    """The index codes the numbers two by two, and is fastest on whole groups of eight."""
    return np.pad(vectors, ((0, 0), (0, -vectors.shape[1] % 8)))

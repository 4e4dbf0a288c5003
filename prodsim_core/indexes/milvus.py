"""Retrieval from a Milvus server, which holds one collection for each part of each method's vectors."""

import logging
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.sparse import issparse

from prodsim_core.indexes.facets import Facets
from prodsim_core.indexes.filters import Selection
from prodsim_core.indexes.index import EXACT_UP_TO, Candidates
from prodsim_core.runtime.errors import MissingExtra, ProdsimError
from prodsim_core.runtime.progress import Progress
from prodsim_core.vectors.encoding import Matrix

try:
    import grpc
    from pymilvus import DataType, MilvusClient, MilvusException
except ImportError as error:
    raise MissingExtra("milvus", "Searching in Milvus") from error

# It logs a traceback for each error that it also raises.
logging.getLogger("pymilvus").setLevel(logging.CRITICAL)

_ROWS_AT_ONCE = 5_000
_QUERIES_AT_ONCE = 200
_MOST_RESULTS = 16_384  # Milvus's own limit
_ANSWER_SECONDS = 10
_WRITE_SECONDS = 120
"""For the steps of an upload, which no page waits for."""
_NO_PRICE = -1.0


class Milvus:
    def __init__(self, uri: str) -> None:
        with _reaching():
            self.client = MilvusClient(uri, timeout=_ANSWER_SECONDS)

    def holds(self, collection: str) -> bool:
        with _reaching():
            return bool(self.client.has_collection(collection, timeout=_ANSWER_SECONDS))

    def open(self, collection: str) -> "MilvusIndex":
        with _reaching():
            self.client.load_collection(collection, timeout=_ANSWER_SECONDS)
        return MilvusIndex(self.client, collection)

    def drop(self, prefix: str) -> None:
        with _reaching():
            for collection in self.client.list_collections(timeout=_ANSWER_SECONDS):
                if collection.startswith(prefix):
                    self.client.drop_collection(collection, timeout=_ANSWER_SECONDS)

    def upload(
        self, collection: str, vectors: Matrix, known: np.ndarray, facets: Facets, progress: Progress
    ) -> None:
        """The collection gets its name last, so that an interrupted upload is never searched."""
        unfinished = f"{collection}_unfinished"
        rows, sparse = np.flatnonzero(known), issparse(vectors[:0])
        self.drop(unfinished)
        with _reaching():
            self._create(unfinished, vectors)
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                progress("Sending vectors to Milvus", start / len(rows))
                chunk = rows[start : start + _ROWS_AT_ONCE]
                chunk = chunk[np.diff(vectors[chunk].indptr) > 0] if sparse else chunk
                columns = {
                    "row": chunk.tolist(),
                    "vector": _as_lists(vectors[chunk]),
                    "category": facets.category[chunk].tolist(),
                    "brand": facets.brand[chunk].tolist(),
                    "price": np.nan_to_num(facets.price[chunk], nan=_NO_PRICE).tolist(),
                }
                entities = [
                    dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)
                ]
                self.client.insert(unfinished, entities, timeout=_WRITE_SECONDS)
            self.client.flush(unfinished, timeout=_WRITE_SECONDS)
            self.client.rename_collection(unfinished, collection, timeout=_ANSWER_SECONDS)
            self.client.load_collection(collection, timeout=_WRITE_SECONDS)

    def _create(self, collection: str, vectors: Matrix) -> None:
        schema = MilvusClient.create_schema(auto_id=False)
        schema.add_field("row", DataType.INT64, is_primary=True)
        if issparse(vectors[:0]):
            schema.add_field("vector", DataType.SPARSE_FLOAT_VECTOR)
        else:
            schema.add_field("vector", DataType.FLOAT_VECTOR, dim=vectors.shape[1])
        schema.add_field("category", DataType.INT32)
        schema.add_field("brand", DataType.INT32)
        schema.add_field("price", DataType.DOUBLE)
        index = self.client.prepare_index_params()
        dense_kind = "FLAT" if vectors.shape[0] <= EXACT_UP_TO else "AUTOINDEX"
        kind = "SPARSE_INVERTED_INDEX" if issparse(vectors[:0]) else dense_kind
        index.add_index("vector", index_type=kind, metric_type="IP")
        self.client.create_collection(collection, schema=schema, index_params=index, timeout=_WRITE_SECONDS)


class MilvusIndex:
    def __init__(self, client: MilvusClient, collection: str) -> None:
        self.client = client
        self.collection = collection

    def top(self, queries: Matrix, k: int, selection: Selection | None = None) -> Candidates:
        vectors = _as_lists(queries)
        asked = [place for place, vector in enumerate(vectors) if vector]
        found: list[tuple[int, int]] = []
        for start in range(0, len(asked), _QUERIES_AT_ONCE):
            places = asked[start : start + _QUERIES_AT_ONCE]
            with _reaching():
                answers = self.client.search(
                    self.collection,
                    [vectors[place] for place in places],
                    filter=_expression(selection),
                    limit=min(2 * k, _MOST_RESULTS),
                    anns_field="vector",
                    search_params={"metric_type": "IP"},
                    timeout=_ANSWER_SECONDS + len(places),
                )
            found += [
                (place, hit["row"]) for place, hits in zip(places, answers, strict=True) for hit in hits
            ]
        return Candidates(*np.array(found, dtype=np.int64).reshape(-1, 2).T)


def _expression(selection: Selection | None) -> str:
    """Of numbers only: no text of a user's reaches it."""
    if selection is None:
        return ""
    wanted = {"category": selection.categories, "brand": selection.brands}
    terms = [f"{name} in {sorted(codes) or [-1]}" for name, codes in wanted.items() if codes is not None]
    if selection.not_brands:
        terms.append(f"brand not in {sorted(selection.not_brands)}")
    if selection.prices is not None:
        low, high = map(float, selection.prices)
        terms.append(f"price >= {max(low, 0.0):.12f}")
        if math.isfinite(high):
            terms.append(f"price <= {high:.12f}")
    return " and ".join(filter(None, [*terms, _expression(selection.within)]))


def _as_lists(vectors: Matrix) -> list[Any]:
    if not issparse(vectors):
        return list(vectors.tolist())
    features, values = (np.split(part, vectors.indptr[1:-1]) for part in (vectors.indices, vectors.data))
    return [
        dict(zip(keys.tolist(), row.tolist(), strict=True))
        for keys, row in zip(features, values, strict=True)
    ]


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (MilvusException, grpc.RpcError) as error:
        cause = re.sub(r"\w+://\S*@", "", str(getattr(error, "message", "no answer in time")))[:200]
        raise ProdsimError(
            f"Milvus did not answer ({cause}). Check that it runs at the address given with --index, "
            "or leave that option out to search on this machine."
        ) from error

"""Extra columns for hybrid's vectors, so that search retrieves what the labels favour before it scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from prodsim_core.methods.tuned.preferences import BY_PRICE, LIKENESS, WORDS, Preferences
from prodsim_core.vectors.encoding import Encoding, Matrix

_STRONGEST_PULL = 3.0
_CODE_BITS = 32
_LABEL_COLUMNS = 2**16
# Waves in log price whose summed products peak at equal prices and stay low out to a factor of 1,000.
_FREQUENCIES = np.array([0.35, 0.8, 1.7, 3.1], dtype=np.float32)


def retrieval_vectors(
    preferences: Preferences,
    encoding: Encoding,
    labels: Mapping[str, np.ndarray],
    log_prices: np.ndarray,
    words: Matrix,
) -> dict[str, Matrix]:
    titles = sum(preferences.weights.get(name, 0) for name in LIKENESS)

    def scale(*signals: str) -> np.float32:
        pull = sum(preferences.weights.get(name, 0) for name in signals) / titles
        return np.sqrt(np.float32(np.clip(2 * pull, 0, _STRONGEST_PULL)))

    dense, sparse = [encoding.parts["dense"]], [encoding.parts["sparse"], words * scale(WORDS)]
    for name, values in labels.items():
        if not scale(name):
            continue
        hashes, rows = pd.util.hash_array(values), np.flatnonzero(values)
        bits = np.unpackbits(hashes[:, None].view(np.uint8), axis=1, count=_CODE_BITS, bitorder="little")
        lengths = (values != 0)[:, None] * scale(name) / _CODE_BITS**0.5
        dense.append(np.where(bits, lengths, -lengths))
        cells = rows.astype(np.int32), (hashes[rows] % np.uint64(_LABEL_COLUMNS)).astype(np.int32)
        sparse.append(
            csr_array((np.full(len(rows), scale(name)), cells), shape=(len(values), _LABEL_COLUMNS))
        )
    if pull := scale(*BY_PRICE):
        angles = log_prices[:, None] * _FREQUENCIES
        dense.append(
            np.nan_to_num(np.hstack([np.cos(angles), np.sin(angles)])) * pull / len(_FREQUENCIES) ** 0.5
        )
    return {"dense": np.hstack(dense, dtype=np.float32), "sparse": hstack(sparse, format="csr")}

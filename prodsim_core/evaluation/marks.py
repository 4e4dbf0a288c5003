"""A method's scores for triplets, and the marks that follow from them."""

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.builds.table import ProductTable
from prodsim_core.evaluation.leaderboard import Marks
from prodsim_core.evaluation.triplets import Triplets
from prodsim_core.methods.contract import Method, score_known
from prodsim_core.methods.registry import method_entry
from prodsim_core.vectors.encoding import Encoding, Pairs

_TRIPLETS_AT_ONCE = 10_000


def full_products(table: ProductTable, triplets: Triplets) -> pd.DataFrame:
    """The triplets' products, with the catalog's whole row for those that it lists."""
    listed = np.flatnonzero(triplets.rows >= 0)
    if not len(listed):
        return triplets.products
    from_catalog = table.take(triplets.rows[listed]).set_axis(listed)
    products = pd.concat([from_catalog, triplets.products.drop(index=listed)]).sort_index()
    return products.fillna(dict.fromkeys(products.select_dtypes("str").columns, ""))


def score_triplets(
    build: Build, method: Method, triplets: Triplets, stored: Encoding | None = None
) -> np.ndarray:
    """Triplets × (positive, negative), NaN where the method cannot represent a product.

    `stored` is the method's encoding of the catalog, which spares encoding the listed products again.
    """
    scores = np.empty((len(triplets), 2), dtype=np.float32)
    is_stored = (triplets.rows[triplets.members] >= 0).all(axis=1) & (stored is not None)
    for use_stored in (True, False):
        chosen = np.flatnonzero(is_stored == use_stored)
        for start in range(0, len(chosen), _TRIPLETS_AT_ONCE):
            which = chosen[start : start + _TRIPLETS_AT_ONCE]
            part = triplets.take(which)
            encoding = (
                stored.take(part.rows)
                if stored and use_stored
                else method.encode(full_products(build.table, part))
            )
            anchors, candidates = np.repeat(part.members[:, 0], 2), part.members[:, 1:].ravel()
            pairs = Pairs(method.as_queries(encoding), anchors, encoding, candidates)
            scores[which] = score_known(method, pairs).reshape(-1, 2)
    return scores


def tuned_on(build: Build, method: str) -> frozenset[str]:
    """The title keys of the products that the method saw in labelled triplets."""
    # Loading a method only to ask it could import torch.
    return build.method(method).tuned_on if method_entry(method).built == "from labels" else frozenset()


def mark(
    triplets: Triplets, scores: np.ndarray, seen: frozenset[str] = frozenset(), supplied: bool = False
) -> Marks:
    """A tie is wrong. So is a missing score, unless a user `supplied` the method and may not have been asked."""
    was_seen = np.array([key in seen for key in triplets.keys], dtype=bool)
    answered = ~np.isnan(scores).any(axis=1)
    return Marks(
        scores[:, 0] > scores[:, 1],
        answered,
        ~was_seen[triplets.members].any(axis=1) & (answered | (not supplied)),
    )

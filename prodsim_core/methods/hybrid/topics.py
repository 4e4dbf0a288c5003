"""Topics from the company that words keep: what a catalog says of kinds without any categories."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from prodsim_core.features.algebra import leading_factors
from prodsim_core.vectors.encoding import Matrix, unit_rows
from prodsim_core.vectors.postings import entry_rows

TOPICS = 48
_FEWEST_TITLES = 3
_MOST_WORDS = 20_000
_COMMON_SHARE = 1e-3


def title_topics(words: Matrix, rng: np.random.Generator) -> np.ndarray:
    """Titles × up to `TOPICS`, from titles × words: a factoring of the words' mutual information."""
    counts = words.sum(axis=0)
    kept = np.argsort(-counts, kind="stable")[: min(_MOST_WORDS, np.sum(counts >= _FEWEST_TITLES))]
    words, counts = words[:, kept], counts[kept]
    together = csr_array(words.T @ diags_array(1 / np.maximum(words.sum(axis=1), 1)) @ words)
    together.data[entry_rows(together) == together.indices] = 0
    together.eliminate_zeros()
    if not together.nnz:
        return np.zeros((words.shape[0], 0), dtype=np.float32)
    totals = together.sum(axis=1)
    expected = totals[entry_rows(together)] * (totals**0.75 / np.sum(totals**0.75))[together.indices]
    together.data = np.maximum(np.log(together.data / expected), 0)
    factors, values = leading_factors(diags_array(np.log(counts)) @ unit_rows(together), TOPICS, rng)
    shares = counts / counts.sum()
    vectors = unit_rows(factors * np.sqrt(values))
    vectors = (vectors - shares @ vectors) * np.sqrt(values)
    topics = unit_rows(words @ (vectors * (_COMMON_SHARE / (_COMMON_SHARE + shares))[:, None] ** 0.75))
    return unit_rows(topics - topics.mean(axis=0))

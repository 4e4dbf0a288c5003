"""Fitting the weights of the search for shoppers' words to people's ratings."""

import time
import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prodsim_core.builds import stages
from prodsim_core.builds.build import SEARCH_WEIGHTS, Build
from prodsim_core.builds.derived_builds import derived_draft
from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.notebook import table_html
from prodsim_core.evaluation.judgments import Judgments
from prodsim_core.evaluation.searches import DEPTH, measure
from prodsim_core.evaluation.statistics import ALPHA, sign_flip_test
from prodsim_core.features.text import title_key
from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.files import write_text
from prodsim_core.runtime.progress import Progress
from prodsim_core.search.shopper import SearchWeights, ShopperSearch
from prodsim_core.search.typed_query import shopper_search
from prodsim_core.search.wording import Synonyms

FEWEST_QUERIES = 30
_CANDIDATES, _UNSEEN_EVERY = 60, 5
_STEPS = (-0.6, -0.3, -0.1, -0.03, 0.03, 0.1, 0.3, 0.6)


@dataclass(frozen=True)
class SearchTuning:
    """nDCG@10 `before` and `after` tuning, on queries that it did not see."""

    learnt_from: int
    unseen: int
    before: float
    after: float
    p_value: float
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"search": ["before", "after"], "ndcg_at_10": [self.before, self.after], "queries": self.unseen}
        )

    def __str__(self) -> str:
        outcome = "a real gain" if self.p_value < ALPHA else "too close to call"
        return (
            f"Tuned the search on {self.learnt_from:,} queries. On {self.unseen:,} others its nDCG@10 is "
            f"{self.after:.3f}, against {self.before:.3f} before: "
            f"{outcome if self.after > self.before else 'no gain, so the weights stay'}."
        )

    def _repr_html_(self) -> str:
        return table_html(self.table, str(self), *self.notes)


def tune_search(
    build: Build, store: BuildStore, judgments: Judgments, synonyms: Synonyms, progress: Progress
) -> SearchTuning:
    """Make a new build with the fitted weights, if they do better on the fifth of the queries that is kept unseen."""
    require_writable(store.read_only)
    started, own = time.perf_counter(), shopper_search(build)
    queries = [one for one in judgments.queries if one.is_typed and own.suits(one.name)]
    if len(queries) < FEWEST_QUERIES:
        raise ProdsimError(
            f"Tuning the search needs ratings for {FEWEST_QUERIES} typed queries or more. There are {len(queries):,}."
        )
    # The test must be new to the weights in use too.
    seen, keys = set(own.weights.seen), {one.name: title_key(one.name) for one in queries}
    queries.sort(key=lambda one: (keys[one.name] in seen, zlib.crc32(keys[one.name].encode())))
    testing = min(len(queries) // _UNSEEN_EVERY, sum(keys[one.name] not in seen for one in queries))
    if not testing:
        raise ProdsimError(
            "The search was tuned on all of these queries, so a new tuning cannot be tested. Rate some others."
        )
    unseen, training = np.split(np.array(queries, dtype=object), [testing])
    plain = ShopperSearch(own.keywords, own.facets, SearchWeights())
    names = list(plain.weights.signals)
    signals, gains = (
        np.zeros((len(training), _CANDIDATES, len(names))),
        np.zeros((len(training), _CANDIDATES)),
    )
    for place, one in enumerate(training):
        progress("Searching for the rated queries", place / len(training))
        found = plain.search(one.name, DEPTH, None, synonyms)
        rows = found.rows[:_CANDIDATES].tolist()
        signals[place, : len(rows)] = found.signals[:_CANDIDATES]
        ideal = sum(
            gain / np.log2(rank) for rank, gain in enumerate(sorted(one.gains.values())[::-1][:DEPTH], 2)
        )
        gains[place, : len(rows)] = [one.gains.get(row, 0) / ideal for row in rows]
    fitted = _ascend(signals, gains, np.array(list(plain.weights.signals.values())))
    weights = SearchWeights(
        signals=dict(zip(names, fitted.round(3).tolist(), strict=True)),
        seen=[keys[one.name] for one in training],
    )

    before, after = (
        np.array(
            [measure(search.search(one.name, DEPTH, None, synonyms).rows, one.gains)[0] for one in unseen]
        )
        for search in (own, ShopperSearch(own.keywords, own.facets, weights))
    )
    if after.mean() > before.mean():
        with derived_draft(store, build, [], progress) as draft:
            write_text(draft / SEARCH_WEIGHTS, weights.model_dump_json())
            stages.write_manifest_like(draft, "search tuned", build.manifest, started)
    p_value = sign_flip_test(after - before)
    return SearchTuning(len(training), len(unseen), before.mean(), after.mean(), p_value, judgments.notes[1:])


def _ascend(signals: np.ndarray, gains: np.ndarray, start: np.ndarray) -> np.ndarray:
    """One weight at a time, as far as nDCG rises by more than the move costs. The first weight sets the scale."""

    def merit(weights: np.ndarray) -> float:
        first = np.argsort(-(signals @ weights), axis=1, kind="stable")[:, :DEPTH]
        ndcg = np.take_along_axis(gains, first, axis=1) @ (1 / np.log2(np.arange(2, DEPTH + 2)))
        return float(ndcg.sum() - 2 * np.abs(weights - start).sum())

    weights = start
    for unit in np.tile(np.eye(len(start))[1:], (3, 1)):
        weights = max((weights + step * unit for step in (0, *_STEPS)), key=merit)
    return weights

"""Methods scored on people's ratings of search results: nDCG@10, MRR and the share of results that were judged."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.builds.neighbours import listed_neighbours, outside_neighbours
from prodsim_core.catalog.schema import from_titles
from prodsim_core.evaluation.conclusion import NDCG, mean_conclusion
from prodsim_core.evaluation.judgments import JudgedQuery, Judgments
from prodsim_core.evaluation.leaderboard import mean_leaderboard
from prodsim_core.evaluation.triplets import NothingToScore
from prodsim_core.features.text import title_key
from prodsim_core.methods.registry import method_label
from prodsim_core.runtime.progress import Progress
from prodsim_core.search.query_words import Synonyms
from prodsim_core.search.typed_query import Shopping, shopper_search

DEPTH = 10
_DISCOUNTS = 1 / np.log2(np.arange(2, DEPTH + 2))
_MEASURES = ["ndcg_at_10", "mrr", "judged_at_10"]
_COLUMNS = ["method", "ndcg_at_10", "low", "high", *_MEASURES[1:], "coverage", "queries", "behind", "p_value"]


@dataclass(frozen=True)
class SearchScores:
    """Each method's mean over the queries, and each query's own figures."""

    table: pd.DataFrame
    """Best first: `method, ndcg_at_10, low, high, mrr, judged_at_10, coverage, queries, behind, p_value`."""
    score_table: pd.DataFrame
    """`query, method`, the three measures, and the `first` result's title."""
    conclusion: str
    notes: list[str]

    def worst(self, method: str | None = None) -> pd.DataFrame:
        """A method's queries, first those on which another does much better. By default the leader's."""
        scores = self.score_table.assign(
            best=self.score_table.groupby("query")["ndcg_at_10"].transform("max")
        )
        own = scores[scores["method"] == (method or self.table["method"].iloc[0])]
        return own.iloc[np.lexsort((own["ndcg_at_10"], own["ndcg_at_10"] - own["best"]))].reset_index(
            drop=True
        )


def best_possible(gains: Mapping[int, float]) -> float:
    """The discounted gain of the ideal order."""
    ideal = sorted(gains.values(), reverse=True)[:DEPTH]
    return float(ideal @ _DISCOUNTS[: len(ideal)])


def measure(rows: np.ndarray, gains: Mapping[int, float]) -> tuple[float, float, float]:
    """nDCG, reciprocal rank and the judged share, for one query's results."""
    rows = rows[:DEPTH]
    found = np.array([gains.get(row, 0) for row in rows.tolist()])
    ndcg = found @ _DISCOUNTS[: len(found)] / best_possible(gains)
    reciprocal = 1 / ((found > 0).argmax() + 1) if found.any() else 0
    return float(ndcg), float(reciprocal), sum(row in gains for row in rows.tolist()) / max(len(rows), 1)


def score_searches(
    build: Build, judgments: Judgments, methods: list[str], synonyms: Synonyms, progress: Progress
) -> SearchScores:
    queries, notes = judgments.queries, list(judgments.notes)
    notes.append("Every figure, mrr too, is of the first ten results.")
    seen = set(shopper_search(build).weights.seen)
    if len(unseen := [one for one in queries if title_key(one.name) not in seen]) < len(queries):
        notes.append(
            f"{len(queries) - len(unseen):,} queries are left out, because the search was tuned on them."
        )
    rows = []
    for name in methods:
        for one, found in zip(unseen, _results(build, name, unseen, synonyms, progress), strict=True):
            if len(found) or name not in build.supplied:
                first = build.column("title").iloc[found[0]] if len(found) else ""
                rows.append((one.name, one.is_typed, name, *measure(found, one.gains), first))
    if not rows:
        raise NothingToScore(
            "No query can be scored: the search was tuned on them all, or the method answers none."
        )
    scores = pd.DataFrame(rows, columns=["query", "typed", "method", *_MEASURES, "first"])
    by_method = scores.pivot(index=["query", "typed"], columns="method", values="ndcg_at_10")
    # Methods are ranked on the queries that all of them were asked, where there are such.
    shared = by_method.dropna() if by_method.notna().all(axis=1).any() else by_method
    ranked = sorted((name for name in methods if name in shared), key=lambda name: -shared[name].mean())
    if len(shared) < len(unseen):
        notes.append(f"All methods are scored on the {len(shared):,} queries that your own system answered.")
    notes += [
        f"{name} has no figure: it answered none of the queries." for name in methods if name not in ranked
    ]

    counted = scores.set_index(["query", "typed"]).loc[shared.index].groupby("method")
    coverage = (scores["first"] != "").groupby(scores["method"]).sum() / len(unseen)
    table = mean_leaderboard(shared[ranked], coverage.to_dict()).table
    table = table.rename(columns={"accuracy": NDCG.column, "cases": NDCG.cases})
    table = table.join(counted[_MEASURES[1:]].mean(), on="method")[_COLUMNS]
    return SearchScores(table, scores.drop(columns="typed"), mean_conclusion(table, NDCG), notes)


def _results(
    build: Build, method: str, queries: list[JudgedQuery], synonyms: Synonyms, progress: Progress
) -> list[np.ndarray]:
    """What `Workspace.similar` gives for each."""
    results = [np.empty(0, dtype=np.int64)] * len(queries)
    listed, titles = [place for place, one in enumerate(queries) if not one.is_typed], []
    for place, one in enumerate(queries):
        if place % 100 == 0:
            progress(f"{method_label(method)}: searching", place / len(queries))
        if one.is_typed and (shopping := Shopping.of(build, method, one.name, synonyms)):
            results[place] = shopping.search(np.arange(1), DEPTH, None).rows
        elif one.is_typed and build.entry(method).reads_text:
            titles.append(place)
    for places, found in (
        (
            listed,
            listed_neighbours(build, method, DEPTH, build.rows_of(queries[place].name for place in listed)),
        ),
        (
            titles,
            outside_neighbours(
                build.searcher(method), DEPTH, from_titles(queries[place].name for place in titles)
            ),
        ),
    ):
        for number, place in enumerate(places):
            results[place] = found.rows[slice(*np.searchsorted(found.query_rows, [number, number + 1]))]
    return results

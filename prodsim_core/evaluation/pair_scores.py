"""Methods scored on saying whether two listings are the same product."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from prodsim_core.builds.build import Build
from prodsim_core.builds.neighbours import scores_of
from prodsim_core.evaluation.pairs import KnownPairs
from prodsim_core.evaluation.statistics import f1_interval
from prodsim_core.evaluation.triplets import NothingToScore
from prodsim_core.features.splits import FOLDS, folds
from prodsim_core.labels.answers.examiner import Examiner
from prodsim_core.matching.decisions import REVIEW, SAME, SAME_FROM
from prodsim_core.matching.matcher import Matcher
from prodsim_core.methods.contract import score_known
from prodsim_core.review.decided import Decided
from prodsim_core.runtime.progress import Progress
from prodsim_core.vectors.encoding import Pairs


@dataclass(frozen=True)
class PairScores:
    """Each method's F1 of "same", at a probability of 0.5."""

    table: pd.DataFrame
    """`method, f1, precision, recall, low, high, pairs`. The first row is prodsim's own decision."""
    score_table: pd.DataFrame
    """`pair, method, probability`."""
    mistakes: pd.DataFrame
    """The pairs that the decision gets wrong, the surest first."""
    conclusion: str
    notes: list[str]


def score_pairs(
    build: Build,
    given: KnownPairs,
    methods: list[str],
    progress: Progress,
    examiner: Examiner | None = None,
) -> PairScores:
    """A judge's answers count as evidence for prodsim's own decision. Neither sees what is known."""
    matcher = build.kept(Matcher.of)
    seen = np.isin(given.keys, matcher.tuning.seen)
    pairs = given.take(~seen)
    if not len(pairs):
        cause = "the decision was tuned on all of them" if len(given) else "there are none"
        raise NothingToScore(f"No pairs {given.name} can be scored: {cause}.")
    judged, own = judge_pairs(matcher, pairs, progress), matcher.listed.method
    opinion_notes: list[str] = []
    if examiner:
        judged, opinion_notes = _with_judge(judged, pairs, examiner)
    chances = _chances(build, pairs, judged, methods, np.ones(len(pairs), dtype=bool))
    table = pd.DataFrame([{"method": name, **measures(each, pairs.same)} for name, each in chances.items()])
    table = table.iloc[np.lexsort((-table["f1"], table["method"] != own))].reset_index(drop=True)
    scores = [
        pd.DataFrame({"pair": pairs.numbers, "method": name, "probability": each.round(4)})
        for name, each in chances.items()
    ]

    notes = [
        f"Measured on {len(pairs):,} pairs {pairs.name}, of which {pairs.same.sum():,} are the same product."
    ]
    notes += opinion_notes
    if set(methods) - {own}:
        notes.append(
            f"Only {build.entry(own).label} gives a probability. Each other method's score was turned into one "
            "with the answers to the other pairs, which flatters it."
        )
    if seen.any():
        notes.append(f"{seen.sum():,} pairs are left out, because the decision was tuned on them.")
    if pairs.left_out:
        notes.append(f"{pairs.left_out:,} pairs are left out, because the catalog has neither listing.")
    shown = judged.assign(left=pairs.left["title"], right=pairs.right["title"], same=pairs.same)
    error = (shown["probability"] - pairs.same).abs()
    mistakes = shown.loc[error[error > 0.5].sort_values(ascending=False, kind="stable").index]
    columns = ["left", "right", "same", "probability", "reason"]
    return PairScores(
        table, pd.concat(scores, ignore_index=True), mistakes[columns], _conclusion(shown), notes
    )


def f1_outcomes(
    build: Build,
    asked: KnownPairs,
    people: np.ndarray,
    model: np.ndarray,
    methods: list[str],
    progress: Progress,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each pair's part in each method's F1, by people's answer and by a model's. Each answer is 1, 0 or NaN."""
    matcher, answered = build.kept(Matcher.of), np.isfinite(people)
    chances = _chances(build, asked, judge_pairs(matcher, asked, progress), methods, answered)
    tuned_on = np.isin(asked.keys, matcher.tuning.seen)
    return f1_parts(pd.DataFrame(chances) >= 0.5, *np.where(tuned_on, np.nan, [people, model]))


def f1_parts(
    called: pd.DataFrame, people: np.ndarray, model: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`called` is pairs × methods, and true for "same".

    F1 is a ratio of two means. Made linear around people's figure it is one mean, to which all that holds for accuracy
    applies. Until people have found a match there is no figure.
    """
    size = called.add(people, axis=0).mean() if np.nansum(people) else np.nan
    f1 = 2 * called.mul(people, axis=0).mean() / size

    def parts(same: np.ndarray) -> pd.DataFrame:
        return f1 + (2 * called.mul(same, axis=0) - f1 * called.add(same, axis=0)) / size

    return parts(people), parts(model)


def _chances(
    build: Build, pairs: KnownPairs, judged: pd.DataFrame, methods: list[str], answered: np.ndarray
) -> dict[str, np.ndarray]:
    own = build.kept(Matcher.of).listed.method
    chances = {own: judged["probability"].to_numpy()} if own in methods else {}
    others = (name for name in methods if name != own)
    return chances | {name: _calibrated(_scores(build, name, pairs), pairs.same, answered) for name in others}


def judge_pairs(matcher: Matcher, pairs: KnownPairs, progress: Progress) -> pd.DataFrame:
    """The matcher sees none of the answers."""
    parts = [
        matcher.pairs(asked.left, asked.right, asked.outside, progress=progress).set_axis(places)
        for places, asked in pairs.questions()
    ]
    return pd.concat(parts).sort_index()


def _with_judge(
    judged: pd.DataFrame, pairs: KnownPairs, examiner: Examiner
) -> tuple[pd.DataFrame, list[str]]:
    before = judged["probability"].to_numpy().clip(1e-4, 1 - 1e-4)
    opinion = examiner.second_opinion(
        before, lambda places: (pairs.left.take(places), pairs.right.take(places))
    )
    judged = judged.assign(
        evidence=opinion.evidence, listing=np.arange(len(judged)), answer="", asked=False, barcodes=0
    )
    return Decided(judged, SAME_FROM).pairs, opinion.notes


def measures(probability: np.ndarray, same: np.ndarray) -> dict[str, float]:
    said = probability >= 0.5
    right, wrong = int((said & same).sum()), int((said != same).sum())
    return {
        "f1": 2 * right / max(2 * right + wrong, 1),
        "precision": right / max(said.sum(), 1),
        "recall": right / max(same.sum(), 1),
        **f1_interval(right, wrong, len(same))._asdict(),
        "pairs": len(same),
    }


def _conclusion(judged: pd.DataFrame) -> str:
    said = judged["decision"] == SAME
    return (
        f"Of {len(judged):,} pairs, prodsim calls {said.sum():,} the same, and {(said & judged['same']).sum():,} of "
        f"those are. It leaves {(judged['decision'] == REVIEW).sum():,} to review. "
        f"In all, {judged['same'].sum():,} are the same."
    )


def _scores(build: Build, name: str, pairs: KnownPairs) -> np.ndarray:
    method = build.method(name)
    if (pairs.rows < 0).any():
        return scores_of(method, pairs.left, pairs.right)
    stored = build.encoding(name)
    queries = method.as_queries(stored.take(pairs.rows[:, 0]))
    return score_known(method, Pairs(queries, np.arange(len(pairs)), stored, pairs.rows[:, 1]))


def _calibrated(scores: np.ndarray, same: np.ndarray, answered: np.ndarray) -> np.ndarray:
    """0.5 at the threshold that gives the answered pairs of the other folds their best F1."""
    known, chances = np.isfinite(scores), np.zeros(len(scores))
    fold_of = folds(len(scores))
    for fold in range(FOLDS):
        others = np.flatnonzero(known & answered & (fold_of != fold))
        others = others[np.argsort(-scores[others], kind="stable")]
        if same[others].any():
            f1 = np.cumsum(same[others]) / (np.arange(1, len(others) + 1) + same[others].sum())
            own = known & (fold_of == fold)
            chances[own] = expit(
                4 * (scores[own] - scores[others[f1.argmax()]]) / (scores[others].std() + 1e-9)
            )
    return chances
